"""Convert objects to and from vision_msgs, the format that other ROS tools use."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from novelty_ros.io.messages import Fields, header_fields, pose_fields, vector_fields
from novelty_ros.types.box import Box, Detection, ExternalDetection
from novelty_ros.types.scene import Scene, SceneObject, State


def read_detections(message: Any) -> tuple[Detection, ...]:
    """Return the boxes of a Detection2DArray, each with its most likely class and no id."""
    return tuple(map(_read_detection, message.detections))


def read_external_detections(message: Any) -> list[ExternalDetection]:
    """Return the boxes of a Detection2DArray, each with all its classes and the sender's id."""
    return [
        ExternalDetection(_read_box(found), _read_classes(found), found.id)
        for found in message.detections
    ]


def detections_fields(scene: Scene, header: Fields) -> Fields:
    """Return the fields of a Detection2DArray with the scene's objects."""
    return {
        "header": header,
        "detections": [_detection_2d_fields(found, header) for found in scene.objects],
    }


def flaws_fields(scene: Scene, header: Fields) -> Fields:
    """Return the fields of a Detection2DArray with each flaw, under its object's id and label."""
    flaws = [
        _detection_2d_fields(replace(found, box=flaw), header)
        | {"results": [{"hypothesis": {"class_id": found.noun, "score": found.damage}}]}
        for found in scene.objects
        for flaw in found.inspection.flaws
    ]
    return {"header": header, "detections": flaws}


def detections_3d_fields(scene: Scene) -> Fields:
    """Return the fields of a Detection3DArray with the objects that have a position."""
    header = header_fields(scene.stamp, scene.fixed_frame)
    located = [
        _detection_3d_fields(found, header) for found in scene.objects if found.location.position
    ]
    return {"header": header, "detections": located}


def _read_box(detection: Any) -> Box:
    """Return the axis-aligned box around a detection's box, which may be rotated."""
    box, centre = detection.bbox, detection.bbox.center
    angle = centre.theta if math.isfinite(centre.theta) else 0.0
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    width, height = cos * box.size_x + sin * box.size_y, sin * box.size_x + cos * box.size_y
    point = getattr(centre, "position", centre)  # In ROS 1, x and y are on the centre itself.
    return Box(point.x - width / 2, point.y - height / 2, width, height)


def _read_classes(detection: Any) -> list[tuple[str, float]]:
    return [
        (r.hypothesis.class_id, r.hypothesis.score)
        if hasattr(r, "hypothesis")
        else (str(r.id), r.score)  # In ROS 1, a class is a number.
        for r in detection.results
    ]


def _read_detection(detection: Any) -> Detection:
    name, score = max(_read_classes(detection), key=lambda pair: pair[1], default=("", 0.0))
    return Detection(_read_box(detection), name or None, score if math.isfinite(score) else 0.0)


def _hypothesis_fields(found: SceneObject) -> Fields:
    recognition = found.recognition
    match recognition.state:
        case State.KNOWN:
            return {"class_id": recognition.label, "score": recognition.candidates[0].probability}
        case State.PENDING:
            return {"class_id": "pending", "score": 0.0}
    return {"class_id": "unknown", "score": recognition.novelty or 1.0}


def _detection_2d_fields(found: SceneObject, header: Fields) -> Fields:
    box = found.box
    return {
        "header": header,
        "id": str(found.id),
        "results": [{"hypothesis": _hypothesis_fields(found)}],
        "bbox": {
            "center": {"position": vector_fields(box.centre)},
            "size_x": float(box.width),
            "size_y": float(box.height),
        },
    }


def _detection_3d_fields(found: SceneObject, header: Fields) -> Fields:
    position, box = found.location.position, found.location.box_3d
    assert position is not None
    assert box is not None
    covariance = np.pad(np.reshape(position.covariance, (3, 3)), (0, 3)).ravel()
    pose = {"pose": pose_fields(position.value), "covariance": covariance}
    return {
        "header": header,
        "id": str(found.id),
        "results": [{"hypothesis": _hypothesis_fields(found), "pose": pose}],
        "bbox": {
            "center": pose_fields(box.centre, box.orientation),
            "size": vector_fields(box.size),
        },
    }
