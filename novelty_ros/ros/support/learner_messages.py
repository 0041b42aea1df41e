"""Conversions for the messages between perception and the learner.

Perception sends sightings to the learner, and the learner sends the model to perception.
"""

import math
from array import array
from dataclasses import asdict

import numpy as np

import novelty_ros.msg as msg
from novelty_ros.config.tuning.fitting import RecognitionTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.augmentation import COMMITTEE_SIZE
from novelty_ros.learning.mahalanobis import MahalanobisMetric
from novelty_ros.learning.model import Classifier, Model
from novelty_ros.learning.scorers import SCORERS
from novelty_ros.learning.scorers.base import Scorer
from novelty_ros.ros.support.messages import stamp_message
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import COLOUR_DIMENSIONS, EmbeddingSpace, Sighting, View
from novelty_ros.types.time import read_stamp


def sighting_message(sighting: Sighting) -> msg.Sighting:
    """Return the message for the views of an examined frame."""
    return msg.Sighting(
        stamp=stamp_message(sighting.stamp),
        camera=sighting.camera,
        run=sighting.run,
        number=sighting.number,
        examined=True,
        space=msg.EmbeddingSpace(**asdict(sighting.space)),
        views=[
            msg.View(id=object_id, embedding=floats(view.embedding), jpeg=array("B", view.jpeg))
            for object_id, view in sighting.views.items()
        ],
        unknown=sorted(sighting.unknown),
    )


def read_sighting(message: msg.Sighting) -> Sighting:
    """Return the sighting in a message. Raise NoveltyError if it is not safe to store."""
    views = {v.id: View(np.asarray(v.embedding, np.float32), bytes(v.jpeg)) for v in message.views}
    for view in views.values():
        if not abs(math.hypot(*view.embedding.tolist()) - 1) < 0.01:
            raise NoveltyError("an embedding is not a number, or not of unit length")
        if not COLOUR_DIMENSIONS < len(view.embedding) == len(message.views[0].embedding):
            raise NoveltyError("an embedding has the wrong length")
        if not (view.jpeg.startswith(b"\xff\xd8") and view.jpeg.endswith(b"\xff\xd9")):
            raise NoveltyError("a crop is not a JPEG")
    stamp, space = read_stamp(message.stamp), _read_space(message.space)
    unknown = frozenset(message.unknown)
    return Sighting(stamp, message.camera, message.run, space, views, message.number, unknown)


def read_committees(message: msg.Sighting, dimensions: int) -> list[Floats]:
    """Return the embeddings of each view's augmented copies, each (members, dimensions).

    Raise NoveltyError if they have the wrong size or are not finite.
    """
    rows = [np.asarray(view.committee, np.float32) for view in message.views]
    views_valid = all(len(view.embedding) == dimensions for view in message.views)
    rows_valid = all(
        len(row) == COMMITTEE_SIZE * dimensions and np.isfinite(row).all() for row in rows
    )
    if not (views_valid and rows_valid):
        raise NoveltyError("a committee's embeddings do not fit the model")
    return [row.reshape(COMMITTEE_SIZE, dimensions) for row in rows]


def model_message(model: Model | None) -> msg.Model:
    """Return the message for a model. An empty message means that nothing has been taught."""
    if model is None:
        return msg.Model()
    heads = ({"": model.classifier} if model.classifier else {}) | model.attributes
    return msg.Model(
        space=msg.EmbeddingSpace(**asdict(model.space)),
        dimensions=model.background.shape[1],
        background=floats(model.background),
        classifiers=[_classifier_message(*head) for head in heads.items()],
    )


def read_model(message: msg.Model, tuning: RecognitionTuning = RecognitionTuning()) -> Model | None:
    """Return the model in a message, or None if nothing has been taught.

    The message does not carry `tuning`. Raise NoveltyError or ValueError if its arrays are invalid
    or have inconsistent shapes.
    """
    if not message.dimensions:
        return None
    heads = {head.attribute: _read_classifier(head, tuning) for head in message.classifiers}
    background = np.asarray(message.background, np.float32).reshape(-1, message.dimensions)
    if any(len(head.metric.global_mean) != message.dimensions for head in heads.values()):
        raise NoveltyError("its classifiers are for embeddings of another length")
    return Model(_read_space(message.space), heads.pop("", None), background, heads, tuning)


def _classifier_message(attribute: str, classifier: Classifier) -> msg.Classifier:
    metric, scorer = classifier.metric, classifier.scorer
    return msg.Classifier(
        attribute=attribute,
        labels=classifier.labels,
        limits=floats(classifier.thresholds),
        trust=floats(classifier.calibration_weights),
        temperature=classifier.temperature,
        middle=floats(metric.global_mean),
        whitening=floats(metric.whitening),
        centres=floats(metric.centres),
        scorer=scorer.setting.value,
        scorer_fields=[
            msg.ScorerField(name=name, text=value)
            if isinstance(value, str)
            else msg.ScorerField(name=name, shape=value.shape, numbers=floats(value))
            for name, value in vars(scorer).items()
        ],
    )


def _read_classifier(message: msg.Classifier, tuning: RecognitionTuning) -> Classifier:
    mean, thresholds, weights = (
        np.asarray(row, np.float32) for row in (message.middle, message.limits, message.trust)
    )
    whitening, centres = (
        np.asarray(rows, np.float32).reshape(-1, len(mean))
        for rows in (message.whitening, message.centres)
    )
    labels, temperature = tuple(message.labels), message.temperature
    shapes_match = 0 < len(labels) == len(thresholds) == len(weights) == len(centres)
    shapes_match &= len(whitening) == len(mean)
    finite = all(np.isfinite(rows).all() for rows in (mean, whitening, centres, thresholds))
    in_range = (thresholds > 0).all() and ((weights >= 0) & (weights <= 1)).all()
    if not (shapes_match and finite and in_range and 0 < temperature < math.inf):
        raise NoveltyError("a classifier has arrays of the wrong size, or values out of range")
    metric = MahalanobisMetric(mean, whitening, centres)
    scorer = _read_scorer(message, metric)
    return Classifier(labels, metric, scorer, thresholds, weights, temperature, tuning)


def _read_scorer(message: msg.Classifier, metric: MahalanobisMetric) -> Scorer:
    """Rebuild the scorer, and run it on two views. Only the scorer knows which shapes it needs."""
    fields = {
        field.name: field.text or np.asarray(field.numbers, np.float32).reshape(field.shape)
        for field in message.scorer_fields
    }
    views = np.eye(2, len(metric.global_mean), dtype=np.float32)
    try:
        scorer = SCORERS[message.scorer](**fields)
        with np.errstate(all="ignore"):
            scores = scorer.ood_score(views, metric.distances(views))
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        raise NoveltyError(
            f"its scorer is unknown to this version of novelty_ros: {error!r}"[:200]
        ) from error
    if scores.shape != (2, len(metric.centres)) or not np.isfinite(scores).all():
        raise NoveltyError("its scorer returns scores that are not finite or have the wrong shape")
    return scorer


def _read_space(message: msg.EmbeddingSpace) -> EmbeddingSpace:
    if not (1e-3 < message.radius < 10 and 0 <= message.reach < 10):
        raise NoveltyError(
            f"its radius ({message.radius:g}) or its reach ({message.reach:g}) is out of range"
        )
    return EmbeddingSpace(
        message.weights_hash,
        message.input_size,
        message.crop_rule,
        message.backbone,
        message.radius,
        message.reach,
    )


def floats(values: Floats) -> "array[float]":
    """Return a float32 array, flattened, as the value for a `float32[]` field of a message."""
    # rclpy accepts an `array` as it is, but checks any other sequence element by element.
    return array("f", values.tobytes())
