"""The messages that perception and the learner exchange: views one way, the model the other."""

from array import array
from dataclasses import asdict

import numpy as np

import novelty_ros.msg as msg
from novelty_ros.learning.model import Classifier, Model
from novelty_ros.learning.scorer import Scorer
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
        unknown=sorted(sighting.unknown),
    )


def read_sighting(message: msg.Sighting) -> Sighting:
    views = {v.id: View(np.asarray(v.embedding, np.float32), bytes(v.jpeg)) for v in message.views}
    stamp, space = read_stamp(message.stamp), _read_space(message.space)
    unknown = frozenset(message.unknown)
    return Sighting(stamp, message.camera, message.run, space, views, message.number, unknown)


def model_message(model: Model | None) -> msg.Model:
    if model is None:
        return msg.Model()
    heads = ({"": model.classifier} if model.classifier else {}) | model.attributes
    return msg.Model(
        space=msg.EmbeddingSpace(**asdict(model.space)),
        dimensions=model.background.shape[1],
        background=_floats(model.background),
        classifiers=[_classifier_message(*head) for head in heads.items()],
    )


def read_model(message: msg.Model) -> Model | None:
    if not message.dimensions:
        return None
    heads = {head.attribute: _read_classifier(head) for head in message.classifiers}
    background = np.asarray(message.background, np.float32).reshape(-1, message.dimensions)
    return Model(_read_space(message.space), heads.pop("", None), background, heads)


def _classifier_message(attribute: str, classifier: Classifier) -> msg.Classifier:
    scorer = classifier.scorer
    return msg.Classifier(
        attribute=attribute,
        labels=classifier.labels,
        limits=_floats(classifier.limits),
        trust=_floats(classifier.trust),
        temperature=classifier.temperature,
        middle=_floats(scorer.middle),
        centres=_floats(scorer.centres),
        whitening=_floats(scorer.whitening),
        overall=_floats(scorer.overall),
        reliance=scorer.reliance,
    )


def _read_classifier(message: msg.Classifier) -> Classifier:
    middle, limits, trust = (
        np.asarray(row, np.float32) for row in (message.middle, message.limits, message.trust)
    )
    whitening, centres, overall = (
        np.asarray(rows, np.float32).reshape(-1, len(middle))
        for rows in (message.whitening, message.centres, message.overall)
    )
    scorer = Scorer(middle, whitening, centres, overall, message.reliance)
    return Classifier(tuple(message.labels), scorer, limits, trust, message.temperature)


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
