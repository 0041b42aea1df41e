"""Self-training: which unlabelled views to learn, and as what.

In each round every label takes the one view that fits it best, if a committee of altered copies
agrees (after Prabhu et al. 2021). So labels stay balanced however the views are shared, and each
moves towards the new camera a step at a time.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from novelty_ros.learning.cross_validation import TWIN
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.model import Classifier, Model, like_background
from novelty_ros.learning.pseudo_labels import adapted_means
from novelty_ros.learning.statistics import ClassStatistics
from novelty_ros.store.lessons import Example, Lesson
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import View, squared_distance

MOST_A_LABEL = 8
WELL_WITHIN, NEARLY_WITHIN = 0.8, 1.25
"""Of a label's limit: where a view must lie once the label has moved, and where its copies must."""
TRIES = 4
"""Committees for a label in a round."""

Poll = Callable[[View], Floats]
"""The embeddings of its altered copies."""


class ViewPool:
    """The latest distinct views."""

    def __init__(self, size: int, radius: float) -> None:
        self.views: deque[View] = deque(maxlen=size)
        self._radius = radius

    def is_new(self, view: View) -> bool:
        return not _has_twin(view, [old.embedding for old in self.views], self._radius)

    def add(self, view: View) -> None:
        if self.is_new(view):
            self.views.append(view)


def is_promising(model: Model, view: View) -> bool:
    """Whether it might ever be learned, as the labels move."""
    classifier = model.classifier
    return classifier is not None and classifier.scores(view.embedding[None]).ratios.min() < 2


def choose(
    model: Model | None, statistics: ClassStatistics | None, pool: Sequence[View], poll: Poll
) -> list[tuple[str, View]]:
    """It changes nothing, so it is safe on another thread."""
    if not (model and model.classifier and statistics and pool):
        return []
    classifier, guesses, chosen = model.classifier, list(statistics.guesses), []
    rows = np.stack([view.embedding for view in pool])
    free = like_background(rows, model.background, model.space).sum(axis=1) == 0
    # A label never begins with a view that is unknown by what people taught.
    may_begin = _turned(classifier, statistics, []).scores(rows).ratios < 1
    for _ in range(MOST_A_LABEL):
        held = Counter(guess.label for guess in guesses)
        for label, candidates in _candidates(classifier, rows, may_begin, held):
            known = [e.embedding for e in (*statistics.sample[label], *guesses) if e.label == label]
            fresh = (
                n
                for n in candidates
                if free[n] and not _has_twin(pool[n], known, model.space.radius)
            )
            for number in islice(fresh, TRIES):
                if agreement(classifier, pool[number].embedding, poll(pool[number])).unanimous:
                    chosen.append((label, pool[number]))
                    guesses.append(Example(label, b"", b"", pool[number].embedding))
                    free[number] = False
                    break
        if len(guesses) == held.total():
            break
        classifier = _turned(classifier, statistics, guesses)
    return chosen


def learn(learner: Learner, chosen: Sequence[tuple[str, View]], time: float) -> list[Lesson]:
    """A lesson each, marked as self-taught."""
    store, model = learner.store, learner.model
    if not (chosen and model):
        return []
    with store.transaction(writes=True):
        lessons = [
            store.add(label, [view], model.space, time, self_taught=True) for label, view in chosen
        ]
    learner.catch_up()
    return [lesson for lesson in lessons if lesson.added]


class Agreement(NamedTuple):
    unanimous: bool
    probability: float
    """That the members give the plain view's label, on average."""


def agreement(classifier: Classifier, view: Floats, committee: Floats) -> Agreement:
    _, scores, ratios = classifier.scores(np.vstack([view, committee]))
    votes, chances = scores.argmin(axis=1), softmax(-scores / classifier.temperature, axis=1)
    fit = (votes[1:] == votes[0]) & (ratios[1:, votes[0]] < NEARLY_WITHIN)
    return Agreement(bool(fit.all()), float(chances[1:, votes[0]].mean()))


def _turned(
    classifier: Classifier, statistics: ClassStatistics, guesses: list[Example]
) -> Classifier:
    means = adapted_means(statistics.lda, guesses)
    return replace(classifier, metric=classifier.metric.recentred(means))


def _candidates(
    classifier: Classifier, rows: Floats, may_begin: NDArray[np.bool_], held: Counter[str]
) -> Iterator[tuple[str, list[int]]]:
    """For each label that has room, the views that it may take, the clearest first."""
    _, ood_score, ratios = classifier.scores(rows)
    best = ood_score.argmin(axis=1)
    own = ratios[np.arange(len(rows)), best]
    second = np.partition(ratios, 1, axis=1)[:, 1] if ratios.shape[1] > 1 else 1
    order = np.argsort(own**2 / np.maximum(second, 1e-9), kind="stable")
    for column, label in enumerate(classifier.labels):
        if held[label] < MOST_A_LABEL:
            is_near = own < WELL_WITHIN if held[label] else may_begin[:, column]
            yield label, order[((best == column) & is_near)[order]].tolist()


def _has_twin(view: View, others: Sequence[Floats], radius: float) -> bool:
    twin = (TWIN * radius) ** 2
    return bool(others and squared_distance(np.stack(others), view.embedding).min() < twin)
