"""Check a replay's frames against a scenario's expectations, one frame at a time."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from novelty_ros.config.tuning.replay import ScenarioCheckTuning
from novelty_ros.pipeline.stream import FrameResult
from novelty_ros.replay.scenario.coverage import Coverage
from novelty_ros.replay.scenario.outcome import Outcome
from novelty_ros.replay.scenario.schema import Expectation, Window
from novelty_ros.replay.trace import Trace
from novelty_ros.rules.coverage import why_not_a_class
from novelty_ros.rules.survey import describe_untaught
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Regions, Scene, SceneObject
from novelty_ros.types.verdict import RuleState, Verdict
from novelty_ros.viz.images import to_jpeg

FindMismatch = Callable[[FrameResult], str | None]
"""A function that describes how a frame differs from what is expected, or returns None."""


class _Miss(NamedTuple):
    """A frame that was not as expected, with its overlay."""

    time: float
    mismatch: str
    jpeg: bytes | None


@dataclass
class _Tally:
    """Counts the frames that were checked, and those that were not as expected."""

    tuning: ScenarioCheckTuning
    frames: int = 0
    misses: int = 0
    mismatches: Counter[str] = field(default_factory=Counter)
    first_miss: _Miss | None = None

    def add(self, time: float, result: FrameResult | None, find_mismatch: FindMismatch) -> None:
        self.frames += 1
        if (mismatch := find_mismatch(result) if result else "a broken frame") is None:
            return
        self.misses += 1
        _count_bounded(self.mismatches, mismatch, self.tuning)
        if not self.first_miss:
            self.first_miss = _Miss(time, mismatch, to_jpeg(result.overlay) if result else None)

    def reaches(self, share: float) -> bool:
        """Return whether at least this share of the frames was as expected."""
        return self.frames - self.misses >= share * self.frames - 1e-9

    def __str__(self) -> str:
        held = f"held in {self.frames - self.misses} of {self.frames} frames"
        if not self.first_miss:
            return held
        ((usual, _),) = self.mismatches.most_common(1)
        mostly = f", and mostly {usual}" * (usual != self.first_miss.mismatch)
        return f"{held}; at {self.first_miss.time:.2f} s it saw {self.first_miss.mismatch}{mostly}"

    def outcome(self, name: str, passed: bool, preface: str = "") -> Outcome:
        frame = self.first_miss.jpeg if self.first_miss and not passed else None
        return Outcome(name, passed, f"{preface}{self}", frame)


class Check:
    """The check of an expectation that is the same for each frame in its time window."""

    def __init__(
        self, expected: Expectation, tuning: ScenarioCheckTuning = ScenarioCheckTuning()
    ) -> None:
        self._expected, self._tuning, self._tally = expected, tuning, _Tally(tuning)
        self._inconclusive_reason = ""
        """The reason why the frames prove nothing, even if they are as expected."""
        self._is_conclusive = False
        self._unjudged_causes: Counter[str] = Counter()

    def update(self, time: float, result: FrameResult | None) -> None:
        """Check the frame at `time`, in seconds. `result` is None for a broken frame."""
        if not self._expected.contains(time):
            return
        self._add(time, result)
        if cause := _why_unjudged(self._expected, result):
            _count_bounded(self._unjudged_causes, cause, self._tuning)

    def _add(self, time: float, result: FrameResult | None) -> None:
        self._tally.add(time, result, self._find_mismatch)

    def outcome(self, trace: Trace) -> Outcome:
        """Return the result, given the trace of the whole replay."""
        end = trace.times[-1]
        name = self._expected.name or f"{self._expected.description}, {self._claim_text()}"
        if why := _coverage_problem(self._expected, self._tally.frames, end, self._tuning):
            return Outcome(name, False, why)
        if self._inconclusive_reason and not self._is_conclusive:
            missed = self._tally.outcome(name, False, f"{self._inconclusive_reason}; ")
            return missed if self._tally.misses else Outcome(name, False, self._inconclusive_reason)
        if not (outcome := self._evaluate(name, end)).passed:
            return outcome
        coverage = Coverage(trace, self._expected, self._tuning)
        share, window = coverage.least_judged()
        if share < self._expected.judged - 1e-6:
            return Outcome(name, False, self._describe_unjudged(share, window))
        return Outcome(name, True, f"{outcome.detail}; judged {_percent(share)} of the time")

    def _describe_unjudged(self, share: float, window: Window) -> str:
        when = "" if window is self._expected else f" {window.description}"
        cause = self._unjudged_causes.most_common(1)
        return (
            f"only {_percent(share)} of the time{when} could be judged, and `judged` asks for "
            f"{_percent(self._expected.judged)}: {cause[0][0] if cause else 'frames are missing'}"
        )

    def _evaluate(self, name: str, end: float) -> Outcome:
        return self._tally.outcome(name, self._tally.reaches(self._expected.share))

    def _find_mismatch(self, result: FrameResult) -> str | None:
        expected = self._expected
        if expected.rule:
            verdict = _verdict_of(expected.rule, result)
            if expected.value and verdict.value is None:
                return f"no value ({verdict.why})"
            is_expected = expected.rule_state in (None, verdict.state.value) and (
                not expected.value or expected.value.allows(verdict.value or 0)
            )
            return None if is_expected else _describe_verdict(verdict)
        if result.scene.blind:
            return f"nothing, since {result.scene.blind}"
        # A misspelt name matches no object, so it would pass any `max`.
        self._inconclusive_reason = _why_unmatchable(expected, result.scene)
        self._is_conclusive |= not self._inconclusive_reason
        count = _count_matches(expected, result.scene)
        least, most = expected.count_range
        return None if least <= count <= most else _describe_objects(result.scene)

    def _claim_text(self) -> str:
        expected, (least, most) = self._expected, self._expected.count_range
        share = f" in {100 * expected.share:g}% of frames" * (expected.share < 1)
        if expected.rule:
            claims = [f"is {expected.rule_state}"] if expected.rule_state else []
            claims += [f"has a value of {expected.value.description}"] if expected.value else []
            return f"{expected.rule!r} {' and '.join(claims)}{share}"
        ends = [f"at least {least}"] * bool(least) + [f"at most {most}"] * (most < math.inf)
        count = " and ".join(ends) if least < most else f"exactly {least}" if least else "no"
        words = [
            count,
            expected.state,
            " or ".join(expected.label or expected.detected) or "object",
        ]
        zone = f" in {expected.zone}" if expected.zone else ""
        return f"{' '.join(filter(None, words))}{zone}{share}"


class ViolationsCheck(Check):
    """The check that a rule is violated in each of some intervals, and at no other time."""

    def __init__(
        self, expected: Expectation, tuning: ScenarioCheckTuning = ScenarioCheckTuning()
    ) -> None:
        super().__init__(expected, tuning)
        self._intervals = [
            (window, _Tally(tuning), _Tally(tuning)) for window in expected.violated or ()
        ]
        """Each interval, with a tally for it shrunk by the slack and one for it widened."""
        self._elsewhere = _Tally(tuning)

    def _add(self, time: float, result: FrameResult | None) -> None:
        """Count a frame for the intervals that contain it, or else as being outside them all."""
        self._tally.frames += 1
        slack, in_interval = self._expected.slack, False
        for window, inner, outer in self._intervals:
            if window.contains(time, -slack):
                inner.add(time, result, self._expect_violated)
            if window.contains(time, slack):
                outer.add(time, result, self._expect_violated)
                in_interval = True
        if not (result or in_interval):
            self._inconclusive_reason = (
                self._inconclusive_reason or "where it should hold, every frame is broken"
            )
        elif not in_interval:
            self._elsewhere.add(time, result, self._expect_not_violated)

    def _evaluate(self, name: str, end: float) -> Outcome:
        for window, inner, outer in self._intervals:
            preface = f"{window.description} it should be violated: "
            if why := _coverage_problem(window, outer.frames, end, self._tuning):
                return Outcome(name, False, preface + why)
            if outer.misses == outer.frames or not inner.reaches(self._expected.share):
                return (inner if inner.misses else outer).outcome(name, False, preface)
        if self._elsewhere.misses:
            return self._elsewhere.outcome(name, False, "it should not be violated elsewhere: ")
        return Outcome(name, True, f"held over {self._tally.frames} frames")

    def _expect_violated(self, result: FrameResult) -> str | None:
        verdict = _verdict_of(self._expected.rule, result)
        return None if verdict.state is RuleState.VIOLATED else _describe_verdict(verdict)

    def _expect_not_violated(self, result: FrameResult) -> str | None:
        verdict = _verdict_of(self._expected.rule, result)
        self._inconclusive_reason = f"where it should hold, it could never be judged: {verdict.why}"
        self._is_conclusive |= verdict.state is not RuleState.NO_DATA
        return _describe_verdict(verdict) if verdict.state is RuleState.VIOLATED else None

    def _claim_text(self) -> str:
        intervals = " and ".join(window.description for window, _, _ in self._intervals[:3])
        more = f" and {len(self._intervals) - 3} more times" * (len(self._intervals) > 3)
        claim = f"violated {intervals}{more}, and never else" if intervals else "never violated"
        return f"{self._expected.rule!r} is {claim}"


def create_check(
    expected: Expectation, tuning: ScenarioCheckTuning = ScenarioCheckTuning()
) -> Check:
    """Return a new check for an expectation."""
    kind = Check if expected.violated is None else ViolationsCheck
    return kind(expected, tuning)


def _coverage_problem(window: Window, frames: int, end: float, tuning: ScenarioCheckTuning) -> str:
    """Return why the recording does not cover a time window, or an empty string if it does."""
    if not frames:
        return f"it covers no frame; the recording runs from 0 s to {end:.1f} s"
    if end + tuning.max_overrun_s < window.end < math.inf:
        return f"the recording ends before that does, at {end:.1f} s"
    return ""


def _count_bounded(counts: Counter[str], text: str, tuning: ScenarioCheckTuning) -> None:
    if text in counts or len(counts) < tuning.max_mismatch_kinds:
        counts[text] += 1


def _why_unjudged(expected: Expectation, result: FrameResult | None) -> str | None:
    if result is None:
        return "frames are broken"
    if not expected.rule:
        return result.scene.blind
    verdict = _verdict_of(expected.rule, result)
    return verdict.why if verdict.state is RuleState.NO_DATA else None


def _percent(share: float) -> str:
    """Round down, so that a share which is too low never reads like the one that is asked for."""
    return f"{math.floor(1000 * share + 1e-3) / 10:g}%"


def _verdict_of(rule: str | None, result: FrameResult) -> Verdict:
    absent = Verdict("", result.scene.camera, RuleState.NO_DATA, "the rule is for another camera")
    return next((verdict for verdict in result.verdicts if verdict.rule == rule), absent)


def _describe_verdict(verdict: Verdict) -> str:
    return f"{verdict.state.value} ({verdict.why})"


def _count_matches(expected: Expectation, scene: Scene) -> int:
    """Count the objects that a `count` rule with the same keys would count."""
    objects = scene.objects
    if expected.detected and not (expected.label or expected.state):
        objects += scene.background_objects
    return sum(
        _matches(expected, found) and (not expected.zone or _is_in(expected.zone, found, scene))
        for found in objects
    )


def _is_in(zone: str, found: SceneObject, scene: Scene) -> bool:
    """Return whether an object is in a zone. Zones may overlap, and `found.zone` names only one."""
    if scene.regions is Regions.ZONES:
        return label_key(found.zone or "") == label_key(zone)
    shapes = (shape for name, shape in scene.zones if label_key(name) == label_key(zone))
    return any(shape.contains_centre_of(found.box) for shape in shapes)


def _matches(expected: Expectation, found: SceneObject) -> bool:
    recognition = found.recognition
    pairs = [
        (expected.label, recognition.label),
        ((expected.state,) if expected.state else (), recognition.state.value),
        (expected.detected, found.detected),
    ]
    return all(
        label_key(actual or "") in map(label_key, wanted) for wanted, actual in pairs if wanted
    )


def _why_unmatchable(expected: Expectation, scene: Scene) -> str:
    """Return why the expectation can match no object in this scene, or an empty string."""
    zones = [label_key(name) for name, _ in scene.zones]
    if expected.zone and label_key(expected.zone) not in zones:
        return f"no zone is called {expected.zone}"
    if expected.state in ("known", "unknown") and not (scene.taught or scene.has_background):
        return "nothing has been taught"
    if expected.detected and not scene.regions.has_object_boxes:
        return "`detected` needs a detector, and the boxes here are fixed"
    for name in expected.detected:
        if why := why_not_a_class(name, scene.classes):
            return why
    return describe_untaught(expected.label, scene.taught or ())


def _describe_objects(scene: Scene) -> str:
    def name(found: SceneObject) -> str:
        recognition, candidates = found.recognition, found.recognition.candidates
        nearest = f" (nearest to {candidates[0].label})" if candidates else ""
        return recognition.label or f"{recognition.state.value}{nearest}"

    counts = sorted(Counter(map(name, scene.objects)).items())
    return ", ".join(f"{count} {name}" for name, count in counts) or "no object"
