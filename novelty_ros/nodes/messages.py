"""Between the core's values and ROS messages."""

import math
from array import array
from dataclasses import asdict

import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import Image
from std_msgs.msg import Header

import novelty_ros.msg as msg
from novelty_ros.learning.model import Model
from novelty_ros.scene import (
    SECOND,
    Box,
    Candidate,
    EmbeddingSpace,
    Floats,
    Pixels,
    Recognition,
    Regions,
    RuleState,
    Scene,
    SceneObject,
    Sighting,
    State,
    Verdict,
    View,
)


def stamp_message(stamp: int) -> Time:
    return Time(sec=stamp // SECOND, nanosec=stamp % SECOND)


def read_stamp(message: Time) -> int:
    return int(message.sec * SECOND + message.nanosec)


def image_message(image: Pixels, header: Header) -> Image:
    height, width = image.shape[:2]
    data = array("B", image.tobytes())
    return Image(
        header=header, height=height, width=width, encoding="rgb8", step=3 * width, data=data
    )


def scene_message(scene: Scene, header: Header) -> msg.Scene:
    return msg.Scene(
        header=header,
        camera=scene.camera,
        regions=scene.regions.value,
        objects=[_object_message(found) for found in scene.objects],
        taught=scene.taught,
    )


def read_scene(message: msg.Scene) -> Scene:
    return Scene(
        read_stamp(message.header.stamp),
        message.camera,
        Regions(message.regions),
        tuple(map(_read_object, message.objects)),
        tuple(message.taught),
    )


def verdicts_message(verdicts: list[Verdict], header: Header) -> msg.Verdicts:
    return msg.Verdicts(
        header=header,
        verdicts=[
            msg.Verdict(
                rule=verdict.rule,
                camera=verdict.camera,
                state=verdict.state.value,
                score=_or_nan(verdict.score),
                objects=verdict.objects,
                why=verdict.why,
            )
            for verdict in verdicts
        ],
    )


def read_verdicts(message: msg.Verdicts) -> list[Verdict]:
    return [
        Verdict(v.rule, v.camera, RuleState(v.state), v.why, _or_none(v.score), tuple(v.objects))
        for v in message.verdicts
    ]


def sighting_message(sighting: Sighting) -> msg.Sighting:
    return msg.Sighting(
        stamp=stamp_message(sighting.stamp),
        camera=sighting.camera,
        run=sighting.run,
        number=sighting.number,
        examined=True,
        space=msg.EmbeddingSpace(**asdict(sighting.space)),
        views=[
            msg.View(id=object_id, embedding=_floats(view.embedding), jpeg=array("B", view.jpeg))
            for object_id, view in sighting.views.items()
        ],
    )


def read_sighting(message: msg.Sighting) -> Sighting:
    views = {v.id: View(np.asarray(v.embedding, np.float32), bytes(v.jpeg)) for v in message.views}
    stamp, space = read_stamp(message.stamp), _read_space(message.space)
    return Sighting(stamp, message.camera, message.run, space, views, message.number)


def model_message(model: Model | None) -> msg.Model:
    if model is None:
        return msg.Model()
    return msg.Model(
        space=msg.EmbeddingSpace(**asdict(model.space)),
        labels=model.labels,
        centres=_floats(model.centres),
        whitening=_floats(model.whitening),
        limits=_floats(model.limits),
    )


def read_model(message: msg.Model) -> Model | None:
    if not message.labels:
        return None
    centres = np.asarray(message.centres, np.float32).reshape(len(message.labels), -1)
    whitening = np.asarray(message.whitening, np.float32).reshape(centres.shape[1], -1)
    limits = np.asarray(message.limits, np.float32)
    return Model(_read_space(message.space), tuple(message.labels), centres, whitening, limits)


def _object_message(found: SceneObject) -> msg.Object:
    recognition = found.recognition
    return msg.Object(
        id=found.id,
        box=msg.Box(**found.box._asdict()),
        state=recognition.state.value,
        label=recognition.label or "",
        candidates=[msg.Candidate(**asdict(candidate)) for candidate in recognition.candidates],
        novelty=_or_nan(recognition.novelty),
        detected=found.detected or "",
        pixel_velocity=found.pixel_velocity or (math.nan, math.nan),
        examined=stamp_message(found.examined or 0),
    )


def _read_object(message: msg.Object) -> SceneObject:
    state, box = State(message.state), message.box
    candidates = tuple(Candidate(c.label, c.probability) for c in message.candidates)
    x, y = map(float, message.pixel_velocity)
    return SceneObject(
        message.id,
        Box(box.left, box.top, box.width, box.height),
        Recognition(state, message.label or None, _or_none(message.novelty), candidates),
        message.detected or None,
        pixel_velocity=None if math.isnan(x + y) else (x, y),
        examined=None if state is State.PENDING else read_stamp(message.examined),
    )


def _read_space(message: msg.EmbeddingSpace) -> EmbeddingSpace:
    return EmbeddingSpace(
        message.weights_hash,
        message.input_size,
        message.crop_rule,
        message.backbone,
        message.radius,
    )


def _floats(values: Floats) -> "array[float]":
    # rclpy takes an array as it is. Anything else it checks element by element.
    return array("f", values.tobytes())


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value
