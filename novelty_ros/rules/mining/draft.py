"""Format proposals as a rule file."""

from collections.abc import Iterator, Sequence

from novelty_ros.config.documents import inline_yaml
from novelty_ros.config.tuning.rules import RulesTuning
from novelty_ros.rules.judging import judge
from novelty_ros.rules.mining.proposal import Proposal
from novelty_ros.rules.rule import parse_rules
from novelty_ros.rules.survey import SceneContext
from novelty_ros.types.scene import Scene
from novelty_ros.types.verdict import RuleState

HEADER = """\
# Proposed by `novelty rules learn` from {frames} frames. A recording shows what did happen, not
# all that may: keep the rules that you mean, delete the rest, and run `novelty rules check`.
# A rule's support is the frames in which it held, of those in which it could be judged.
rules:"""


def format_rule_file(
    proposals: Sequence[Proposal], scenes: Sequence[Scene], tuning: RulesTuning = RulesTuning()
) -> str:
    """Return the text of a rule file, with a comment on each rule's support in these scenes."""
    rules = parse_rules([proposal.rule for proposal in proposals])
    contexts = (SceneContext(scene, tuning) for scene in scenes)
    by_scene = [[judge(rule, context).verdict.state for rule in rules] for context in contexts]
    lines = [HEADER.format(frames=len(scenes)) + " []" * (not proposals)]
    for proposal, states in zip(proposals, zip(*by_scene, strict=True), strict=True):
        held, broken = states.count(RuleState.OK), states.count(RuleState.VIOLATED)
        lines.append(f"  # Support: {held} of {held + broken} frames. {proposal.remark}".rstrip())
        lines += [*_rule_lines(proposal), ""]
    return "\n".join(lines).rstrip() + "\n"


def _rule_lines(proposal: Proposal) -> Iterator[str]:
    yield f"  - {inline_yaml({'name': proposal.name})[1:-1]}"
    if proposal.kind == "memory":
        yield from ["    memory:", "      seen:"]
        yield from (f"        - {inline_yaml(counts)}" for counts in proposal.keys["seen"])
    else:
        yield f"    {proposal.kind}: {inline_yaml(proposal.keys)}"
    if proposal.when:
        yield f"    when: {inline_yaml(proposal.when)}"
