"""The messages that perception and the learner exchange: views one way, the model the other."""

import math
from array import array
from dataclasses import asdict

import numpy as np

import novelty_ros.msg as msg
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.augmentation import MEMBERS
from novelty_ros.learning.mahalanobis import Mahalanobis
from novelty_ros.learning.model import Classifier, Model
from novelty_ros.learning.scorers import SCORERS
from novelty_ros.learning.scorers.base import Scorer
from novelty_ros.ros.support.messages import stamp_message
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import COLOUR_DIMENSIONS, EmbeddingSpace, Sighting, View
from novelty_ros.types.time import read_stamp


def sighting_message(sighting: Sighting) -> msg.Sighting:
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
    """Raises NoveltyError for one that must not reach the store."""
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
    """For each view, (members, dimensions)."""
    rows = [np.asarray(view.committee, np.float32) for view in message.views]
    fit = all(len(view.embedding) == dimensions for view in message.views)
    if not (
        fit and all(len(row) == MEMBERS * dimensions and np.isfinite(row).all() for row in rows)
    ):
        raise NoveltyError("a committee's embeddings do not fit the model")
    return [row.reshape(MEMBERS, dimensions) for row in rows]


def model_message(model: Model | None) -> msg.Model:
    if model is None:
        return msg.Model()
    heads = ({"": model.classifier} if model.classifier else {}) | model.attributes
    return msg.Model(
        space=msg.EmbeddingSpace(**asdict(model.space)),
        dimensions=model.background.shape[1],
        background=floats(model.background),
        classifiers=[_classifier_message(*head) for head in heads.items()],
    )


def read_model(message: msg.Model) -> Model | None:
    """Raises NoveltyError or ValueError for one whose arrays do not fit together."""
    if not message.dimensions:
        return None
    heads = {head.attribute: _read_classifier(head) for head in message.classifiers}
    background = np.asarray(message.background, np.float32).reshape(-1, message.dimensions)
    if any(len(head.metric.middle) != message.dimensions for head in heads.values()):
        raise NoveltyError("its classifiers are for embeddings of another length")
    return Model(_read_space(message.space), heads.pop("", None), background, heads)


def _classifier_message(attribute: str, classifier: Classifier) -> msg.Classifier:
    metric, scorer = classifier.metric, classifier.scorer
    return msg.Classifier(
        attribute=attribute,
        labels=classifier.labels,
        limits=floats(classifier.limits),
        trust=floats(classifier.trust),
        temperature=classifier.temperature,
        middle=floats(metric.middle),
        whitening=floats(metric.whitening),
        centres=floats(metric.centres),
        scorer=type(scorer).__name__,
        scorer_fields=[
            msg.ScorerField(name=name, text=value)
            if isinstance(value, str)
            else msg.ScorerField(name=name, shape=value.shape, numbers=floats(value))
            for name, value in vars(scorer).items()
        ],
    )


def _read_classifier(message: msg.Classifier) -> Classifier:
    middle, limits, trust = (
        np.asarray(row, np.float32) for row in (message.middle, message.limits, message.trust)
    )
    whitening, centres = (
        np.asarray(rows, np.float32).reshape(-1, len(middle))
        for rows in (message.whitening, message.centres)
    )
    fits = 0 < len(message.labels) == len(limits) == len(trust) == len(centres)
    fits &= len(whitening) == len(middle)
    finite = all(np.isfinite(rows).all() for rows in (middle, whitening, centres, limits))
    in_range = (limits > 0).all() and ((trust >= 0) & (trust <= 1)).all()
    if not (fits and finite and in_range and 0 < message.temperature < math.inf):
        raise NoveltyError("a classifier's figures do not fit together")
    metric = Mahalanobis(middle, whitening, centres)
    scorer = _read_scorer(message, metric)
    return Classifier(tuple(message.labels), metric, scorer, limits, trust, message.temperature)


def _read_scorer(message: msg.Classifier, metric: Mahalanobis) -> Scorer:
    """It is tried on two views, since only it knows what shapes its arrays must have."""
    fields = {
        field.name: field.text or np.asarray(field.numbers, np.float32).reshape(field.shape)
        for field in message.scorer_fields
    }
    views = np.eye(2, len(metric.middle), dtype=np.float32)
    try:
        scorer = SCORERS[message.scorer](**fields)
        with np.errstate(all="ignore"):
            scores = scorer.ood_score(views, metric.distances(views))
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        raise NoveltyError(f"its scorer is not of this release: {error!r}"[:200]) from error
    if scores.shape != (2, len(metric.centres)) or not np.isfinite(scores).all():
        raise NoveltyError("a scorer's figures do not fit together")
    return scorer


def _read_space(message: msg.EmbeddingSpace) -> EmbeddingSpace:
    if not (1e-3 < message.radius < 10 and 0 <= message.reach < 10):
        raise NoveltyError(f"its radius is {message.radius:g}, and its reach {message.reach:g}")
    return EmbeddingSpace(
        message.weights_hash,
        message.input_size,
        message.crop_rule,
        message.backbone,
        message.radius,
        message.reach,
    )


def floats(values: Floats) -> "array[float]":
    # rclpy takes an array as it is. Anything else it checks element by element.
    return array("f", values.tobytes())
