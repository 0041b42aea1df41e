"""One rule's state on one camera, from scene to scene."""

from typing import NamedTuple

from novelty_ros.rules.kind import Finding
from novelty_ros.rules.rule import Rule
from novelty_ros.rules.survey import CannotJudgeError, DoesNotApplyError, SceneContext
from novelty_ros.types.time import SECOND
from novelty_ros.types.verdict import RuleState, Verdict

OK, VIOLATED, NO_DATA = RuleState.OK, RuleState.VIOLATED, RuleState.NO_DATA


def judge(rule: Rule, context: SceneContext) -> Verdict:
    """By this scene alone, and as if the rule had no `for`."""
    return _judge(rule, context)[0]


def _judge(rule: Rule, context: SceneContext) -> tuple[Verdict, bool]:
    """Also whether the scene leaves it open if the rule is broken."""
    try:
        finding = rule.check(context)
    except Exception as error:  # A fault in one kind must not silence the other rules.
        why = str(error) if isinstance(error, CannotJudgeError) else f"its kind failed: {error!r}"
        verdict = Verdict(rule.name, context.scene.camera, NO_DATA, why)
        return verdict, not isinstance(error, DoesNotApplyError)
    state, why = _weighed(finding)
    score = min(max(float(finding.score), 0.0), 1.0)
    return Verdict(rule.name, context.scene.camera, state, why, score, finding.objects), False


def _weighed(finding: Finding) -> tuple[RuleState, str]:
    """Small doubts about many objects add up, but alone they do not break a rule."""
    if finding.holds:
        return OK, finding.why
    if finding.score > finding.threshold:
        return VIOLATED, finding.why
    return OK, f"{finding.why}; but that may well be a misreading"


class _Dissent(NamedTuple):
    """The first scene to say that a rule has broken, or is no longer broken."""

    examination: int
    time: int


class RuleDebouncer:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._state: RuleState | None = None
        self._broken_since: int | None = None
        self._dissent: _Dissent | None = None
        self._last_told = 0
        self._interrupted = False

    def restart(self) -> None:
        """After a gap or a jump in time."""
        self._interrupted = self._broken_since is not None
        self._state = self._broken_since = self._dissent = None

    def follow(self, context: SceneContext, now: int, *, alone: bool, patience: int) -> Verdict:
        """A change takes two scenes within `patience`, unless this one stands `alone`."""
        verdict, left_open = _judge(self.rule, context)
        broken, alone = verdict.state is VIOLATED, alone or self._state is None
        if left_open:  # Objects come and go too often for that to count either way, at first.
            if alone or now - self._last_told > patience:
                self._broken_since = self._dissent = None
        elif broken != (self._broken_since is not None):
            self._differ(verdict.state, context, now, alone, patience)
        else:
            self._dissent = None
        self._last_told = self._last_told if left_open else now
        state, remark = self._steadied(verdict.state, now)
        self._state, self._interrupted = state, False
        if state is verdict.state:
            return verdict
        score = None if state is NO_DATA else verdict.score
        why = f"{verdict.why}; {remark}"
        return Verdict(verdict.rule, verdict.camera, state, why, score, verdict.objects)

    def _differ(
        self, seen: RuleState, context: SceneContext, now: int, alone: bool, patience: int
    ) -> None:
        scene, first = context.scene, self._dissent
        examination = scene.examination if self.rule.kind.rests_on_examination(scene) else 0
        if first is None or now - first.time > patience:
            first = self._dissent = _Dissent(examination, now)
            confirmed = alone
        else:
            confirmed = alone or not examination or examination != first.examination
        if confirmed:
            self._broken_since, self._dissent = first.time if seen is VIOLATED else None, None

    def _steadied(self, seen: RuleState, now: int) -> tuple[RuleState, str]:
        if self._broken_since is None:
            return (self._state or OK, "not confirmed yet") if seen is VIOLATED else (seen, "")
        if self._state is VIOLATED:
            return VIOLATED, "the violation's end is not confirmed yet"
        lasted, allowed = now - self._broken_since, self.rule.must_last
        if seen is not VIOLATED or lasted >= round(allowed * SECOND):
            return seen, ""
        if self._interrupted:  # Or else a camera that is always this slow would always be `ok`.
            return NO_DATA, "`for` cannot be timed across a gap in the scenes"
        return OK, f"so far for {lasted / SECOND:.1f} s of the {allowed:g} s allowed"
