"""Self-training: selects unlabelled views to learn, and gives them pseudo-labels.

In each round, every label takes the one view that fits it best, provided that a committee of
augmented copies agrees. This is the committee consistency of SENTRY (Prabhu et al. 2021). The
labels stay balanced however unevenly they appear, and each adapts to a new camera step by step.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from novelty_ros.config.tuning.learning import SelfTrainingTuning
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.model import Classifier, Model
from novelty_ros.learning.pseudo_labels import adapted_means
from novelty_ros.learning.statistics import ClassStatistics
from novelty_ros.store.lessons import Example, Lesson
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import View, squared_distance

EmbedCommittee = Callable[[View], Floats]
"""A function that returns the embeddings of a view's augmented copies, (members, dimensions)."""


class ViewPool:
    """A buffer of the latest `size` views, without near duplicates."""

    def __init__(
        self, size: int, radius: float, tuning: SelfTrainingTuning = SelfTrainingTuning()
    ) -> None:
        self.views: deque[View] = deque(maxlen=size)
        self._min_distance = tuning.duplicate_distance * radius

    def is_new(self, view: View) -> bool:
        """Return whether the pool has no near duplicate of this view."""
        return not _is_duplicate(view, [old.embedding for old in self.views], self._min_distance)

    def add(self, view: View) -> None:
        """Add a view if it is new. A full pool drops its oldest view."""
        if self.is_new(view):
            self.views.append(view)


def is_promising(
    model: Model, view: View, tuning: SelfTrainingTuning = SelfTrainingTuning()
) -> bool:
    """Return whether a view is near enough to a label that it might be learned as labels adapt."""
    part, embedding = model.part_for(view)
    if not (part and part.classifier):
        return False
    return bool(part.classifier.scores(embedding[None]).ratios.min() < tuning.max_pool_ratio)


def select_pseudo_labels(
    model: Model | None,
    statistics: ClassStatistics | None,
    pool: Sequence[View],
    embed_committee: EmbedCommittee,
    tuning: SelfTrainingTuning = SelfTrainingTuning(),
) -> list[tuple[str, View]]:
    """Return the views of the pool that should be learned, each with its pseudo-label.

    This function changes nothing, so it is safe to run on another thread.
    """
    if not (model and model.classifier and statistics and pool):
        return []
    classifier, self_taught, chosen = model.classifier, list(statistics.self_taught), []
    rows = np.stack([view.embedding for view in pool])
    available = ~model.is_background(rows)
    by_cutout = [_label_by_cutout(model, view, tuning) for view in pool]
    min_distance = tuning.duplicate_distance * model.space.radius
    # A label's first self-taught view must be known from the taught examples alone.
    may_be_first = _adapted(classifier, statistics, []).scores(rows).ratios < 1
    for _ in range(tuning.max_views_per_label):
        counts = Counter(example.label for example in self_taught)
        for label, candidates in _candidates(classifier, rows, may_be_first, counts, tuning):
            examples = (*statistics.sample[label], *self_taught)
            learned = [example.embedding for example in examples if example.label == label]
            distinct = (
                index
                for index in candidates
                if available[index]
                and (not pool[index].cutout or by_cutout[index] == label)
                and not _is_duplicate(pool[index], learned, min_distance)
            )
            for index in islice(distinct, tuning.max_tries_per_round):
                view = pool[index]
                if agreement(classifier, view.embedding, embed_committee(view), tuning).unanimous:
                    chosen.append((label, view))
                    self_taught.append(Example(label, b"", b"", view.embedding))
                    available[index] = False
                    break
        if len(self_taught) == counts.total():
            break
        classifier = _adapted(classifier, statistics, self_taught)
    return chosen


def learn(learner: Learner, chosen: Sequence[tuple[str, View]], time: float) -> list[Lesson]:
    """Store each chosen view as a self-taught lesson, and return the lessons that added a view.

    `time` is the lessons' date, in seconds since 1970.
    """
    store, model = learner.store, learner.model
    if not (chosen and model):
        return []
    with store.transaction(writes=True):
        lessons = [
            store.add(label, [view], model.space, time, self_taught=True) for label, view in chosen
        ]
    learner.sync()
    return [lesson for lesson in lessons if lesson.added]


class Agreement(NamedTuple):
    """How well a view's augmented copies agree with the label of the original."""

    unanimous: bool
    """Whether every copy gets that label, and is not far above its threshold."""
    probability: float
    """The mean probability of that label over the copies."""


def agreement(
    classifier: Classifier,
    view: Floats,
    committee: Floats,
    tuning: SelfTrainingTuning = SelfTrainingTuning(),
) -> Agreement:
    """Compare the predictions for a view, (dimensions,), and its copies, (members, dimensions)."""
    _, scores, ratios = classifier.scores(np.vstack([view, committee]))
    votes, probabilities = scores.argmin(axis=1), softmax(-scores / classifier.temperature, axis=1)
    agrees = (votes[1:] == votes[0]) & (ratios[1:, votes[0]] < tuning.max_committee_ratio)
    return Agreement(bool(agrees.all()), float(probabilities[1:, votes[0]].mean()))


def _label_by_cutout(model: Model, view: View, tuning: SelfTrainingTuning) -> str | None:
    """Return the label that a scene would rank first for a view's cutout, if it is near enough."""
    if not (view.cutout and model.cutouts and (classifier := model.cutouts.classifier)):
        return None
    candidates = model.recognise_cutouts([view.cutout]).candidates
    if not candidates or (label := candidates[0].label) not in classifier.labels:
        return None
    (ratios,) = classifier.scores(view.cutout.embedding[None]).ratios
    return label if ratios[classifier.labels.index(label)] < tuning.max_view_ratio else None


def _adapted(
    classifier: Classifier, statistics: ClassStatistics, self_taught: list[Example]
) -> Classifier:
    means = adapted_means(statistics.lda, self_taught, statistics.tuning.pseudo_labels)
    return replace(classifier, metric=classifier.metric.with_means(means))


def _candidates(
    classifier: Classifier,
    rows: Floats,
    may_be_first: NDArray[np.bool_],
    counts: Counter[str],
    tuning: SelfTrainingTuning,
) -> Iterator[tuple[str, list[int]]]:
    """Yield each label that has room, with the indices of its candidate views, clearest first."""
    _, ood_score, ratios = classifier.scores(rows)
    best = ood_score.argmin(axis=1)
    best_ratio = ratios[np.arange(len(rows)), best]
    second_ratio = np.partition(ratios, 1, axis=1)[:, 1] if ratios.shape[1] > 1 else 1
    order = np.argsort(best_ratio**2 / np.maximum(second_ratio, 1e-9), kind="stable")
    is_confident = best_ratio < tuning.max_view_ratio
    for column, label in enumerate(classifier.labels):
        if counts[label] < tuning.max_views_per_label:
            eligible = is_confident if counts[label] else may_be_first[:, column]
            yield label, order[((best == column) & eligible)[order]].tolist()


def _is_duplicate(view: View, others: Sequence[Floats], min_distance: float) -> bool:
    if not others:
        return False
    return bool(squared_distance(np.stack(others), view.embedding).min() < min_distance**2)
