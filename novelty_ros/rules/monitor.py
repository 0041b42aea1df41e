"""The monitor, which judges scenes and notices when they stop arriving.

It reads no clock. Callers pass `now`, in nanoseconds, and all durations are measured on it,
because a camera's own stamps may be an hour off, or zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from novelty_ros.config.tuning.rules import RulesTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.rules.counts import CameraCounts
from novelty_ros.rules.debouncer import Arrival, RuleDebouncer
from novelty_ros.rules.judging import judge, no_data
from novelty_ros.rules.rule import Rule
from novelty_ros.rules.survey import SceneContext
from novelty_ros.rules.wording import join_truncated
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import MAX_CAMERAS, Scene
from novelty_ros.types.time import SECOND
from novelty_ros.types.verdict import Verdict


@dataclass
class _CameraState:
    """What the monitor remembers about one camera. Times are in nanoseconds."""

    last_arrival: int
    """When its last scene arrived."""
    judged_arrival: int
    """When its last scene that was not blind arrived."""
    judged: Scene
    """That scene."""
    stamp_arrival: int
    """When a scene with that stamp first arrived."""
    counts: CameraCounts
    classes: dict[str, str] = field(default_factory=dict)
    """The classes that its detector has given so far, by their keys."""
    debouncers: dict[str, RuleDebouncer] = field(default_factory=dict)
    """The state of each of its rules, by the rule's name."""


class Monitor:
    """A checker that gives a debounced verdict for each rule, on the scenes of any camera."""

    def __init__(
        self,
        rules: Sequence[Rule],
        timeout: float,
        cameras: Sequence[str] = (),
        tuning: RulesTuning = RulesTuning(),
    ) -> None:
        """Start to monitor `rules`. A camera is silent after `timeout` seconds without a scene.

        The `cameras` are expected, so they are silent until their first scene. Any other camera
        is judged too, once it sends a scene.
        """
        self.rules = rules
        self._expected_cameras, self._timeout_s, self._tuning = cameras, timeout, tuning
        self._timeout_ns = round(timeout * SECOND)
        self._cameras: dict[str, _CameraState] = {}
        self._lost_counts: dict[str, str] = {}
        """The rules whose counts are incomplete from the start, each with the reason."""

    @property
    def cameras(self) -> list[str]:
        """The names of the expected cameras, and then of the others that have sent a scene."""
        return list(dict.fromkeys([*self._expected_cameras, *self._cameras]))

    def set_rules(self, rules: Sequence[Rule]) -> None:
        """Replace the rules. A rule that is unchanged keeps its state."""
        self.rules, by_name = rules, {rule.name: rule for rule in rules}
        for camera in self._cameras.values():
            camera.counts.set_rules(rules)
            camera.debouncers = {
                name: debouncer
                for name, debouncer in camera.debouncers.items()
                if debouncer.rule == by_name.get(name)
            }

    def distrust_counts(self, why: str) -> None:
        """Before the first scene, say why earlier crossings are missing from the counts."""
        self._lost_counts = {rule.name: why for rule in self.rules}

    def reset_counts(self, now: int, rule: str = "", camera: str = "") -> str:
        """Start the counts of one `crossing` rule, or of all, again from zero. Return a sentence.

        An empty `camera` means every camera. Raises NoveltyError if there is nothing to reset.
        """
        if camera and camera not in self._cameras:
            there = join_truncated(list(self._cameras)) or "none"
            raise NoveltyError(f"no scene has come from a camera {camera!r}; there is {there}")
        rules = self._rules_for(camera) if camera else self.rules
        counting = [one.name for one in rules if one.crossings]
        if not counting:
            raise NoveltyError("no rule counts crossings")
        if rule and rule not in counting:
            raise NoveltyError(
                f"no `crossing` rule is called {rule!r}; there is {join_truncated(counting)}"
            )
        names = [rule] if rule else counting
        for state in [self._cameras[camera]] if camera else self._cameras.values():
            state.counts.reset(names, now)
            state.debouncers = {n: d for n, d in state.debouncers.items() if n not in names}
        if not camera:
            self._lost_counts = {n: why for n, why in self._lost_counts.items() if n not in names}
        return f"reset the count of {join_truncated(names)}"

    def check(self, scene: Scene, now: int) -> list[Verdict]:
        """Return a debounced verdict for each rule that applies to the scene's camera.

        Rules that name a missing camera follow, as `no_data`.
        """
        if scene.camera not in self._cameras and len(self._cameras) >= MAX_CAMERAS:
            del self._cameras[min(self._cameras, key=lambda name: self._cameras[name].last_arrival)]
        if scene.camera not in self._cameras:
            counts = CameraCounts(self._timeout_ns, self._lost_counts, self._tuning.crossing)
            self._cameras[scene.camera] = _CameraState(now, now, scene, now, counts)
        camera = self._cameras[scene.camera]
        was_blind, camera.last_arrival = camera.last_arrival != camera.judged_arrival, now
        if was_blind and now - camera.judged_arrival > self._timeout_ns:
            camera.debouncers.clear()
        if scene.blind:
            camera.counts.note_blindness(scene.blind)
        if scene.why_unusable:
            return self.check_stateless(scene)
        arrival = self._record_arrival(camera, scene, now)
        if why := self._why_stale(scene):
            camera.counts.note_blindness(why)
            return self.no_data(scene.camera, why) + self._missing_camera_verdicts()
        context, rules, verdicts = self._context(scene), self._rules_for(scene.camera), []
        if not scene.blind:
            camera.counts.update(rules, context, now)
            context.readings = camera.counts.readings()
        for rule in rules:
            if rule.name not in camera.debouncers:
                debouncer = RuleDebouncer(rule, self._timeout_ns, self._tuning.debounce)
                camera.debouncers[rule.name] = debouncer
            verdicts.append(camera.debouncers[rule.name].update(context, arrival))
        return verdicts + self._missing_camera_verdicts()

    def check_stateless(self, scene: Scene) -> list[Verdict]:
        """Return verdicts for this scene alone, ignoring earlier scenes and each rule's `for`.

        Only a `crossing` rule uses its count so far. This changes no state.
        """
        if why := scene.why_unusable or self._why_stale(scene):
            verdicts = self.no_data(scene.camera, why)
        else:
            context = self._context(scene)
            if not scene.blind and (camera := self._cameras.get(scene.camera)):
                context.readings = camera.counts.readings()
            verdicts = [judge(rule, context).verdict for rule in self._rules_for(scene.camera)]
        return verdicts + self._missing_camera_verdicts()

    def silent_cameras(self, now: int) -> dict[str, str]:
        """Return the names of the cameras that send no scenes, each with a sentence saying so."""
        never_seen = [name for name in self.cameras or [""] if name not in self._cameras]
        return dict.fromkeys(never_seen, "no scene has arrived yet") | {
            name: f"no scene for over {self._timeout_s:g} s"
            for name, camera in self._cameras.items()
            if abs(now - camera.last_arrival) > self._timeout_ns
        }

    def tick(self, now: int) -> list[Verdict]:
        """Return `no_data` for each rule of each silent camera. Call this a few times a second."""
        silent = self.silent_cameras(now)
        verdicts = [verdict for name in silent for verdict in self.no_data(name, silent[name])]
        return verdicts + self._missing_camera_verdicts() if silent else []

    def no_data(self, camera: str, why: str) -> list[Verdict]:
        """Return a `no_data` verdict with the reason `why` for each rule of a camera."""
        return [no_data(rule, camera, why) for rule in self._rules_for(camera)]

    def _record_arrival(self, camera: _CameraState, scene: Scene, now: int) -> Arrival:
        """Note a scene that is not blind, and return how it follows from the previous one."""
        previous = camera.judged
        arrival_gap, stamp_gap = now - camera.judged_arrival, scene.stamp - previous.stamp
        if arrival_gap < 0 or stamp_gap < -self._timeout_ns:  # A bag or a simulation restarted.
            camera.debouncers.clear()
            camera.counts.note_break("the time jumped back")
            arrival_gap = stamp_gap = 0
        elif scene.last_cut != previous.last_cut:
            camera.counts.note_break("a frame was unrelated to the one before")
        elif stamp_gap > self._timeout_ns:
            camera.counts.note_break(f"the stamps skipped {stamp_gap / SECOND:.1f} s")
        if scene.stamp != previous.stamp or now < camera.stamp_arrival:
            camera.stamp_arrival = now
        camera.judged_arrival, camera.judged = now, scene
        for found in () if scene.classes else scene.objects:
            if found.detected and len(camera.classes) < self._tuning.class_names.max_remembered:
                camera.classes[label_key(found.detected)] = found.detected

        gap = arrival_gap if arrival_gap > self._timeout_ns else abs(stamp_gap) or arrival_gap
        return Arrival(
            now,
            pause=gap
            if gap >= min(self._tuning.debounce.standalone_gap_ns, self._timeout_ns)
            else 0,
            is_cut=scene.last_cut != previous.last_cut,
            is_abrupt=scene.last_abrupt_change != previous.last_abrupt_change,
        )

    def _why_stale(self, scene: Scene) -> str:
        """Return why another detector's scene is old news. A stamp of zero is no stamp at all.

        Perception's scenes need no such check, because perception sees whether the picture froze.
        """
        camera = self._cameras.get(scene.camera)
        if not (camera and scene.taught is None and 0 != scene.stamp == camera.judged.stamp):
            return ""
        is_stale = camera.judged_arrival - camera.stamp_arrival > self._timeout_ns
        return f"the detector has repeated one stamp for over {self._timeout_s:g} s" * is_stale

    def _context(self, scene: Scene) -> SceneContext:
        """Return the scene's context. The classes that the rule file lists count as seen."""
        camera = self._cameras.get(scene.camera)
        seen = camera.classes.values() if camera else ()
        listed = self.rules[0].listed_classes if self.rules else ()
        return SceneContext(scene, self._tuning, seen_classes=[*seen, *listed])

    def _rules_for(self, camera: str) -> list[Rule]:
        return [rule for rule in self.rules if rule.camera in (None, camera)]

    def _missing_camera_verdicts(self) -> list[Verdict]:
        """Return `no_data` for rules whose camera does not exist, so that a typo is noticed."""
        cameras = self.cameras
        hint = f"; there is {', '.join(cameras)}" if cameras else ""
        return [
            no_data(rule, rule.camera, f"no such camera has a scene{hint}")
            for rule in self.rules
            if rule.camera and rule.camera not in cameras
        ]
