"""The monitoring service, which gives the node, replay and the Python API verdicts and events."""

from collections.abc import Sequence
from typing import NamedTuple

from novelty_ros.config.settings import MonitorSettings
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import Rule
from novelty_ros.rules.violations import ViolationTracker
from novelty_ros.types.scene import Scene
from novelty_ros.types.verdict import Verdict


class Judgement(NamedTuple):
    """The verdicts at one moment."""

    verdicts: list[Verdict]
    events: list[Verdict]
    """The verdicts with which a violation starts or ends."""


class MonitoringService:
    """Checks scenes against rules, and keeps track of the violations.

    Each `now` is a time in nanoseconds on the caller's clock.
    """

    def __init__(self, rules: Sequence[Rule], settings: MonitorSettings) -> None:
        self.monitor = Monitor(rules, settings.timeout, settings.cameras)
        self._violations = ViolationTracker()
        self._latest: dict[tuple[str, str], Verdict] = {}

    @property
    def latest_verdicts(self) -> list[Verdict]:
        """The latest verdict for each rule and camera."""
        return list(self._latest.values())

    @property
    def violations(self) -> list[Verdict]:
        """The latest verdict of each rule that is violated now."""
        return list(self._violations.open.values())

    @property
    def needs_damage(self) -> bool:
        """Whether a rule selects by `damaged`."""
        return any(rule.needs_damage for rule in self.monitor.rules)

    def judge(self, scene: Scene, now: int) -> Judgement:
        """Check a scene against the rules of its camera."""
        return self._record(self.monitor.check(scene, now))

    def judge_silence(self, now: int) -> Judgement:
        """Give `no_data` for the rules of each camera that has stopped sending scenes."""
        return self._record(self.monitor.tick(now))

    def decline(self, camera: str, why: str) -> Judgement:
        """Give `no_data` for all rules of a camera."""
        return self._record(self.monitor.no_data(camera, why))

    def switch_rules(self, rules: Sequence[Rule]) -> list[Verdict]:
        """Change to other rules. Return the events that end the violations of removed ones."""
        self.monitor.set_rules(rules)
        self._latest.clear()
        return self._violations.end("the rule was removed", rules)

    def stop(self) -> list[Verdict]:
        """Return the events that end every violation."""
        return self._violations.end("the monitor stopped")

    def _record(self, verdicts: list[Verdict]) -> Judgement:
        if verdicts:
            cameras = self.monitor.cameras
            self._latest = {key: v for key, v in self._latest.items() if v.camera in cameras}
            self._latest |= {(verdict.rule, verdict.camera): verdict for verdict in verdicts}
        return Judgement(verdicts, self._violations.events(verdicts))
