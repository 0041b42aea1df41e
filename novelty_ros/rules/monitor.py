"""The monitor: judges scenes, and notices when they stop coming.

It reads no clock. Callers pass `now`, and all durations are measured on it, because a camera's own
stamps may be an hour off, or zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from novelty_ros.rules.debouncer import RuleDebouncer, judge
from novelty_ros.rules.rule import Rule
from novelty_ros.rules.survey import SceneContext
from novelty_ros.types.scene import MAX_CAMERAS, Scene
from novelty_ros.types.time import SECOND
from novelty_ros.types.verdict import RuleState, Verdict

ALONE_AFTER = 3 * SECOND // 4
"""A scene that comes this long after the last is a still of its own, as from a triggered camera."""


@dataclass
class _Camera:
    arrival: int
    judged: int
    """The arrival of its last scene that was not blind."""
    stamp: int
    courses: dict[str, RuleDebouncer] = field(default_factory=dict)


class Monitor:
    def __init__(self, rules: Sequence[Rule], timeout: float, cameras: Sequence[str] = ()) -> None:
        """`cameras` are expected. Others are judged too, once a scene of theirs has come."""
        self.rules = rules
        self._expected, self._timeout = cameras, timeout
        self._cameras: dict[str, _Camera] = {}

    @property
    def cameras(self) -> list[str]:
        return list(dict.fromkeys([*self._expected, *self._cameras]))

    def switch(self, rules: Sequence[Rule]) -> None:
        """A rule that is as it was keeps its state."""
        self.rules, by_name = rules, {rule.name: rule for rule in rules}
        for camera in self._cameras.values():
            camera.courses = {n: c for n, c in camera.courses.items() if c.rule == by_name.get(n)}

    def check(self, scene: Scene, now: int) -> list[Verdict]:
        """One verdict for each of its camera's rules."""
        if scene.camera not in self._cameras and len(self._cameras) >= MAX_CAMERAS:
            del self._cameras[min(self._cameras, key=lambda name: self._cameras[name].arrival)]
        camera = self._cameras.setdefault(scene.camera, _Camera(now, now, scene.stamp))
        camera.arrival = now
        if scene.blind:
            return self.check_alone(scene)
        patience, stamped = round(self._timeout * SECOND), abs(scene.stamp - camera.stamp)
        if not 0 <= now - camera.judged <= patience or stamped > patience:
            for course in camera.courses.values():
                course.restart()
        alone = (stamped or now - camera.judged) >= ALONE_AFTER
        camera.judged, camera.stamp = now, scene.stamp

        context, verdicts = SceneContext(scene), []
        for rule in self._rules_of(scene.camera):
            if rule.name not in camera.courses:
                camera.courses[rule.name] = RuleDebouncer(rule)
            course = camera.courses[rule.name]
            verdicts.append(course.follow(context, now, alone=alone, patience=patience))
        return verdicts + self._for_no_camera()

    def check_alone(self, scene: Scene) -> list[Verdict]:
        """Whatever came before it, and as if no rule had a `for`. This changes no state."""
        if scene.blind:
            return self.no_data(scene.camera, scene.blind) + self._for_no_camera()
        context = SceneContext(scene)
        return [
            judge(rule, context) for rule in self._rules_of(scene.camera)
        ] + self._for_no_camera()

    def silent(self, now: int) -> dict[str, str]:
        """The cameras that send nothing, with the sentence that says so."""
        unheard = [name for name in self.cameras or [""] if name not in self._cameras]
        return dict.fromkeys(unheard, "no scene has arrived yet") | {
            name: f"no scene for over {self._timeout:g} s"
            for name, camera in self._cameras.items()
            if abs(now - camera.arrival) > self._timeout * SECOND
        }

    def tick(self, now: int) -> list[Verdict]:
        """`no_data` for each rule of each silent camera. Call it a few times a second."""
        silent = self.silent(now)
        verdicts = [verdict for name in silent for verdict in self.no_data(name, silent[name])]
        return verdicts + self._for_no_camera() if silent else []

    def no_data(self, camera: str, why: str) -> list[Verdict]:
        return [Verdict(r.name, camera, RuleState.NO_DATA, why) for r in self._rules_of(camera)]

    def _rules_of(self, camera: str) -> list[Rule]:
        return [rule for rule in self.rules if rule.camera in (None, camera)]

    def _for_no_camera(self) -> list[Verdict]:
        """A rule whose camera is misspelt must not simply go unheard."""
        cameras = self.cameras
        others = f"; there is {', '.join(cameras)}" if cameras else ""
        return [
            Verdict(
                rule.name, rule.camera, RuleState.NO_DATA, f"no such camera has a scene{others}"
            )
            for rule in self.rules
            if rule.camera and rule.camera not in cameras
        ]
