"""The two halves of self-training: perception selects candidates, and the learner learns them.

The algorithm itself is in `learning/self_training.py`.
"""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from novelty_ros.config.tuning.pipeline import CandidateTuning
from novelty_ros.learning import self_training
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.model import Model
from novelty_ros.pipeline.workers import Worker
from novelty_ros.store.lessons import Lesson
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import Sighting, View
from novelty_ros.types.time import Interval

Committee = Floats | Callable[[], Floats]
"""The embeddings of a view's augmented copies, (members, dimensions), or a function for them."""
RoundOutcome = Callable[[], list[Lesson]]
"""Writes the lessons of a round of self-training and returns them, or raises NoveltyError."""


class CandidateSelector:
    """Selects the unlabelled views that are new, and near enough to a label to be learned."""

    def __init__(self, radius: float, tuning: CandidateTuning = CandidateTuning()) -> None:
        self._selected = self_training.ViewPool(
            tuning.remembered_views, radius, tuning.self_training
        )
        self._tuning = tuning.self_training
        self._interval = Interval(tuning.interval_ns)

    @property
    def selected(self) -> list[View]:
        """The latest views that were selected, the oldest first."""
        return list(self._selected.views)

    def select_all(self, sighting: Sighting, model: Model) -> None:
        """Add all candidates of a frame to `selected`."""
        for view in sighting.views.values():
            self._select(view, model)

    def sample(self, sightings: Iterable[Sighting], model: Model, now: int) -> Sighting | None:
        """Select at most one view in each interval, and return a sighting with only that view."""
        for sighting in sightings if self._interval.is_due(now) else ():
            for object_id, view in sighting.views.items():
                if self._select(view, model):
                    return replace(sighting, views={object_id: view})
        return None

    def _select(self, view: View, model: Model) -> bool:
        is_candidate = self._selected.is_new(view) and self_training.is_promising(
            model, view, self._tuning
        )
        if is_candidate:
            self._selected.add(view)
        return is_candidate


class SelfTrainer:
    """Keeps the latest candidates, and teaches the learner those that it is sure of."""

    def __init__(self, learner: Learner, max_candidates: int, date: Callable[[], float]) -> None:
        self._learner, self._date = learner, date
        self._candidates: deque[tuple[View, Committee]] = deque(maxlen=max_candidates)
        self._has_new_candidates = False

    def add(self, view: View, committee: Committee) -> None:
        """Offer a view. A function for its committee is called only if that is needed."""
        self._candidates.append((view, committee))
        self._has_new_candidates = True

    def clear(self) -> None:
        """Drop all candidates, as is needed when the store was erased or embedded again."""
        self._candidates.clear()

    def train(self, worker: Worker, then: Callable[[RoundOutcome], None]) -> None:
        """Run one round, if there are new candidates and the worker is free."""
        model, statistics = self._learner.model, self._learner.statistics
        if not (self._has_new_candidates and model and statistics) or worker.busy:
            return

        def learn(done: Future[list[tuple[str, View]]]) -> list[Lesson]:
            self._learner.sync()
            if self._learner.statistics is not statistics:  # The choice is out of date.
                return []
            # Otherwise the same views would be learned again as soon as they were undone.
            chosen = {view for _, view in done.result()}
            remaining = [pair for pair in self._candidates if pair[0] not in chosen]
            self._candidates = deque(remaining, self._candidates.maxlen)
            return self_training.learn(self._learner, done.result(), self._date())

        self._has_new_candidates, committees = False, dict(self._candidates)

        def committee_of(view: View) -> Floats:
            return committee() if callable(committee := committees[view]) else committee

        choose = partial(
            self_training.select_pseudo_labels,
            model,
            statistics,
            list(committees),
            committee_of,
            self._learner.tuning.self_training,
        )
        worker.start(choose, lambda done: then(partial(learn, done)))
