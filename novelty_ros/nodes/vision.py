"""Between the core's values and vision_msgs, which other ROS tools speak."""

import math

from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from novelty_ros.scene import Box, Detection, Scene, SceneObject, State


def read_detections(message: Detection2DArray) -> tuple[Detection, ...]:
    """Upright boxes, each with its likeliest class. The sender's ids are not relied on."""
    return tuple(map(_read_detection, message.detections))


def detections_message(scene: Scene, header: Header) -> Detection2DArray:
    detections = [_detection_message(found, header) for found in scene.objects]
    return Detection2DArray(header=header, detections=detections)


def _read_detection(message: Detection2D) -> Detection:
    box, centre = message.bbox, message.bbox.center
    turn = centre.theta if math.isfinite(centre.theta) else 0.0
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
    width, height = cos * box.size_x + sin * box.size_y, sin * box.size_x + cos * box.size_y
    best = max(message.results, key=lambda result: result.hypothesis.score, default=None)
    return Detection(
        Box(centre.position.x - width / 2, centre.position.y - height / 2, width, height),
        (best.hypothesis.class_id or None) if best else None,
    )


def _detection_message(found: SceneObject, header: Header) -> Detection2D:
    result, recognition = ObjectHypothesisWithPose(), found.recognition
    match recognition.state:
        case State.KNOWN:
            name, score = recognition.label, recognition.candidates[0].probability
        case State.PENDING:
            name, score = "pending", 0.0
        case _:
            name, score = "unknown", recognition.novelty or 1.0
    result.hypothesis.class_id, result.hypothesis.score = name, score

    message = Detection2D(header=header, id=str(found.id), results=[result])
    message.bbox.center.position.x, message.bbox.center.position.y = found.box.centre
    message.bbox.size_x, message.bbox.size_y = found.box.width, found.box.height
    return message
