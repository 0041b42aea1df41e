"""The monitor of `novelty serve`."""

import time
from collections.abc import Callable
from pathlib import Path

from novelty_ros.config.settings import MonitorSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.outputs.monitor_outputs import MonitorOutputs
from novelty_ros.outputs.status import Status
from novelty_ros.panel.local.event_thread import EventThread
from novelty_ros.panel.local.learning import REPORT_EVERY_S, TICK_S
from novelty_ros.panel.station import MONITOR, StationListener
from novelty_ros.pipeline.health import monitor_report
from novelty_ros.pipeline.monitoring import Judgement, MonitoringService
from novelty_ros.rules.file_watcher import RuleFileWatcher
from novelty_ros.rules.violations import describe_event
from novelty_ros.types.scene import Scene


class LocalMonitor:
    """Judges scenes, follows the rule file and publishes to MQTT. Its methods run on `thread`."""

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
        self._outputs = MonitorOutputs(settings, namespace)
        self._broker_problem: str | None = None
        thread.every(TICK_S, self._on_tick)
        thread.every(REPORT_EVERY_S, self._report)

    @property
    def needs_damage(self) -> bool:
        """Whether a rule selects by `damaged`."""
        return self._monitoring.needs_damage

    def close(self) -> None:
        """End the violations at the broker, and leave it."""
        self._outputs.add_events(self._monitoring.stop(), time.time_ns())
        self._outputs.close()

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
        self._outputs.add_events(judgement.events, time.time_ns() if stamp < 0 else stamp)
        self._outputs.update(Status.of(self._monitoring, time.monotonic_ns()), self._bad_file)

    def _report(self) -> None:
        if (problem := self._outputs.broker_problem) != self._broker_problem:
            self._say(problem or "connected to the MQTT broker")
        self._broker_problem = problem
        report = monitor_report(self._monitoring, time.monotonic_ns(), [self._bad_file])
        self._listener.on_report(MONITOR, self._outputs.add_to(report))
