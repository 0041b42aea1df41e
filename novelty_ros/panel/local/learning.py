"""The learner of `novelty serve`: a `TeachingService` on a thread of its own."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.model import Model
from novelty_ros.panel.local.event_thread import EventThread
from novelty_ros.panel.station import LEARNER, StationListener
from novelty_ros.pipeline.health import Report, learner_figures
from novelty_ros.pipeline.live_deriving import Ask, LiveDeriver
from novelty_ros.pipeline.self_training import RoundOutcome
from novelty_ros.pipeline.teaching import TeachingService
from novelty_ros.store.lessons import Store
from novelty_ros.types.embeddings import Sighting

TICK_S, REPORT_EVERY_S = 0.25, 1.0


class LocalLearner:
    """Keeps the model up to date. Other threads use `teaching` only through `thread`."""

    def __init__(
        self,
        store: Path,
        settings: LearnerSettings,
        listener: StationListener,
        say: Callable[[str], None],
    ) -> None:
        """Open the store and build its model. Raises NoveltyError if that fails."""
        self.thread = EventThread()
        self.teaching = self.thread.call(
            lambda: TeachingService(Store(store), settings, time.time, persist_groups=True)
        ).result()
        self._listener, self._say = listener, say
        self._deriver = LiveDeriver(self.teaching.learner, time.time)
        self._calibrator, self._self_trainer = self.thread.worker(), self.thread.worker()
        self._on_model: Callable[[Model | None], None] | None = None
        self._outline: Ask | None = None
        self._published: Model | None = None
        self._store_problem: str | None = None
        self.thread.every(TICK_S, self._on_tick)
        self.thread.every(REPORT_EVERY_S, self._report)

    def connect(
        self, on_model: Callable[[Model | None], None], outline: Ask | None
    ) -> Future[None]:
        """Give perception the model, now and after each change. It may outline stored pictures."""

        def connect() -> None:
            self._on_model, self._outline, self._published = on_model, outline, self.teaching.model
            on_model(self._published)

        return self.thread.call(connect)

    def observe(self, sighting: Sighting) -> None:
        """Take in the views of an examined frame."""
        for new in self.teaching.observe(sighting, time.monotonic_ns()):
            self._listener.on_unknown(sighting.camera, new.group, new.id)

    def close(self) -> None:
        """Save the groups, and close the store."""
        self.thread.post(self.teaching.groups.save)
        self.thread.post(self.teaching.learner.store.close)
        self.thread.close()

    def _on_tick(self) -> None:
        teaching, now = self.teaching, time.monotonic_ns()
        try:
            teaching.refresh()  # The panel and the `novelty` command change the store directly.
        except NoveltyError as error:
            self._store_problem = str(error)
            return
        self._store_problem = None
        if self._on_model and teaching.model is not self._published:
            self._published = teaching.model
            self._on_model(self._published)
        teaching.save_groups_if_due(now)
        try:
            self._deriver.step(self._outline, now)
        except NoveltyError as error:
            self._say(f"cannot outline a stored picture: {error}")
        teaching.calibrate(self._calibrator)
        teaching.self_train(now, self._self_trainer, self._finish_self_training)

    def _finish_self_training(self, outcome: RoundOutcome) -> None:
        try:
            outcome()
        except NoveltyError as error:
            self._say(f"cannot self-train: {error}")

    def _report(self) -> None:
        error = self._store_problem or self.teaching.groups.problem
        figures = learner_figures(self.teaching, self._deriver)
        self._listener.on_report(LEARNER, Report.of(error, None, figures))
