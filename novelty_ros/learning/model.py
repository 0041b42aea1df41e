"""What was taught, as plain arrays that can name an embedding or call it unknown."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from novelty_ros.learning.mahalanobis import Mahalanobis
from novelty_ros.learning.scorers.base import Scorer
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.embeddings import EmbeddingSpace, squared_distance
from novelty_ros.types.labels import BACKGROUND, label_key, split_attribute
from novelty_ros.types.scene import Candidate, Recognition, State

CANDIDATES = 3
STEEPNESS = 4
"""Of novelty around the limit: half the limit gives 0.06, and twice gives 0.94."""
LIKE_BACKGROUND = 0.55
"""In radii. It is far tighter than a label's limit, since what it takes in is never seen again."""


class Scores(NamedTuple):
    """Each is (views, labels)."""

    distances: Floats
    ood_score: Floats
    ratios: Doubles
    """Of score to limit. Past 1, a view is not of that label."""


@dataclass(frozen=True, eq=False)
class Classifier:
    labels: tuple[str, ...]
    metric: Mahalanobis
    scorer: Scorer
    limits: Floats
    """Where the unknown begins, (labels,)."""
    trust: Floats
    """How far each limit is one of strangeness, and not of distance, (labels,)."""
    temperature: float

    def recognise(self, views: Floats) -> Recognition:
        """Scores are averaged over (views, dimensions), so that more views leave the limit be."""
        distances, ood_score = self._pooled(views)
        ranked = np.argsort(ood_score, kind="stable")[:CANDIDATES]
        probabilities = softmax(-ood_score / self.temperature)
        candidates = tuple(Candidate(self.labels[i], float(probabilities[i])) for i in ranked)

        best, trust = ranked[0], self.trust[ranked[0]]
        score = distances[best] ** (1 - trust) * ood_score[best] ** trust
        odds = float(score / self.limits[best]) ** STEEPNESS
        if odds > 1:
            return Recognition(State.UNKNOWN, None, odds / (1 + odds), candidates)
        return Recognition(State.KNOWN, self.labels[best], odds / (1 + odds), candidates)

    def scores(self, views: Floats) -> Scores:
        distances, ood_score = self._measured(views)
        ratios = distances ** (1 - self.trust) * ood_score**self.trust / self.limits
        return Scores(distances, ood_score, np.asarray(ratios))

    def but_for_colour(self, views: Floats) -> Candidate | None:
        """The label that they would have, if colour did not count."""
        distances, ood_score = self._pooled(views)
        blind = self.metric.distances_without_colour(views).mean(axis=0)
        best = int(blind.argmin())
        score = blind[best] * (ood_score[best] / distances[best]) ** self.trust[best]
        odds = float(score / self.limits[best]) ** STEEPNESS
        return Candidate(self.labels[best], 1 / (1 + odds)) if odds < 1 else None

    def _pooled(self, views: Floats) -> Doubles:
        """The mean distances and strangeness, (2, labels)."""
        return np.asarray(np.mean(self._measured(views), axis=1, dtype=np.float64))

    def _measured(self, views: Floats) -> tuple[Floats, Floats]:
        distances = self.metric.distances(views)
        return distances, self.scorer.ood_score(views, distances)


@dataclass(frozen=True, eq=False)
class Model:
    space: EmbeddingSpace
    classifier: Classifier | None
    """None if only background and attributes were taught."""
    background: Floats
    """Views of what is to be left out, (views, dimensions). Walls and floors have no one mean."""
    attributes: dict[str, Classifier] = field(default_factory=dict)
    """By name. Their labels are the values."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.classifier.labels if self.classifier else ()

    @cached_property
    def attribute_labels(self) -> tuple[str, ...]:
        """As they were taught: colour=red."""
        heads = self.attributes.items()
        return tuple(f"{name}={value}" for name, head in heads for value in head.labels)

    def classifier_for(self, label: str) -> Classifier | None:
        """The one that has a say in it: an attribute has its own."""
        if not (attribute := split_attribute(label)):
            return self.classifier
        by_key = {label_key(name): head for name, head in self.attributes.items()}
        return by_key.get(label_key(attribute[0]))

    def recognise(self, embeddings: Floats) -> Recognition:
        """From one view, (dimensions,), or from several of one object, (views, dimensions)."""
        views = np.atleast_2d(embeddings)
        if like_background(views, self.background, self.space).any(axis=1).mean() >= 0.5:
            return Recognition(State.KNOWN, BACKGROUND, 0.0, (Candidate(BACKGROUND, 1.0),))
        seen = self.classifier.recognise(views) if self.classifier else Recognition(State.UNTRAINED)
        if not self.attributes:
            return seen
        if self.classifier and seen.state is State.UNKNOWN:
            seen = replace(seen, but_for_colour=self.classifier.but_for_colour(views))
        values = {name: head.recognise(views) for name, head in self.attributes.items()}
        return replace(seen, attributes=values)


def like_background(views: Floats, background: Floats, space: EmbeddingSpace) -> NDArray[np.bool_]:
    """For each view and each view of the background, (views, background)."""
    return squared_distance(views, background) < (LIKE_BACKGROUND * space.radius) ** 2


def recognise(model: Model | None, embeddings: Floats) -> Recognition:
    """Before the first lesson there is no model, and everything is `untrained`."""
    return model.recognise(embeddings) if model else Recognition(State.UNTRAINED)
