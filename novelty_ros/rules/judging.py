"""Turn a rule's finding on one scene into a verdict."""

from typing import NamedTuple

from novelty_ros.rules.kind import Finding
from novelty_ros.rules.rule import Rule
from novelty_ros.rules.survey import CannotJudgeError, DoesNotApplyError, SceneContext
from novelty_ros.types.verdict import RuleState, Verdict


class Look(NamedTuple):
    """What one scene says about one rule."""

    verdict: Verdict
    conclusive: bool
    """Whether the scene tells if the rule is broken. It is not broken while its `when` is false."""


def judge(rule: Rule, context: SceneContext) -> Look:
    """Judge this scene alone, without debouncing and ignoring the rule's `for`.

    The rule is `ok` only if the objects satisfy it as they are shown. Otherwise it is `violated`
    if that is certain, and `no_data` if an object may have been misread.
    """
    camera = context.scene.camera
    try:
        finding = rule.check(context)
    except Exception as error:  # A fault in one kind must not stop the other rules.
        why = str(error) if isinstance(error, CannotJudgeError) else f"its kind failed: {error!r}"
        return Look(no_data(rule, camera, why), isinstance(error, DoesNotApplyError))
    score, why = min(max(float(finding.score), 0.0), 1.0), finding.why
    if finding.doubt:
        state, why = RuleState.NO_DATA, f"{why}; but {finding.doubt}"
    elif finding.holds:
        state = RuleState.OK
    elif score >= context.tuning.certain_score:
        state = RuleState.VIOLATED
    else:
        state, why = RuleState.NO_DATA, f"{why}; but {_most_doubtful(finding, context)} is doubtful"
    verdict = Verdict(
        rule.name,
        camera,
        state,
        why,
        None if finding.doubt else score,
        finding.objects,
        rule.shapes,
        None if finding.value is None else float(finding.value),
        rule.lines,
    )
    return Look(verdict, state is not RuleState.NO_DATA)


def no_data(rule: Rule, camera: str, why: str) -> Verdict:
    """Return the verdict of a rule that cannot be judged."""
    return Verdict(rule.name, camera, RuleState.NO_DATA, why, zones=rule.shapes, lines=rule.lines)


def _most_doubtful(finding: Finding, context: SceneContext) -> str:
    concerned = set(finding.objects)
    objects = finding.deciding or [b for b in context.with_background if b.id in concerned]
    return min(objects, key=lambda belief: belief.confidence).name if objects else "that"
