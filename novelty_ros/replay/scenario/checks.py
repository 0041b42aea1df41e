"""Hold a replay's frames to what a scenario expects, as they go by."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from novelty_ros.pipeline.stream import FrameResult
from novelty_ros.replay.scenario.outcome import Outcome
from novelty_ros.replay.scenario.schema import Expectation, Window
from novelty_ros.rules.survey import describe_untaught
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Scene, SceneObject
from novelty_ros.types.verdict import RuleState, Verdict
from novelty_ros.viz.images import to_jpeg

OVERRUN = 1.0
"""Seconds by which an expectation may outlast the recording. More means that it was cut off."""
KINDS_OF_MISS = 100

Look = Callable[[FrameResult], str | None]
"""What a frame shows instead, or None if it is as expected."""


@dataclass
class _Tally:
    frames: int = 0
    misses: int = 0
    instead: Counter[str] = field(default_factory=Counter)
    first: tuple[float, str, bytes | None] | None = None

    def add(self, time: float, played: FrameResult | None, look: Look) -> None:
        self.frames += 1
        if (seen := look(played) if played else "a broken frame") is None:
            return
        self.misses += 1
        if seen in self.instead or len(self.instead) < KINDS_OF_MISS:
            self.instead[seen] += 1
        self.first = self.first or (time, seen, to_jpeg(played.overlay) if played else None)

    def reaches(self, share: float) -> bool:
        return self.frames - self.misses >= share * self.frames - 1e-9

    def __str__(self) -> str:
        held = f"held in {self.frames - self.misses} of {self.frames} frames"
        if not self.first:
            return held
        (time, first, _), ((usual, _),) = self.first, self.instead.most_common(1)
        mostly = f", and mostly {usual}" * (usual != first)
        return f"{held}; at {time:.2f} s it saw {first}{mostly}"

    def outcome(self, name: str, passed: bool, preface: str = "") -> Outcome:
        frame = self.first[2] if self.first and not passed else None
        return Outcome(name, passed, f"{preface}{self}", frame)


class Check:
    """Of an expectation that is the same for each frame in its window."""

    def __init__(self, expected: Expectation) -> None:
        self._expected, self._tally = expected, _Tally()
        self._unjudged = ""
        """Why the frames prove nothing, even if they are as expected."""
        self._has_judged = False

    def see(self, time: float, played: FrameResult | None) -> None:
        """None is for a broken frame."""
        if self._expected.holds(time):
            self._tally.add(time, played, self._look)

    def outcome(self, end: float) -> Outcome:
        name = self._expected.name or f"{self._expected.when}, {self._claim()}"
        if why := _uncovered(self._expected, self._tally.frames, end):
            return Outcome(name, False, why)
        if self._unjudged and not self._has_judged:
            missed = self._tally.outcome(name, False, f"{self._unjudged}; ")
            return missed if self._tally.misses else Outcome(name, False, self._unjudged)
        return self._verdict(name, end)

    def _verdict(self, name: str, _: float) -> Outcome:
        return self._tally.outcome(name, self._tally.reaches(self._expected.share))

    def _look(self, played: FrameResult) -> str | None:
        expected = self._expected
        if expected.rule:
            verdict = _verdict_of(expected.rule, played)
            return None if verdict.state.value == expected.rule_state else _told(verdict)
        if played.scene.blind:
            return f"nothing, since {played.scene.blind}"
        # A misspelt name would pass any `max`.
        self._unjudged = _unknown_name(expected, played.scene)
        self._has_judged |= not self._unjudged
        count = sum(_matches(expected, found) for found in played.scene.objects)
        return None if expected.span[0] <= count <= expected.span[1] else _listed(played.scene)

    def _claim(self) -> str:
        expected, (least, most) = self._expected, self._expected.span
        share = f" in {100 * expected.share:g}% of frames" * (expected.share < 1)
        if expected.rule:
            return f"{expected.rule!r} is {expected.rule_state}{share}"
        ends = [f"at least {least}"] * bool(least) + [f"at most {most}"] * (most < math.inf)
        count = " and ".join(ends) if least < most else f"exactly {least}" if least else "no"
        words = [count, expected.state, expected.label or expected.detected or "object"]
        zone = f" in {expected.zone}" if expected.zone else ""
        return f"{' '.join(filter(None, words))}{zone}{share}"


class ViolationsCheck(Check):
    """That a rule is violated in each of some stretches, and never else."""

    def __init__(self, expected: Expectation) -> None:
        super().__init__(expected)
        self._stretches = [(window, _Tally(), _Tally()) for window in expected.violated or ()]
        """Each with its frames less the slack at either end, and with the slack."""
        self._elsewhere = _Tally()

    def see(self, time: float, played: FrameResult | None) -> None:
        if not self._expected.holds(time):
            return
        self._tally.frames += 1
        slack, excused = self._expected.slack, False
        for window, inner, outer in self._stretches:
            if window.holds(time, -slack):
                inner.add(time, played, self._unless_violated)
            if window.holds(time, slack):
                outer.add(time, played, self._unless_violated)
                excused = True
        if not (played or excused):
            self._unjudged = self._unjudged or "where it should hold, every frame is broken"
        elif not excused:
            self._elsewhere.add(time, played, self._if_violated)

    def _verdict(self, name: str, end: float) -> Outcome:
        for window, inner, outer in self._stretches:
            preface = f"{window.when} it should be violated: "
            if why := _uncovered(window, outer.frames, end):
                return Outcome(name, False, preface + why)
            if outer.misses == outer.frames or not inner.reaches(self._expected.share):
                return (inner if inner.misses else outer).outcome(name, False, preface)
        if self._elsewhere.misses:
            return self._elsewhere.outcome(name, False, "it should not be violated elsewhere: ")
        return Outcome(name, True, f"held over {self._tally.frames} frames")

    def _unless_violated(self, played: FrameResult) -> str | None:
        verdict = _verdict_of(self._expected.rule, played)
        return None if verdict.state is RuleState.VIOLATED else _told(verdict)

    def _if_violated(self, played: FrameResult) -> str | None:
        verdict = _verdict_of(self._expected.rule, played)
        self._unjudged = f"where it should hold, it could never be judged: {verdict.why}"
        self._has_judged |= verdict.state is not RuleState.NO_DATA
        return _told(verdict) if verdict.state is RuleState.VIOLATED else None

    def _claim(self) -> str:
        stretches = " and ".join(window.when for window, _, _ in self._stretches[:3])
        more = f" and {len(self._stretches) - 3} more times" * (len(self._stretches) > 3)
        claim = f"violated {stretches}{more}, and never else" if stretches else "never violated"
        return f"{self._expected.rule!r} is {claim}"


def check_of(expected: Expectation) -> Check:
    return Check(expected) if expected.violated is None else ViolationsCheck(expected)


def _uncovered(window: Window, frames: int, end: float) -> str:
    if not frames:
        return f"it covers no frame; the recording runs from 0 s to {end:.1f} s"
    if end + OVERRUN < window.end < math.inf:
        return f"the recording ends before that does, at {end:.1f} s"
    return ""


def _verdict_of(rule: str | None, played: FrameResult) -> Verdict:
    absent = Verdict("", played.scene.camera, RuleState.NO_DATA, "the rule is for another camera")
    return next((verdict for verdict in played.verdicts if verdict.rule == rule), absent)


def _told(verdict: Verdict) -> str:
    return f"{verdict.state.value} ({verdict.why})"


def _matches(expected: Expectation, found: SceneObject) -> bool:
    seen = found.recognition
    pairs = [
        (expected.label, seen.label),
        (expected.state, seen.state.value),
        (expected.detected, found.detected),
        (expected.zone, found.zone),
    ]
    return all(label_key(wanted) == label_key(had or "") for wanted, had in pairs if wanted)


def _unknown_name(expected: Expectation, scene: Scene) -> str:
    zones = [label_key(name) for name, _ in scene.zones]
    if expected.zone and label_key(expected.zone) not in zones:
        return f"no zone is called {expected.zone}"
    if expected.state in ("known", "unknown") and not scene.taught:
        return "nothing has been taught"
    if expected.detected and not scene.regions.move:
        return "`detected` needs a detector, and the boxes here are fixed"
    return describe_untaught((expected.label,), scene.taught or ()) if expected.label else ""


def _listed(scene: Scene) -> str:
    def name(found: SceneObject) -> str:
        seen = found.recognition
        nearest = f" (nearest to {seen.candidates[0].label})" if seen.candidates else ""
        return seen.label or f"{seen.state.value}{nearest}"

    counts = sorted(Counter(map(name, scene.objects)).items())
    return ", ".join(f"{count} {name}" for name, count in counts) or "no object"
