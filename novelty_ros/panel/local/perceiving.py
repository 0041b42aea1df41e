"""Perception and the monitor of `novelty serve`, which share a thread."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from novelty_ros.config.settings import MonitorSettings, PerceptionSettings
from novelty_ros.detection.zones import Zone
from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.learning.model import Model
from novelty_ros.outputs.heartbeat import Heartbeat
from novelty_ros.outputs.mqtt import MqttOutput
from novelty_ros.outputs.status import Status
from novelty_ros.panel.local.event_thread import EventThread
from novelty_ros.panel.local.learning import REPORT_EVERY_S, TICK_S, LocalLearner
from novelty_ros.panel.local.sources import Source
from novelty_ros.panel.station import MONITOR, PERCEPTION, StationListener
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.damage_watch import Demand
from novelty_ros.pipeline.health import CameraHealth, Report, monitor_report
from novelty_ros.pipeline.live_camera import LiveScene
from novelty_ros.pipeline.monitoring import Judgement, MonitoringService
from novelty_ros.pipeline.queries import Answer, Query
from novelty_ros.pipeline.snapshots import Snapshots
from novelty_ros.pipeline.threaded import ThreadedRunner
from novelty_ros.rules.file_watcher import RuleFileWatcher
from novelty_ros.rules.violations import describe_event
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import Sighting
from novelty_ros.types.scene import Scene
from novelty_ros.types.verdict import Verdict

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine

DISPATCH_EVERY_S = 0.1


class LocalMonitor:
    """What the monitor node is to ROS. Its methods run on `thread`."""

    def __init__(
        self,
        thread: EventThread,
        rules: Path,
        settings: MonitorSettings,
        namespace: str,
        listener: StationListener,
        say: Callable[[str], None],
    ) -> None:
        """Raises NoveltyError if the rule file or a setting for MQTT is invalid."""
        self._file, self._listener, self._say = RuleFileWatcher(rules), listener, say
        self._monitoring = MonitoringService(self._file.load(), settings)
        self._bad_file: str | None = None
        self._mqtt = MqttOutput(settings, namespace) if settings.mqtt_broker else None
        self._heartbeat = Heartbeat([self._mqtt.publish] if self._mqtt else [])
        self._broker_problem: str | None = None
        thread.every(TICK_S, self._on_tick)
        thread.every(REPORT_EVERY_S, self._report)

    @property
    def needs_damage(self) -> bool:
        """Whether a rule selects by `damaged`."""
        return self._monitoring.needs_damage

    def close(self) -> None:
        """End the violations at the broker, and leave it."""
        self._queue_for_broker(self._monitoring.stop())
        self._heartbeat.close()
        if self._mqtt:
            self._mqtt.close()

    def judge(self, scene: Scene) -> None:
        """Check a scene."""
        self._publish(self._monitoring.judge(scene, time.monotonic_ns()), scene.stamp)

    def reset_counts(self, rule: str) -> str:
        """Start the count of one `crossing` rule, or of all, again. Return a sentence."""
        self._say(reply := self._monitoring.monitor.reset_counts(time.monotonic_ns(), rule))
        return reply

    def _on_tick(self) -> None:
        if self._file.has_changed():
            try:
                ended, self._bad_file = self._monitoring.switch_rules(self._file.load()), None
                self._publish(Judgement([], ended))
            except NoveltyError as error:
                self._bad_file = f"the earlier rules stay in force: {error}"
                self._say(self._bad_file)
        self._publish(self._monitoring.judge_silence(time.monotonic_ns()))

    def _publish(self, judgement: Judgement, stamp: int = -1) -> None:
        self._listener.on_verdicts(judgement.verdicts, stamp)
        for event in judgement.events:
            self._say(describe_event(event))
        self._queue_for_broker(judgement.events, stamp)
        status = Status.of(self._monitoring, time.monotonic_ns())
        self._heartbeat.update(status.distrusted(self._bad_file) if self._bad_file else status)

    def _queue_for_broker(self, events: list[Verdict], stamp: int = -1) -> None:
        if self._mqtt:
            self._mqtt.add_events(events, time.time_ns() if stamp < 0 else stamp)

    def _report(self) -> None:
        report = monitor_report(self._monitoring, time.monotonic_ns(), [self._bad_file])
        if self._mqtt:
            if (problem := self._mqtt.problem) != self._broker_problem:
                self._say(problem or "connected to the MQTT broker")
            self._broker_problem, report = problem, self._mqtt.add_to(report)
        self._listener.on_report(MONITOR, report)


class LocalPerception:
    """What the perception node is to ROS: the `CameraListener` of one source's camera."""

    def __init__(
        self,
        thread: EventThread,
        camera: str,
        source: Source,
        learner: LocalLearner,
        monitor: LocalMonitor,
        listener: StationListener,
    ) -> None:
        self.snapshots = Snapshots()
        self.failure: str | None = None
        """Why the networks could not be loaded."""
        self._thread, self._camera, self._source = thread, camera, source
        self._learner, self._monitor, self._listener = learner, monitor, listener
        self._health = CameraHealth(time.monotonic)
        self._runner: ThreadedRunner | None = None
        self._newest: deque[RecordedFrame] = deque(maxlen=1)
        self._model: Model | None = None
        thread.every(REPORT_EVERY_S, self._report)

    def start(
        self, engine: "InferenceEngine", settings: PerceptionSettings, zones: Sequence[Zone]
    ) -> None:
        """Build the pipeline, once the networks have loaded."""
        self._space = engine.backbone.space
        self._runner = ThreadedRunner(engine, self._thread.worker(), time.monotonic)
        pipeline = CameraPipeline(self._camera, settings, self._space, count(1), zones)
        self._runner.add_camera(pipeline, self)
        self._runner.set_damage_demand(self._camera, self._damage_demand)
        self._thread.every(DISPATCH_EVERY_S, self._on_tick)

    def set_model(self, model: Model | None) -> None:
        """Use the learner's model from now on, unless it was made with another backbone."""
        self._model = model
        if self._runner:
            self._runner.set_model(model if model and model.space == self._space else None)

    def offer(self, frame: RecordedFrame) -> None:
        """Take a frame, from any thread. It replaces an earlier one that is still waiting."""
        self._newest.append(frame)
        self._thread.post(self._take_frame)

    def ask(self, query: Query) -> Future[Answer]:
        """Answer a query, from any thread."""
        answer: Future[Answer] = Future()

        def deliver(done: Future[Answer]) -> None:
            if error := done.exception():
                answer.set_exception(error)
            else:
                answer.set_result(done.result())

        if not self._runner:
            raise NoveltyError(self.failure or "the networks are still loading; try again")
        self._thread.post(self._runner.add_query, query, self._camera, deliver)
        return answer

    def on_frame(self, camera: str, run: str, number: int) -> None:
        """Count a frame."""
        self._health.count_frame()

    def on_scene(self, output: LiveScene) -> None:
        """Pass a scene to the panel and to the monitor."""
        self.snapshots.add(output)
        self._listener.on_scene(output.scene)
        self._monitor.judge(output.scene)
        self._health.count_scene(output)
        self._source.on_result(output)

    def on_sighting(self, sighting: Sighting) -> None:
        """Pass a frame's views to the learner."""
        self._health.count_examination()
        self._learner.thread.post(self._learner.observe, sighting)

    def on_broken_frame(self, error: BrokenFrameError, *, announced: bool) -> None:
        """Count a skipped frame."""
        self._health.count_broken_frame(error, announced=announced)
        self._source.on_result(None)

    def _damage_demand(self) -> Demand:
        if self._monitor.needs_damage:
            return Demand.RULE
        return Demand.VIEWER if self.snapshots.has_viewer else Demand.NOBODY

    def _take_frame(self) -> None:
        if self._runner and self._newest:
            self._runner.add_frame(self._camera, self._newest.pop())

    def _on_tick(self) -> None:
        assert self._runner
        self._runner.dispatch()
        is_usable = self._model and self._model.space == self._space
        if self._model and is_usable and self._learner.teaching.learner.settings.self_training:
            self._runner.sample_candidate(self._model, self._offer_candidate)

    def _offer_candidate(self, candidate: Sighting, committee: Floats) -> None:
        (view,) = candidate.views.values()
        self._learner.thread.post(self._learner.teaching.add_candidate, view, committee)

    def _report(self) -> None:
        if not self._runner:
            report = Report.of(self.failure, "loading the networks", {})
        else:
            foreign = self._model and self._model.space != self._space
            untaught = None if self._model else "nothing has been taught yet"
            problems = filter(None, [self._source.problem, self._health.take_problem(), untaught])
            report = Report.of(
                "the store was moved to another backbone; start again with it" if foreign else None,
                "; ".join(problems),
                self._health.take_figures(),
            )
        self._listener.on_report(PERCEPTION, report)
