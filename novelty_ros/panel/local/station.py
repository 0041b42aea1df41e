"""Wires a source, perception, the learner and the monitor together in one process."""

import gc
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from threading import Thread

from novelty_ros.detection.zones import load_zones
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.target import Target
from novelty_ros.panel.local.event_thread import EventThread
from novelty_ros.panel.local.learning import LocalLearner
from novelty_ros.panel.local.perceiving import LocalMonitor, LocalPerception
from novelty_ros.panel.local.sources import Player, Source
from novelty_ros.panel.rule_file import rule_file_beside
from novelty_ros.panel.station import Playback, StationListener, Taught
from novelty_ros.pipeline.loading import load_engine, with_weights_of
from novelty_ros.pipeline.snapshots import Snapshot
from novelty_ros.replay.config import ReplayConfig
from novelty_ros.replay.session import camera_name

MAX_PARALLEL_LESSONS = 4


class LocalStation:
    """A `Station` that needs no ROS. The networks load in the background, after it is made."""

    def __init__(
        self,
        source: Source,
        config: ReplayConfig,
        store: Path,
        rules: Path | None,
        listener: StationListener,
    ) -> None:
        """Read the files, and start. Raises NoveltyError if one of them cannot be used."""
        self.playback: Playback | None = source if isinstance(source, Player) else None
        self._source, self._config, say = source, config, config.reporter.say
        camera = config.camera_name or camera_name(config.perception.cameras, source.name)
        self._zones = load_zones(config.perception.zones, [camera, *config.perception.cameras])
        self._camera = camera
        with ExitStack() as stack:
            self._learner = LocalLearner(store, config.learner, listener, say)
            stack.callback(self._learner.close)
            self._thread = thread = EventThread()
            stack.callback(thread.close)
            rules = rules or rule_file_beside(store)
            settings = config.monitor.model_copy(update={"cameras": (camera,)})
            monitor = LocalMonitor(thread, rules, settings, config.namespace or "", listener, say)
            stack.callback(thread.post, monitor.close)
            self._monitor = monitor
            self._resources = stack.pop_all()
        self._perception = LocalPerception(thread, camera, source, self._learner, monitor, listener)
        self._lessons = ThreadPoolExecutor(MAX_PARALLEL_LESSONS)
        listener.on_store(store)
        listener.on_rule_file(rules)
        self._loading = Thread(target=self._load, daemon=True)
        self._sending = Thread(target=source.run, args=[self._perception.offer], daemon=True)
        self._loading.start()

    @property
    def is_blocked(self) -> bool:
        """Whether the networks are loading or the source is being read, which nothing can stop."""
        return self._loading.is_alive() or self._sending.is_alive()

    def close(self) -> None:
        """Stop all parts, and close the store."""
        self._source.stop()
        self._lessons.shutdown(cancel_futures=True)
        self._resources.close()

    def teach(self, label: str, target: Target, force: bool) -> Future[Taught]:
        """Give a lesson about a picture, a group or a background scene."""
        return self._lessons.submit(self._teach, label, target, force)

    def snapshot(self, camera: str, stamp: int) -> Future[Snapshot]:
        """Return the picture of a scene of the last few seconds."""
        return self._thread.call(partial(self._perception.snapshots.take, stamp))

    def waiting_groups(self) -> Future[list[int]]:
        """Return the ids of the groups of unknowns that have no name yet."""
        teaching = self._learner.teaching
        return self._learner.thread.call(lambda: [group.id for group in teaching.waiting_groups()])

    def reset_counts(self, rule: str) -> Future[str]:
        """Start the count of one `crossing` rule, or of all, again."""
        return self._thread.call(partial(self._monitor.reset_counts, rule))

    def _teach(self, label: str, target: Target, force: bool) -> Taught:
        teaching, call, start = self._learner.teaching, self._learner.thread.call, time.monotonic()
        answers = []
        for delay_s, query in call(partial(teaching.queries, label, target)).result():
            time.sleep(max(start + delay_s - time.monotonic(), 0))
            answers.append(self._perception.ask(query).result())
        now = time.monotonic_ns()
        result = call(partial(teaching.teach, label, target, now, force=force, answers=answers))
        lesson = (taught := result.result()).lesson
        self._config.reporter.say(taught.message)
        return Taught(taught.message, lesson.id, lesson.added, taught.jpeg)

    def _load(self) -> None:
        """Load the networks, and start the source on a thread of its own.

        This thread then ends, and its OpenMP pool with it, which would slow the worker's down.
        """
        perception, learner, settings = self._perception, self._learner, self._config.perception
        try:
            engine, store = load_engine(settings), learner.teaching.learner.store
            if space := learner.thread.call(store.space).result():
                engine = with_weights_of(space, engine, settings)
            learner.thread.call(partial(store.check_space, engine.backbone.space)).result()
        except Exception as error:  # Whatever it is, the page must say why nothing is coming.
            perception.failure = str(error) if isinstance(error, NoveltyError) else repr(error)
            self._config.reporter.say(f"error: {perception.failure}")
            return
        gc.freeze()  # Otherwise each full collection visits all of torch, and stalls the scenes.
        self._thread.post(perception.start, engine, settings, self._zones[self._camera])
        set_model = partial(self._thread.post, perception.set_model)
        learner.connect(set_model, perception.ask if engine.lessons else None).result()
        self._sending.start()
