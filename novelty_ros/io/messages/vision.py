"""Objects as vision_msgs, which other ROS tools speak."""

import math
from typing import Any

import numpy as np

from novelty_ros.io.messages import Fields, header_fields, vector_fields
from novelty_ros.types.box import Box, Detection, ExternalDetection
from novelty_ros.types.scene import Scene, SceneObject, State


def read_detections(message: Any) -> tuple[Detection, ...]:
    """A Detection2DArray's boxes, upright, each with its likeliest class. Its ids are not used."""
    return tuple(map(_read_detection, message.detections))


def read_external_detections(message: Any) -> list[ExternalDetection]:
    """The same boxes, each with all its classes and the sender's id."""
    return [
        ExternalDetection(_box(found), _classes(found), found.id) for found in message.detections
    ]


def detections_fields(scene: Scene, header: Fields) -> Fields:
    return {"header": header, "detections": [_flat(found, header) for found in scene.objects]}


def detections_3d_fields(scene: Scene) -> Fields:
    """The objects that have a position, in the fixed frame."""
    header = header_fields(scene.stamp, scene.fixed_frame)
    located = [_solid(found, header) for found in scene.objects if found.location.position]
    return {"header": header, "detections": located}


def _box(detection: Any) -> Box:
    box, centre = detection.bbox, detection.bbox.center
    turn = centre.theta if math.isfinite(centre.theta) else 0.0
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
    width, height = cos * box.size_x + sin * box.size_y, sin * box.size_x + cos * box.size_y
    middle = getattr(centre, "position", centre)  # ROS 1 has no step between.
    return Box(middle.x - width / 2, middle.y - height / 2, width, height)


def _classes(detection: Any) -> list[tuple[str, float]]:
    return [
        (r.hypothesis.class_id, r.hypothesis.score)
        if hasattr(r, "hypothesis")
        else (str(r.id), r.score)  # ROS 1 numbers its classes.
        for r in detection.results
    ]


def _read_detection(detection: Any) -> Detection:
    name, score = max(_classes(detection), key=lambda guess: guess[1], default=("", 0.0))
    return Detection(_box(detection), name or None, score if math.isfinite(score) else 0.0)


def _hypothesis(found: SceneObject) -> Fields:
    recognition = found.recognition
    match recognition.state:
        case State.KNOWN:
            return {"class_id": recognition.label, "score": recognition.candidates[0].probability}
        case State.PENDING:
            return {"class_id": "pending", "score": 0.0}
    return {"class_id": "unknown", "score": recognition.novelty or 1.0}


def _flat(found: SceneObject, header: Fields) -> Fields:
    box = found.box
    return {
        "header": header,
        "id": str(found.id),
        "results": [{"hypothesis": _hypothesis(found)}],
        "bbox": {
            "center": {"position": vector_fields(box.centre)},
            "size_x": float(box.width),
            "size_y": float(box.height),
        },
    }


def _solid(found: SceneObject, header: Fields) -> Fields:
    position, solid = found.location.position, found.location.solid
    assert position is not None
    assert solid is not None
    covariance = np.pad(np.reshape(position.covariance, (3, 3)), (0, 3)).ravel()
    pose = {"pose": _upright(position.value), "covariance": covariance}
    return {
        "header": header,
        "id": str(found.id),
        "results": [{"hypothesis": _hypothesis(found), "pose": pose}],
        "bbox": {"center": _upright(solid.centre), "size": vector_fields(solid.size)},
    }


def _upright(position: tuple[float, ...]) -> Fields:
    return {"position": vector_fields(position), "orientation": {"w": 1.0}}
