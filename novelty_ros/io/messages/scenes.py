"""Convert scenes and verdicts to the fields of this package's messages, and back."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from novelty_ros.io.messages import Fields, header_fields, pose_fields, stamp_fields, vector_fields
from novelty_ros.io.messages.masks import mask_fields, read_mask
from novelty_ros.types.box import Box, Point
from novelty_ros.types.inspection import Inspection
from novelty_ros.types.scene import (
    Box3D,
    Candidate,
    Estimate,
    Jump,
    Location,
    Recognition,
    Regions,
    Scene,
    SceneObject,
    State,
)
from novelty_ros.types.shapes import Line, Polygon, Shape, box_around
from novelty_ros.types.time import read_stamp
from novelty_ros.types.verdict import RuleState, Verdict

NO_ESTIMATE = Estimate((math.nan,) * 3, (math.nan,) * 9)
NO_BOX_3D = Box3D((math.nan,) * 3, math.nan, math.nan, math.nan)


def scene_fields(scene: Scene, header: Fields, age: float = 0.0) -> Fields:
    """Return the fields of a novelty_ros/Scene.

    `age` is the time in seconds since the latest examined frame reached perception.
    """
    return {
        "header": header,
        "camera": scene.camera,
        "regions": scene.regions.value,
        "objects": [_object_fields(found) for found in scene.objects],
        "background_objects": [_object_fields(found) for found in scene.background_objects],
        "taught": scene.taught,
        "zones": [name for name, _ in scene.zones],
        "zone_boxes": [_box_fields(box_around(shape)) for _, shape in scene.zones],
        "zone_corners": _corner_fields([shape for _, shape in scene.zones]),
        "fixed_frame": scene.fixed_frame,
        "attributes": scene.attributes,
        "examination": scene.examination,
        "age": age,
        "has_background": scene.has_background,
        "blind": scene.blind or "",
        "may_be_empty": scene.may_be_empty,
        "width": round(scene.picture.width) if scene.picture else 0,
        "height": round(scene.picture.height) if scene.picture else 0,
        "classes": scene.classes,
        "last_abrupt_change": scene.last_abrupt_change,
        "last_cut": scene.last_cut,
    }


def read_scene(message: Any) -> Scene:
    """Convert a novelty_ros/Scene message to a scene."""
    return Scene(
        read_stamp(message.header.stamp),
        message.camera,
        Regions(message.regions),
        tuple(map(_read_object, message.objects)),
        tuple(message.taught),
        tuple(
            zip(message.zones, _read_shapes(message.zone_boxes, message.zone_corners), strict=False)
        ),
        message.fixed_frame,
        tuple(message.attributes),
        message.examination,
        message.has_background,
        message.blind or None,
        tuple(map(_read_object, message.background_objects)),
        Box(0, 0, message.width, message.height) if message.width else None,
        tuple(message.classes),
        message.last_abrupt_change,
        message.last_cut,
        may_be_empty=message.may_be_empty,
    )


def verdict_fields(verdict: Verdict, stamp: int) -> Fields:
    """Return the fields of a novelty_ros/Verdict."""
    return {
        "rule": verdict.rule,
        "stamp": stamp_fields(stamp),
        "camera": verdict.camera,
        "state": verdict.state.value,
        "score": _or_nan(verdict.score),
        "value": _or_nan(verdict.value),
        "objects": verdict.objects,
        "why": verdict.why,
        "zones": [_box_fields(box_around(shape)) for shape in verdict.zones],
        "zone_corners": _corner_fields(verdict.zones),
        "lines": list(map(_points_fields, verdict.lines)),
    }


def verdicts_fields(verdicts: list[Verdict], stamp: int, frame_id: str = "") -> Fields:
    """Return the fields of a novelty_ros/Verdicts."""
    listed = [verdict_fields(verdict, stamp) for verdict in verdicts]
    return {"header": header_fields(stamp, frame_id), "verdicts": listed}


def read_verdicts(message: Any) -> list[Verdict]:
    """Convert a novelty_ros/Verdicts message to a list of verdicts."""
    return [
        Verdict(
            v.rule,
            v.camera,
            RuleState(v.state),
            v.why,
            _or_none(v.score),
            tuple(v.objects),
            _read_shapes(v.zones, v.zone_corners),
            _or_none(v.value),
            tuple(Line(*_read_points(line)) for line in v.lines),
        )
        for v in message.verdicts
    ]


def _object_fields(found: SceneObject) -> Fields:
    recognition, location = found.recognition, found.location
    position, velocity = location.position or NO_ESTIMATE, location.velocity or NO_ESTIMATE
    box_3d = location.box_3d or NO_BOX_3D
    return {
        "id": found.id,
        "box": _box_fields(found.box),
        "mask": mask_fields(found.mask),
        "state": recognition.state.value,
        "label": recognition.label or "",
        **_score_fields(recognition),
        "but_for_colour": vars(recognition.but_for_colour or Candidate("", 0.0)),
        "attributes": [
            {"name": name, "value": attribute.label or "", **_score_fields(attribute)}
            for name, attribute in recognition.attributes.items()
        ],
        "damage": _or_nan(found.damage),
        "flaws": [_box_fields(flaw) for flaw in found.inspection.flaws],
        "why_uninspected": found.inspection.why_not or "",
        "detected": found.detected or "",
        "pixel_velocity": found.pixel_velocity or (math.nan, math.nan),
        "pixel_speed_error": found.pixel_speed_error,
        "jump": [_or_nan(value) for value in found.jump or [None] * 3],
        "is_new": found.is_new,
        "examined": stamp_fields(found.examined or 0),
        "zone": found.zone or "",
        "position": vector_fields(position.value),
        "position_covariance": position.covariance,
        "velocity": vector_fields(velocity.value),
        "velocity_covariance": velocity.covariance,
        "size": location.size or (math.nan, math.nan),
        "box_3d_pose": pose_fields(box_3d.centre, box_3d.orientation),
        "box_3d_size": vector_fields(box_3d.size),
        "on_ground": location.on_ground,
        "why_unmeasured": location.why_not or "",
        "rough_speed": location.rough_speed or (math.nan, math.nan),
    }


def _read_object(message: Any) -> SceneObject:
    state = State(message.state)
    candidate, (seconds, pixels, metres) = message.but_for_colour, map(float, message.jump)
    recognition = replace(
        _read_recognition(state, message.label, message),
        but_for_colour=Candidate(candidate.label, candidate.probability)
        if candidate.label
        else None,
        attributes={
            a.name: _read_recognition(State.KNOWN if a.value else State.UNKNOWN, a.value, a)
            for a in message.attributes
        },
    )
    return SceneObject(
        message.id,
        _read_box(message.box),
        recognition,
        message.detected or None,
        pixel_velocity=_read_pair(message.pixel_velocity),
        pixel_speed_error=message.pixel_speed_error,
        jump=Jump(seconds, pixels, _or_none(metres)) if seconds > 0 else None,
        is_new=message.is_new,
        inspection=_read_inspection(message),
        examined=None if state is State.PENDING else read_stamp(message.examined),
        zone=message.zone or None,
        mask=read_mask(message.mask),
        location=Location(
            _read_estimate(message.position, message.position_covariance),
            _read_pair(message.size),
            message.on_ground,
            _read_estimate(message.velocity, message.velocity_covariance),
            message.why_unmeasured or None,
            _read_pair(message.rough_speed),
            _read_box_3d(message.box_3d_pose, message.box_3d_size),
        ),
    )


def _read_inspection(message: Any) -> Inspection:
    if message.why_uninspected or not 0 <= message.damage <= 1:
        return Inspection(why_not=message.why_uninspected or "its message has no valid score")
    return Inspection(message.damage, tuple(map(_read_box, message.flaws)))


def _read_box(box: Any) -> Box:
    return Box(box.left, box.top, box.width, box.height)


def _read_box_3d(pose: Any, size: Any) -> Box3D | None:
    at, turn = pose.position, pose.orientation
    box = Box3D((at.x, at.y, at.z), size.x, size.y, size.z, (turn.x, turn.y, turn.z, turn.w))
    return box if box.length > 0 else None


def _box_fields(box: Box) -> Fields:
    return dict(zip(Box._fields, map(float, box), strict=True))


def _points_fields(points: Sequence[Point]) -> Fields:
    return {"x": [float(x) for x, _ in points], "y": [float(y) for _, y in points]}


def _read_points(message: Any) -> list[Point]:
    return [Point(float(x), float(y)) for x, y in zip(message.x, message.y, strict=True)]


def _corner_fields(shapes: Sequence[Shape]) -> list[Fields]:
    """Return no corners for a box, and no list at all if there are only boxes."""
    corners = [shape if isinstance(shape, Polygon) else () for shape in shapes]
    return list(map(_points_fields, corners)) if any(corners) else []


def _read_shapes(boxes: Any, corners: Any) -> tuple[Shape, ...]:
    polygons = {index: Polygon(_read_points(points)) for index, points in enumerate(corners)}
    return tuple(polygons.get(index) or _read_box(box) for index, box in enumerate(boxes))


def _score_fields(recognition: Recognition) -> Fields:
    candidates = [vars(candidate) for candidate in recognition.candidates]
    return {"candidates": candidates, "novelty": _or_nan(recognition.novelty)}


def _read_recognition(state: State, label: str, message: Any) -> Recognition:
    candidates = tuple(Candidate(c.label, c.probability) for c in message.candidates)
    return Recognition(state, label or None, _or_none(message.novelty), candidates)


def _read_estimate(vector: Any, covariance: Any) -> Estimate | None:
    value = (vector.x, vector.y, vector.z)
    return None if math.isnan(sum(value)) else Estimate(value, tuple(map(float, covariance)))


def _read_pair(values: Any) -> tuple[float, float] | None:
    one, other = map(float, values)
    return None if math.isnan(one + other) else (one, other)


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else float(value)


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value
