"""The messages that perception and the learner exchange: views one way, the model the other."""

from array import array
from dataclasses import asdict

import numpy as np

import novelty_ros.msg as msg
from novelty_ros.learning.model import Model
from novelty_ros.nodes.messages import stamp_message
from novelty_ros.scene import EmbeddingSpace, Floats, Sighting, View, read_stamp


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
        dimensions=model.centres.shape[1],
        background=_floats(model.background),
    )


def read_model(message: msg.Model) -> Model | None:
    if not message.dimensions:
        return None
    centres, whitening, background = (
        np.asarray(rows, np.float32).reshape(-1, message.dimensions)
        for rows in (message.centres, message.whitening, message.background)
    )
    space, limits = _read_space(message.space), np.asarray(message.limits, np.float32)
    return Model(space, tuple(message.labels), centres, whitening, limits, background)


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
