"""Turn a rule's findings into verdicts, and debounce them from scene to scene."""

from typing import NamedTuple

from novelty_ros.rules.kind import Finding
from novelty_ros.rules.rule import Rule
from novelty_ros.rules.survey import CannotJudgeError, DoesNotApplyError, SceneContext
from novelty_ros.types.time import SECOND
from novelty_ros.types.verdict import RuleState, Verdict

OK, VIOLATED, NO_DATA = RuleState.OK, RuleState.VIOLATED, RuleState.NO_DATA


def judge(rule: Rule, context: SceneContext) -> Verdict:
    """Return the verdict for this scene alone, without debouncing and ignoring the rule's `for`."""
    return _judge(rule, context)[0]


def _judge(rule: Rule, context: SceneContext) -> tuple[Verdict, bool]:
    """Return the verdict, and whether the scene is inconclusive.

    A rule whose `when` does not hold is `no_data` too, but that is conclusive: it is not broken.
    """
    try:
        finding = rule.check(context)
    except Exception as error:  # A fault in one kind must not stop the other rules.
        why = str(error) if isinstance(error, CannotJudgeError) else f"its kind failed: {error!r}"
        verdict = Verdict(rule.name, context.scene.camera, NO_DATA, why)
        return verdict, not isinstance(error, DoesNotApplyError)
    state, why = _apply_threshold(finding)
    score = min(max(float(finding.score), 0.0), 1.0)
    return Verdict(rule.name, context.scene.camera, state, why, score, finding.objects), False


def _apply_threshold(finding: Finding) -> tuple[RuleState, str]:
    """Return the state and the sentence for a finding.

    Small doubts about many objects can add up to a high score. That alone is no violation: the
    most likely labelling must break the rule as well.
    """
    if finding.holds:
        return OK, finding.why
    if finding.score > finding.threshold:
        return VIOLATED, finding.why
    return OK, f"{finding.why}; but that may well be a misreading"


class _PendingChange(NamedTuple):
    """The first scene that showed a violation starting or ending. A second must confirm it."""

    inference_id: int
    """The inference result that the scene was based on, or 0 if that does not matter."""
    time: int
    """When the scene arrived, in nanoseconds."""


class RuleDebouncer:
    """The state of one rule on one camera. It filters out noisy scenes and times `for`."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._state: RuleState | None = None
        self._broken_since: int | None = None
        self._pending: _PendingChange | None = None
        self._last_conclusive_time = 0
        self._broken_before_reset = False

    def reset(self) -> None:
        """Forget the state, after a gap in the scenes or a jump in time."""
        self._broken_before_reset = self._broken_since is not None
        self._state = self._broken_since = self._pending = None

    def update(
        self, context: SceneContext, now: int, *, standalone: bool, timeout_ns: int
    ) -> Verdict:
        """Judge the next scene, and return the debounced verdict.

        A violation starts or ends when two scenes within `timeout_ns` agree. One is enough if it
        is `standalone`, or the first. `now` is in nanoseconds.
        """
        verdict, inconclusive = _judge(self.rule, context)
        broken, standalone = verdict.state is VIOLATED, standalone or self._state is None
        if inconclusive:
            # New objects often make a few scenes inconclusive, so keep the state for a while.
            if standalone or now - self._last_conclusive_time > timeout_ns:
                self._broken_since = self._pending = None
        else:
            if broken != (self._broken_since is not None):
                self._record_change(broken, context, now, standalone, timeout_ns)
            else:
                self._pending = None
            self._last_conclusive_time = now
        state, remark = self._debounced_state(verdict.state, now)
        self._state, self._broken_before_reset = state, False
        if state is verdict.state:
            return verdict
        score = None if state is NO_DATA else verdict.score
        why = f"{verdict.why}; {remark}"
        return Verdict(verdict.rule, verdict.camera, state, why, score, verdict.objects)

    def _record_change(
        self, broken: bool, context: SceneContext, now: int, standalone: bool, timeout_ns: int
    ) -> None:
        """Note a scene that contradicts the state, and change the state if that is confirmed."""
        scene, first = context.scene, self._pending
        inference_id = scene.examination if self.rule.kind.depends_on_inference(scene) else 0
        if first is None or now - first.time > timeout_ns:
            first = self._pending = _PendingChange(inference_id, now)
            confirmed = standalone
        else:
            confirmed = standalone or not inference_id or inference_id != first.inference_id
        if confirmed:
            self._broken_since, self._pending = first.time if broken else None, None

    def _debounced_state(self, observed: RuleState, now: int) -> tuple[RuleState, str]:
        """Return the state to report, and the remark to add if it differs from `observed`."""
        if self._broken_since is None:
            if observed is VIOLATED:
                return self._state or OK, "not confirmed yet"
            return observed, ""
        if self._state is VIOLATED:
            return VIOLATED, "the violation's end is not confirmed yet"
        lasted_ns, allowed_s = now - self._broken_since, self.rule.must_last
        if observed is not VIOLATED or lasted_ns >= round(allowed_s * SECOND):
            return observed, ""
        if self._broken_before_reset:
            # Otherwise a camera that is always slower than the timeout would always be `ok`.
            return NO_DATA, "`for` cannot be timed across a gap in the scenes"
        return OK, f"so far for {lasted_ns / SECOND:.1f} s of the {allowed_s:g} s allowed"
