"""The fitted model: plain arrays that give an embedding a label, or call it unknown.

An OOD (out-of-distribution) score says how badly a view fits a label. See `scorers/`.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from novelty_ros.config.tuning.fitting import RecognitionTuning
from novelty_ros.learning.mahalanobis import MahalanobisMetric, squared_euclidean
from novelty_ros.learning.patch_bank import PatchBank, PatchEvidence
from novelty_ros.learning.scorers.base import Scorer
from novelty_ros.learning.sizes import SizeModel
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.embeddings import Cutout, EmbeddingSpace, View, squared_distance
from novelty_ros.types.inspection import GoodExample
from novelty_ros.types.labels import BACKGROUND, label_key, split_attribute
from novelty_ros.types.scene import Candidate, Recognition, State

REJECTED_RATIO = 1e6
"""The value in `Scores.ratios` for a label that a counterexample rules out."""


class Scores(NamedTuple):
    """The scores of some views for every label. Each array is (views, labels)."""

    distances: Floats
    """The squared Mahalanobis distances, d²."""
    ood_score: Floats
    ratios: Doubles
    """The combined score divided by the threshold. Above 1, the view is not of that label."""


@dataclass(frozen=True, eq=False)
class Classifier:
    """An open-set classifier: it picks the best label, or rejects a view as unknown."""

    labels: tuple[str, ...]
    metric: MahalanobisMetric
    scorer: Scorer
    thresholds: Floats
    """A view is unknown if d² ^ (1 - w) · ood_score ^ w is above this, (labels,)."""
    calibration_weights: Floats
    """w, (labels,). At 0 a threshold applies to d² alone, and at 1 to the OOD score alone."""
    temperature: float
    """The temperature of the softmax that turns OOD scores into probabilities."""
    tuning: RecognitionTuning = RecognitionTuning()
    counterexamples: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """Embeddings that are not of some label, (counterexamples, dimensions)."""
    counterexample_labels: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))
    """The index of that label for each of them, (counterexamples,)."""

    def recognise(self, views: Floats, patches: PatchEvidence | None = None) -> Recognition:
        """Classify one object from its views, (views, dimensions).

        The scores are averaged over the views, so that one threshold suits any number of them.
        """
        distances, ood_score = self._mean_scores(views)
        costs = ood_score + patches.costs if patches else ood_score
        if (ruled_out := self._ruled_out_for_most(views)).all():
            return Recognition(State.UNKNOWN, novelty=1.0)
        costs = np.where(ruled_out, np.inf, costs)
        count = min(self.tuning.max_contenders, np.count_nonzero(~ruled_out))
        ranked = np.argsort(costs, kind="stable")[:count]
        probabilities = softmax(-costs / self.temperature)
        likeliest = [Candidate(self.labels[i], float(probabilities[i])) for i in ranked]
        floor = self.tuning.min_contender_odds * likeliest[0].probability

        best, weight = ranked[0], self.calibration_weights[ranked[0]]
        score = distances[best] ** (1 - weight) * ood_score[best] ** weight
        score *= patches.novelty_factors[best] if patches else 1
        odds = float(score / self.thresholds[best]) ** self.tuning.novelty_steepness
        return Recognition(
            State.UNKNOWN if odds > 1 else State.KNOWN,
            None if odds > 1 else self.labels[best],
            odds / (1 + odds),
            tuple(likeliest[: self.tuning.max_candidates]),
            contenders=tuple(one for one in likeliest if one.probability > floor),
        )

    def scores(self, views: Floats) -> Scores:
        """Score each of the views, (views, dimensions), for each label."""
        distances, ood_score = self._raw_scores(views)
        weights = self.calibration_weights
        ratios = distances ** (1 - weights) * ood_score**weights / self.thresholds
        return Scores(distances, ood_score, np.where(self.ruled_out(views), REJECTED_RATIO, ratios))

    def ruled_out(self, views: Floats) -> NDArray[np.bool_]:
        """Return where a view is nearer to a label's counterexample than to it, (views, labels)."""
        nearest = np.full((len(self.labels), len(views)), np.inf)
        if not len(self.counterexamples):
            return np.zeros(nearest.T.shape, bool)
        distances = squared_euclidean(self._whitened_counterexamples, self.metric.whiten(views))
        np.minimum.at(nearest, self.counterexample_labels, distances)
        return np.asarray(self.metric.distances(views) > nearest.T)

    def recognise_without_colour(self, views: Floats) -> Candidate | None:
        """Return the label that an object would have if colour were ignored, or None."""
        distances, ood_score = self._mean_scores(views)
        colour_dimensions = self.tuning.colour_dimensions
        colourless = self.metric.distances_without_colour(views, colour_dimensions).mean(axis=0)
        colourless[self._ruled_out_for_most(views)] = np.inf
        best = int(colourless.argmin())
        weight = self.calibration_weights[best]
        score = colourless[best] * (ood_score[best] / distances[best]) ** weight
        odds = float(score / self.thresholds[best]) ** self.tuning.novelty_steepness
        return Candidate(self.labels[best], 1 / (1 + odds)) if odds < 1 else None

    @cached_property
    def _whitened_counterexamples(self) -> Floats:
        return self.metric.whiten(self.counterexamples)

    def _ruled_out_for_most(self, views: Floats) -> NDArray[np.bool_]:
        return np.asarray(self.ruled_out(views).mean(axis=0) >= 0.5)

    def _mean_scores(self, views: Floats) -> Doubles:
        """Return d² and the OOD score, each averaged over the views, (2, labels)."""
        return np.asarray(np.mean(self._raw_scores(views), axis=1, dtype=np.float64))

    def _raw_scores(self, views: Floats) -> tuple[Floats, Floats]:
        distances = self.metric.distances(views)
        return distances, self.scorer.ood_score(views, distances)


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that was taught: the labels, the background and the attributes."""

    space: EmbeddingSpace
    classifier: Classifier | None
    """The classifier of the labels. It is None if only background and attributes were taught."""
    background: Floats
    """The views of what is to be ignored, (views, dimensions).

    They are kept one by one, because walls and floors have no common mean.
    """
    attributes: dict[str, Classifier] = field(default_factory=dict)
    """One classifier for each attribute, by name. Its labels are the attribute's values."""
    tuning: RecognitionTuning = RecognitionTuning()
    cutouts: "Model | None" = None
    """The same lessons as a model of their cutouts. It names the objects that the search finds."""
    good_examples: Mapping[str, tuple[GoodExample, ...]] = field(default_factory=dict)
    """A few crops of each of those labels, with which an object is compared to find damage."""
    patches: PatchBank = field(default_factory=PatchBank)
    """The patches that tell the search where to look."""
    sizes: SizeModel = SizeModel()
    """The lengths of the labels, which decide between those that look alike."""

    @cached_property
    def search_checksum(self) -> int:
        """A number that changes with the patches and the counterexamples, which steer a search."""
        classifier = self.cutouts and self.cutouts.classifier
        counterexamples = classifier.counterexamples.tobytes() if classifier else b""
        return zlib.crc32(counterexamples, self.patches.checksum)

    def part_for(self, view: View) -> "tuple[Model | None, Floats]":
        """Return the model that names a view, and the view's embedding for that model."""
        return (self.cutouts, view.cutout.embedding) if view.cutout else (self, view.embedding)

    @property
    def has_background(self) -> bool:
        """Whether any view or whole picture was taught as background."""
        return bool(len(self.background) or len(self.patches.background))

    @property
    def labels(self) -> tuple[str, ...]:
        """The taught labels, without background and attributes."""
        return self.classifier.labels if self.classifier else ()

    @cached_property
    def attribute_labels(self) -> tuple[str, ...]:
        """The taught attribute values, in the form `colour=red`."""
        heads = self.attributes.items()
        return tuple(f"{name}={value}" for name, head in heads for value in head.labels)

    def classifier_for(self, label: str) -> Classifier | None:
        """Return the classifier that is responsible for a label. Each attribute has its own."""
        if not (attribute := split_attribute(label)):
            return self.classifier
        by_key = {label_key(name): head for name, head in self.attributes.items()}
        return by_key.get(label_key(attribute[0]))

    def is_background(self, views: Floats) -> NDArray[np.bool_]:
        """Return whether each of the views, (views, dimensions), matches taught background."""
        if not len(self.background):
            return np.zeros(len(views), bool)
        matches = background_matches(views, self.background, self.space.radius, self.tuning)
        return np.asarray(matches.any(axis=1))

    def is_in_background_picture(self, views: Sequence[View]) -> bool:
        """Return whether an object's views show a thing that is in a taught background picture."""
        bank = self.patches
        matches = [
            view.cutout is not None
            and bank.background_distance(view.cutout.patches).mean()
            < bank.tuning.same_thing_distance
            for view in views
        ]
        return bool(np.mean(matches) >= self.tuning.min_background_share)

    def recognise(self, embeddings: Floats, patches: PatchEvidence | None = None) -> Recognition:
        """Classify an object from one view, (dimensions,), or several, (views, dimensions)."""
        views = np.atleast_2d(embeddings)
        if self.is_background(views).mean() >= self.tuning.min_background_share:
            return Recognition(State.KNOWN, BACKGROUND, 0.0, (Candidate(BACKGROUND, 1.0),))
        classifier = self.classifier
        result = classifier.recognise(views, patches) if classifier else self.unmatched
        if not self.attributes:
            return result
        if classifier and result.state is State.UNKNOWN:
            result = replace(result, but_for_colour=classifier.recognise_without_colour(views))
        values = {name: head.recognise(views) for name, head in self.attributes.items()}
        return replace(result, attributes=values)

    def recognise_cutouts(self, cutouts: Sequence[Cutout]) -> Recognition:
        """Classify an object from one or more cutouts. Their patches decide close calls."""
        if self.cutouts is None:
            return self.unmatched
        patches = None
        if self.cutouts.labels:
            patches = self.patches.evidence(cutouts[-1].patches, self.cutouts.tuning)
        result = self.cutouts.recognise(np.stack([one.embedding for one in cutouts]), patches)
        return (
            replace(self.unmatched, attributes=result.attributes)
            if result.novelty is None
            else result
        )

    @property
    def unmatched(self) -> Recognition:
        """The result if there is no label to compare with. Background alone makes it unknown."""
        if self.classifier or self.has_background:
            return Recognition(State.UNKNOWN, novelty=1.0)
        return Recognition(State.UNTRAINED)


def background_matches(
    views: Floats, background: Floats, radius: float, tuning: RecognitionTuning
) -> NDArray[np.bool_]:
    """Return whether each view is close to each background view, (views, background views)."""
    return squared_distance(views, background) < (tuning.background_distance * radius) ** 2


def recognise(model: Model | None, embeddings: Floats) -> Recognition:
    """Classify an object. Before the first lesson there is no model, and it is `untrained`."""
    return model.recognise(embeddings) if model else Recognition(State.UNTRAINED)


def recognise_views(model: Model | None, views: Sequence[View]) -> Recognition:
    """Classify an object by its views' cutouts if they all have one, and else by their crops."""
    cutouts = [view.cutout for view in views if view.cutout]
    if model and len(cutouts) == len(views):
        return model.recognise_cutouts(cutouts)
    return recognise(model, np.stack([view.embedding for view in views]))
