"""Between the core's values and vision_msgs, which other ROS tools speak."""

import math

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import Header
from vision_msgs.msg import (
    Detection2D,
    Detection2DArray,
    Detection3D,
    Detection3DArray,
    ObjectHypothesisWithPose,
)

from novelty_ros.rules.outside import Claim
from novelty_ros.scene import Box, Detection, Scene, SceneObject, State


def read_detections(message: Detection2DArray) -> tuple[Detection, ...]:
    """Upright boxes, each with its likeliest class. The sender's ids are not relied on."""
    return tuple(map(_read_detection, message.detections))


def read_claims(message: Detection2DArray) -> list[Claim]:
    """Upright boxes, each with all its classes and the sender's id."""
    return [
        Claim(_box(d), [(r.hypothesis.class_id, r.hypothesis.score) for r in d.results], d.id)
        for d in message.detections
    ]


def detections_message(scene: Scene, header: Header) -> Detection2DArray:
    detections = [_detection_message(found, header) for found in scene.objects]
    return Detection2DArray(header=header, detections=detections)


def detections_3d_message(scene: Scene, frame_header: Header) -> Detection3DArray:
    """The objects that have a position, in the fixed frame."""
    header = Header(stamp=frame_header.stamp, frame_id=scene.fixed_frame)
    detections = [_detection_3d_message(o, header) for o in scene.objects if o.location.position]
    return Detection3DArray(header=header, detections=detections)


def _box(message: Detection2D) -> Box:
    box, centre = message.bbox, message.bbox.center
    turn = centre.theta if math.isfinite(centre.theta) else 0.0
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
    width, height = cos * box.size_x + sin * box.size_y, sin * box.size_x + cos * box.size_y
    return Box(centre.position.x - width / 2, centre.position.y - height / 2, width, height)


def _read_detection(message: Detection2D) -> Detection:
    best = max(message.results, key=lambda result: result.hypothesis.score, default=None)
    return Detection(
        _box(message),
        (best.hypothesis.class_id or None) if best else None,
        best.hypothesis.score if best and math.isfinite(best.hypothesis.score) else 0.0,
    )


def _result(found: SceneObject) -> ObjectHypothesisWithPose:
    result, recognition = ObjectHypothesisWithPose(), found.recognition
    match recognition.state:
        case State.KNOWN:
            name, score = recognition.label, recognition.candidates[0].probability
        case State.PENDING:
            name, score = "pending", 0.0
        case _:
            name, score = "unknown", recognition.novelty or 1.0
    result.hypothesis.class_id, result.hypothesis.score = name, score
    return result


def _detection_message(found: SceneObject, header: Header) -> Detection2D:
    message = Detection2D(header=header, id=str(found.id), results=[_result(found)])
    message.bbox.center.position.x, message.bbox.center.position.y = found.box.centre
    message.bbox.size_x, message.bbox.size_y = found.box.width, found.box.height
    return message


def _detection_3d_message(found: SceneObject, header: Header) -> Detection3D:
    """An upright box. One camera cannot see how deep it is, so it is as deep as it is wide."""
    location, result = found.location, _result(found)
    assert location.position is not None
    assert location.size is not None
    (x, y, z), (width, height) = location.position.value, location.size
    result.pose.pose.position = Point(x=x, y=y, z=z)
    result.pose.covariance = np.pad(
        np.reshape(location.position.covariance, (3, 3)), (0, 3)
    ).ravel()

    message = Detection3D(header=header, id=str(found.id), results=[result])
    message.bbox.center.position = Point(x=x, y=y, z=z + height / 2 * location.on_ground)
    message.bbox.size = Vector3(x=width, y=width, z=height)
    return message
