"""The monitor: judges scenes, and notices when they stop coming.

It reads no clock. Callers pass `now`, and all durations are measured on it, because a camera's own
stamps may be an hour off, or zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from novelty_ros.rules.kind import CannotJudgeError
from novelty_ros.rules.rule import Rule
from novelty_ros.scene import SECOND, RuleState, Scene, Verdict


@dataclass
class _Camera:
    arrival: int
    stamp: int
    broken_since: dict[str, int] = field(default_factory=dict)
    broken_before_gap: set[str] = field(default_factory=set)


class Monitor:
    def __init__(self, rules: Sequence[Rule], timeout: float, cameras: Sequence[str] = ()) -> None:
        """`cameras` are expected. Others are judged too, once a scene of theirs has come."""
        self._expected = cameras
        self.rules = rules
        self._timeout = timeout
        self._cameras: dict[str, _Camera] = {}

    def check(self, scene: Scene, now: int) -> list[Verdict]:
        """One verdict a rule."""
        last = self._cameras.get(scene.camera)
        camera = self._cameras[scene.camera] = _Camera(now, scene.stamp)
        # A gap or a jump in either clock restarts the timers.
        if last and now >= last.arrival:
            step = max(now - last.arrival, abs(scene.stamp - last.stamp))
            if step <= self._timeout * SECOND:
                camera.broken_since = last.broken_since
            else:
                camera.broken_before_gap = set(last.broken_since)
        return [self._verdict(rule, scene, camera) for rule in self.rules]

    def tick(self, now: int) -> list[Verdict]:
        """`no_data` for each rule of each silent camera. Call it a few times a second."""
        verdicts = []
        for name in self._expected or ([] if self._cameras else [""]):
            if name not in self._cameras:
                verdicts += self.no_data(name, "no scene has arrived from perception yet")
        for name, camera in self._cameras.items():
            if abs(now - camera.arrival) > self._timeout * SECOND:
                verdicts += self.no_data(name, f"no scene for over {self._timeout:g} s")
        return verdicts

    def no_data(self, camera: str, why: str) -> list[Verdict]:
        return [Verdict(rule.name, camera, RuleState.NO_DATA, why) for rule in self.rules]

    def _verdict(self, rule: Rule, scene: Scene, camera: _Camera) -> Verdict:
        since = camera.broken_since.pop(rule.name, camera.arrival)
        try:
            finding = rule.check(scene)
        except CannotJudgeError as reason:
            return Verdict(rule.name, scene.camera, RuleState.NO_DATA, str(reason))

        state, why = RuleState.OK, finding.why
        if not finding.holds:
            camera.broken_since[rule.name] = since
            lasted = camera.arrival - since
            if lasted >= round(rule.must_last * SECOND):
                state = RuleState.VIOLATED
            elif rule.name in camera.broken_before_gap:
                # Or else a camera that is always this slow would always be `ok`.
                why += f"; `for` cannot be timed across a gap of over {self._timeout:g} s"
                return Verdict(rule.name, scene.camera, RuleState.NO_DATA, why)
            else:
                why += f"; so far for {lasted / SECOND:.1f} s of the {rule.must_last:g} s allowed"
        ids = tuple(found.id for found in finding.objects)
        return Verdict(rule.name, scene.camera, state, why, float(not finding.holds), ids)
