"""Asks perception for the cutouts that the live learner's stored pictures lack."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from novelty_ros.config.tuning.teaching import DerivingTuning
from novelty_ros.errors import BusyStoreError
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.statistics import ClassStatistics
from novelty_ros.pipeline.queries import Answer, NoAnswerError
from novelty_ros.store import underived
from novelty_ros.store.underived import Source, Underived
from novelty_ros.types.time import Interval

Ask = Callable[[Source], Future[Answer]]
"""Sends a stored picture to a perception node that has the store's backbone."""


class LiveDeriver:
    """Asks for one picture at a time, and stores the answers in batches."""

    def __init__(
        self, learner: Learner, date: Callable[[], float], tuning: DerivingTuning = DerivingTuning()
    ) -> None:
        self._learner, self._date = learner, date
        self._interval = Interval(tuning.store_interval_ns)
        self._listed_for: ClassStatistics | None = None
        self._erasure_count = learner.erasure_count
        self._queue: deque[Underived] = deque()
        self._asked: tuple[Underived, Source, Future[Answer]] | None = None
        self._answers: list[tuple[Underived, Source, Answer]] = []

    @property
    def remaining(self) -> int:
        """The number of pictures that are known to lack a cutout, and have not failed."""
        return len(self._queue) + bool(self._asked) + len(self._answers)

    def step(self, ask: Ask | None, now: int) -> None:
        """Take an answer if one has come, and ask for the next. `ask` is None if nobody answers.

        A picture that fails raises NoveltyError once, and is tried again when the store changes.
        """
        learner = self._learner
        if self._erasure_count != learner.erasure_count:  # The ids may mean other pictures now.
            self._erasure_count, self._asked, self._answers = learner.erasure_count, None, []
            self._queue.clear()
        if self._asked and self._asked[2].done():
            (item, asked, answer), self._asked = self._asked, None
            try:
                self._answers.append((item, asked, answer.result()))
            except NoAnswerError:
                self._queue.append(item)
        if self._answers and (self._interval.is_due(now) or not (self._queue or self._asked)):
            self._store_answers()
        if not ask or self._asked:
            return
        if not self.remaining and self._listed_for is not learner.statistics:
            self._listed_for = learner.statistics
            self._queue.extend(underived.find(learner.store))
        while self._queue and not self._asked:
            if source := underived.read(learner.store, item := self._queue.popleft()):
                self._asked = item, source, ask(source)

    def _store_answers(self) -> None:
        store, answers, self._answers = self._learner.store, self._answers, []
        try:
            with store.transaction(writes=True):
                for item, source, answer in answers:
                    store.check_space(answer.space)
                    underived.complete(
                        store, item, source, answer.cutouts, answer.patches, self._date()
                    )
        except BusyStoreError:
            self._answers = answers
            raise
        self._learner.sync()
