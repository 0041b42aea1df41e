"""Conversions for the messages between perception and the learner.

Perception sends sightings to the learner, and the learner sends the model to perception.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

import novelty_ros.msg as msg
from novelty_ros.config.tuning.fitting import FitTuning, RecognitionTuning
from novelty_ros.config.tuning.search import CutoutTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.augmentation import COMMITTEE_SIZE
from novelty_ros.learning.mahalanobis import MahalanobisMetric
from novelty_ros.learning.model import Classifier, Model
from novelty_ros.learning.patch_bank import NO_PATCHES, PatchBank
from novelty_ros.learning.scorers import SCORERS
from novelty_ros.learning.scorers.base import Scorer
from novelty_ros.learning.sizes import LabelSize, SizeDistribution, SizeModel
from novelty_ros.ros.support.messages import stamp_message
from novelty_ros.store.cutouts import decode_patches, encode_patches
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import (
    COLOUR_DIMENSIONS,
    PATCH_DIMENSIONS,
    Cutout,
    EmbeddingSpace,
    Length,
    Sighting,
    View,
)
from novelty_ros.types.inspection import GoodExample
from novelty_ros.types.time import read_stamp

UNIT_TOLERANCE = 0.01
"""How far from 1 the length of an embedding or a patch feature may be."""


def sighting_message(sighting: Sighting) -> msg.Sighting:
    """Return the message for the views of an examined frame."""
    return msg.Sighting(
        stamp=stamp_message(sighting.stamp),
        camera=sighting.camera,
        run=sighting.run,
        number=sighting.number,
        examined=True,
        space=space_message(sighting.space),
        views=[view_message(view, object_id) for object_id, view in sighting.views.items()],
        unknown=sorted(sighting.unknown),
    )


def read_sighting(message: msg.Sighting) -> Sighting:
    """Return the sighting in a message. Raise NoveltyError if it is not safe to store."""
    views = {view.id: read_view(view) for view in message.views}
    lengths = {len(view.embedding) for view in views.values()}
    cutout_lengths = {len(view.cutout.embedding) for view in views.values() if view.cutout}
    if max(len(lengths), len(cutout_lengths)) > 1:
        raise NoveltyError("an embedding has the wrong length")
    stamp, space = read_stamp(message.stamp), read_space(message.space)
    unknown = frozenset(message.unknown)
    return Sighting(stamp, message.camera, message.run, space, views, message.number, unknown)


def view_message(view: View, object_id: int = 0) -> msg.View:
    """Return the message for one view."""
    return msg.View(
        id=object_id,
        embedding=floats(view.embedding),
        jpeg=array("B", view.jpeg),
        cutout=cutout_message(view.cutout) if view.cutout else msg.Cutout(),
    )


def read_view(message: msg.View) -> View:
    """Return the view in a message. Raise NoveltyError if it is not safe to store."""
    embedding = _read_embedding(message.embedding, COLOUR_DIMENSIONS)
    cutout = read_cutout(message.cutout) if len(message.cutout.embedding) else None
    return View(embedding, read_jpeg(message.jpeg), cutout)


def cutout_message(cutout: Cutout) -> msg.Cutout:
    """Return the message for one cutout."""
    return msg.Cutout(
        embedding=floats(cutout.embedding),
        patches=patch_bytes(cutout.patches),
        mask=array("B", cutout.mask),
        size=float(cutout.size),
        length=float(cutout.length.in_frame),
        metres=float(cutout.length.metres),
        frame=cutout.length.frame,
    )


def read_cutout(message: msg.Cutout) -> Cutout:
    """Return the cutout in a message. Raise NoveltyError if it is not safe to store."""
    embedding = _read_embedding(message.embedding, CutoutTuning().colour_dimensions)
    patches, mask = read_patches(message.patches), bytes(message.mask)
    if not (len(patches) and 0 <= message.size <= 1):
        raise NoveltyError("a cutout has no patches, or its size is out of range")
    if mask and not mask.startswith(b"\x89PNG"):
        raise NoveltyError("a mask is not a PNG")
    length = Length(message.length, message.metres, message.frame)
    if not all(0 <= value < math.inf for value in length):
        raise NoveltyError("a cutout's length is out of range")
    return Cutout(embedding, patches, mask, message.size, length)


def patch_bytes(patches: Floats) -> "array[int]":
    """Return patch features as the value for a `uint8[]` field of a message."""
    return array("B", encode_patches(patches))


def read_patches(data: Sequence[int]) -> Floats:
    """Return the patch features in such a field. Raise NoveltyError if they are not valid."""
    if len(data) % (2 * PATCH_DIMENSIONS):
        raise NoveltyError("the patch features have the wrong length")
    with np.errstate(invalid="ignore"):
        patches = decode_patches(bytes(data))
        if not (abs(np.linalg.norm(patches, axis=1) - 1) < UNIT_TOLERANCE).all():
            raise NoveltyError("a patch feature is not a number, or not of unit length")
    return patches


def read_jpeg(data: Sequence[int]) -> bytes:
    """Return the bytes of a field. Raise NoveltyError if they are not a JPEG."""
    if not ((jpeg := bytes(data)).startswith(b"\xff\xd8") and jpeg.endswith(b"\xff\xd9")):
        raise NoveltyError("a crop is not a JPEG")
    return jpeg


def _read_embedding(values: Sequence[float], colour_dimensions: int) -> Floats:
    embedding = np.asarray(values, np.float32)
    if not abs(math.hypot(*embedding.tolist()) - 1) < UNIT_TOLERANCE:
        raise NoveltyError("an embedding is not a number, or not of unit length")
    if len(embedding) <= colour_dimensions:
        raise NoveltyError("an embedding has the wrong length")
    return embedding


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
    bank, cutouts = model.patches, model.cutouts
    return msg.Model(
        space=space_message(model.space),
        dimensions=model.background.shape[1],
        background=floats(model.background),
        classifiers=_classifier_messages(model),
        cutout_dimensions=cutouts.background.shape[1] if cutouts else 0,
        cutout_background=floats(cutouts.background) if cutouts else [],
        cutout_classifiers=_classifier_messages(cutouts) if cutouts else [],
        good_examples=[
            msg.GoodExample(label=label, jpeg=array("B", jpeg), mask=array("B", mask))
            for label, examples in model.good_examples.items()
            for jpeg, mask in examples
        ],
        patches=msg.PatchBank(
            objects=patch_bytes(np.vstack([NO_PATCHES, *bank.objects])),
            counts=list(map(len, bank.objects)),
            sizes=list(bank.sizes),
            background=patch_bytes(bank.background),
        ),
        sizes_in_frame=_sizes_message(model.sizes.in_frame),
        sizes_in_metres=_sizes_message(model.sizes.metres),
    )


def read_model(message: msg.Model, tuning: FitTuning = FitTuning()) -> Model | None:
    """Return the model in a message, or None if nothing has been taught.

    The message does not carry `tuning`. Raise NoveltyError or ValueError if its arrays are invalid
    or have inconsistent shapes.
    """
    if not (message.dimensions or len(message.patches.background)):
        return None
    assert tuning.cutouts
    space, cutouts = read_space(message.space), None
    model = _read_heads(
        space, message.dimensions, message.background, message.classifiers, tuning.recognition
    )
    model = replace(model, good_examples=_read_good_examples(message.good_examples))
    if message.cutout_dimensions:
        cutouts = _read_heads(
            tuning.cutouts.space(space),
            message.cutout_dimensions,
            message.cutout_background,
            message.cutout_classifiers,
            tuning.cutouts.fit.recognition,
        )
    bank = _read_bank(message.patches, len(cutouts.labels) if cutouts else 0)
    sizes = _read_sizes(message.sizes_in_frame), _read_sizes(message.sizes_in_metres)
    return replace(
        model,
        cutouts=cutouts,
        patches=replace(bank, tuning=tuning.cutouts.patches),
        sizes=SizeModel(*sizes, tuning.cutouts.sizes),
    )


def _read_good_examples(messages: Sequence[msg.GoodExample]) -> dict[str, tuple[GoodExample, ...]]:
    by_label = defaultdict(list)
    for message in messages:
        by_label[message.label].append(GoodExample(read_jpeg(message.jpeg), bytes(message.mask)))
    return {label: tuple(examples) for label, examples in by_label.items()}


def _read_heads(
    space: EmbeddingSpace,
    dimensions: int,
    background: Sequence[float],
    classifiers: Sequence[msg.Classifier],
    tuning: RecognitionTuning,
) -> Model:
    """Return the model of one kind of embedding."""
    heads = {head.attribute: _read_classifier(head, tuning) for head in classifiers}
    views = np.asarray(background, np.float32)
    views = views.reshape(len(views) // max(dimensions, 1), dimensions)
    if any(len(head.metric.global_mean) != dimensions for head in heads.values()):
        raise NoveltyError("its classifiers are for embeddings of another length")
    if not np.isfinite(views).all():
        raise NoveltyError("a background view is not a number")
    return Model(space, heads.pop("", None), views, heads, tuning)


def _read_bank(message: msg.PatchBank, label_count: int) -> PatchBank:
    patches, counts, sizes = read_patches(message.objects), list(message.counts), message.sizes
    if not (len(counts) == len(sizes) == label_count and sum(counts) == len(patches)):
        raise NoveltyError("its patches do not match its labels")
    if not (all(counts) and all(0 <= size <= 1 for size in sizes)):
        raise NoveltyError("a label has no patches, or its size is out of range")
    objects = tuple(np.split(patches, np.cumsum(counts, dtype=int))[:-1])
    return PatchBank(objects, tuple(sizes), read_patches(message.background))


def _sizes_message(sizes: SizeDistribution) -> msg.Sizes:
    return msg.Sizes(
        labels=list(sizes.labels),
        means=[size.mean for size in sizes.labels.values()],
        stds=[size.std for size in sizes.labels.values()],
        scale_std=sizes.scale_std,
        doubt=sizes.doubt,
    )


def _read_sizes(message: msg.Sizes) -> SizeDistribution:
    labels, means, stds = message.labels, message.means, message.stds
    is_finite = np.isfinite([*means, *stds, message.scale_std]).all()
    in_range = min(stds, default=1) > 0 and message.scale_std >= 0 and 0 < message.doubt <= 1
    if not (len(labels) == len(means) == len(stds) and is_finite and in_range):
        raise NoveltyError("its sizes do not match their labels, or are out of range")
    sizes = dict(zip(labels, map(LabelSize, means, stds), strict=True))
    return SizeDistribution(sizes, message.scale_std, message.doubt)


def _classifier_messages(model: Model) -> list[msg.Classifier]:
    heads = ({"": model.classifier} if model.classifier else {}) | model.attributes
    return [_classifier_message(*head) for head in heads.items()]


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
        counterexamples=floats(classifier.counterexamples),
        counterexample_labels=classifier.counterexample_labels.tolist(),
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
    whitening, centres, counterexamples = (
        np.asarray(rows, np.float32).reshape(-1, len(mean))
        for rows in (message.whitening, message.centres, message.counterexamples)
    )
    labels, temperature = tuple(message.labels), message.temperature
    shapes_match = 0 < len(labels) == len(thresholds) == len(weights) == len(centres)
    ruled_out = np.asarray(message.counterexample_labels, np.intp)
    shapes_match &= len(whitening) == len(mean) and len(ruled_out) == len(counterexamples)
    arrays = mean, whitening, centres, thresholds, counterexamples
    finite = all(np.isfinite(rows).all() for rows in arrays)
    in_range = (thresholds > 0).all() and ((weights >= 0) & (weights <= 1)).all()
    in_range &= (ruled_out < len(labels)).all()
    if not (shapes_match and finite and in_range and 0 < temperature < math.inf):
        raise NoveltyError("a classifier has arrays of the wrong size, or values out of range")
    metric = MahalanobisMetric(mean, whitening, centres)
    scorer = _read_scorer(message, metric)
    return Classifier(
        labels, metric, scorer, thresholds, weights, temperature, tuning, counterexamples, ruled_out
    )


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


def space_message(space: EmbeddingSpace) -> msg.EmbeddingSpace:
    """Return the message for an embedding space."""
    return msg.EmbeddingSpace(**asdict(space))


def read_space(message: msg.EmbeddingSpace) -> EmbeddingSpace:
    """Return the space in a message. Raise NoveltyError if its values are out of range."""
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
