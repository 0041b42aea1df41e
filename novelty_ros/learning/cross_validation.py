"""How each lesson looks to a model that was not taught it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from novelty_ros.learning.mahalanobis import Mahalanobis
from novelty_ros.learning.scorers.base import ExampleSample
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.learning.statistics import ClassStatistics, fold_of
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.embeddings import squared_distance

TWIN = 0.25
"""In radii. A view with so close a twin in another lesson is not really held out."""
RIVALS = 64


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    distances: Doubles = field(default_factory=lambda: np.zeros(0))
    """Of each view, for the label that fits it best."""
    ood_score: Doubles = field(default_factory=lambda: np.zeros(0))
    gaps: Doubles = field(default_factory=lambda: np.zeros((0, RIVALS)))
    """How much stranger each is for its nearest rivals than for its own label, (views, rivals)."""
    weights: Doubles = field(default_factory=lambda: np.zeros(0))
    """A lesson's views share a weight of one."""
    lessons: Counter[str] = field(default_factory=Counter)
    """How many of each label's were held out."""
    attributes: dict[str, "HeldOutScores"] = field(default_factory=dict)


def cross_validate(statistics: ClassStatistics) -> HeldOutScores:
    """Cross-validate on the evidence's sample. It takes a fit for each fold."""
    attributes = {name: _hold_out(head) for name, head in statistics.attributes.items()}
    return replace(_hold_out(statistics), attributes=attributes)


def _hold_out(statistics: ClassStatistics) -> HeldOutScores:
    """A lesson that the backbone was trained on lies too near its label, even when held out.

    So the views are moved away from their labels' means, until they reach as far as new ones do.
    """
    found = _cross_validated(statistics, stretch=1)
    if not (statistics.space.reach and found.lessons):
        return found
    optimism = statistics.space.reach / max(np.quantile(found.distances, 0.95), 1e-9)
    return _cross_validated(statistics, np.sqrt(optimism)) if optimism > 1 else found


def _cross_validated(statistics: ClassStatistics, stretch: float) -> HeldOutScores:
    radius, whole = statistics.space.radius, statistics.lda
    fresh = [e for label in statistics.sample.values() for e in _without_near_copies(label, radius)]
    tried, results = [], []
    for number in set(map(fold_of, fresh)):
        rest = whole - statistics.folds[number]
        sample = _without_fold(statistics.sample, number)
        if ours := [e for e in fresh if fold_of(e) == number and e.label in sample]:
            views = np.stack([_stretched(example, rest, stretch) for example in ours])
            distances = Mahalanobis.fit(rest, radius).distances(views)
            scorer = statistics.fitter.keeping(sample).fit(rest, radius)
            scores = distances, scorer.ood_score(views, distances)
            # The mean of fewer examples lies farther from a new one, through no fault of the view.
            shrink = [_to_next(whole.counts[c]) / _to_next(rest.counts[c]) for c in rest.labels]
            columns = {label: column for column, label in enumerate(rest.labels)}
            results.append(_outcome(np.multiply(scores, shrink), [columns[e.label] for e in ours]))
            tried += ours
    if not tried:
        return HeldOutScores()
    best, ood_score, gaps = map(np.concatenate, zip(*results, strict=True))
    views_of = Counter((example.label, example.lesson) for example in tried)
    weights = np.array([1 / views_of[example.label, example.lesson] for example in tried])
    return HeldOutScores(best, ood_score, gaps, weights, Counter(label for label, _ in views_of))


def _stretched(example: Example, lda: StreamingLDA, stretch: float) -> Floats:
    mean = lda.sums[example.label] / lda.counts[example.label]
    moved = mean + stretch * (example.embedding - mean)
    return np.asarray(moved / np.linalg.norm(moved), np.float32)


def _without_fold(sample: ExampleSample, number: int) -> ExampleSample:
    left = {label: [e for e in ours if fold_of(e) != number] for label, ours in sample.items()}
    return {label: ours for label, ours in left.items() if ours}


def _outcome(scores: Doubles, own: list[int]) -> tuple[Doubles, Doubles, Doubles]:
    (distances, ood_score), views = scores, np.arange(len(own))
    best = ood_score.argmin(axis=1)
    return distances[views, best], ood_score[views, best], gaps_to_rivals(ood_score, own)


def gaps_to_rivals(scores: Doubles, own: list[int]) -> Doubles:
    """From (views, labels) to (views, RIVALS). Where there are fewer, the rest are infinite."""
    views = np.arange(len(own))
    gaps = np.pad(scores - scores[views, own, None], ((0, 0), (0, RIVALS)), constant_values=np.inf)
    gaps[views, own] = np.inf
    return np.partition(gaps, RIVALS, axis=1)[:, :RIVALS].copy()


def _to_next(examples: int) -> float:
    """The expected squared distance from their mean to a new one, in variances."""
    return 1 + 1 / examples


def _without_near_copies(examples: list[Example], radius: float) -> list[Example]:
    """Of one label. If most are near copies they are the frames of a clip, and none will do."""
    views = np.stack([example.embedding for example in examples])
    _, lessons = np.unique([example.lesson.hex() for example in examples], return_inverse=True)
    close = squared_distance(views, views) < (TWIN * radius) ** 2
    copied = (close & (lessons[:, None] != lessons)).any(axis=1)
    return list(compress(examples, ~copied)) if copied.mean() <= 0.75 else []
