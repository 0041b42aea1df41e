"""Propose rules from scenes of normal operation, as a file for a person to edit."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import yaml

from novelty_ros.rules.debouncer import judge
from novelty_ros.rules.mining.contents import of_contents
from novelty_ros.rules.mining.objects import of_objects
from novelty_ros.rules.mining.proposal import Proposal
from novelty_ros.rules.rule import MAX_RULES, parse_rules
from novelty_ros.rules.survey import SceneContext
from novelty_ros.types.scene import Scene
from novelty_ros.types.verdict import RuleState

LEAST_SCENES = 10
INTRODUCTION = """\
# Proposed by `novelty rules learn` from {frames} frames. A recording shows what did happen, not
# all that may: keep the rules that you mean, delete the rest, and run `novelty rules check`.
# A rule's support is the frames in which it held, of those in which it could be judged.
rules:"""


def propose(scenes: Sequence[Scene]) -> list[Proposal]:
    """From one camera's scenes, in order. Each has a name of its own."""
    contexts = [context for context in map(SceneContext, scenes) if not context.pending]
    proposals: dict[str, Proposal] = {}
    for proposal in [*of_contents(contexts), *of_objects(contexts)][:MAX_RULES]:
        names = (proposal.name + f" ({n})" * (n > 1) for n in count(1))
        name = next(name for name in names if name not in proposals)
        proposals[name] = proposal._replace(name=name)
    return list(proposals.values())


def written(proposals: Sequence[Proposal], scenes: Sequence[Scene]) -> str:
    """The rule file, with each rule's support in those scenes."""
    rules = parse_rules([proposal.rule for proposal in proposals])
    states = [
        [judge(rule, context).state for rule in rules] for context in map(SceneContext, scenes)
    ]
    lines = [INTRODUCTION.format(frames=len(scenes)) + " []" * (not proposals)]
    for proposal, ours in zip(proposals, zip(*states, strict=True), strict=True):
        held, broken = ours.count(RuleState.OK), ours.count(RuleState.VIOLATED)
        lines.append(f"  # Support: {held} of {held + broken} frames. {proposal.remark}".rstrip())
        lines += [*_rule_lines(proposal), ""]
    return "\n".join(lines).rstrip() + "\n"


def _rule_lines(proposal: Proposal) -> Iterator[str]:
    yield f"  - {_flow({'name': proposal.name})[1:-1]}"
    if proposal.kind == "memory":
        yield from ["    memory:", "      seen:"]
        yield from (f"        - {_flow(counts)}" for counts in proposal.keys["seen"])
    else:
        yield f"    {proposal.kind}: {_flow(proposal.keys)}"
    if proposal.when:
        yield f"    when: {_flow(proposal.when)}"


def _flow(keys: dict[str, Any]) -> str:
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 10**6}
    return str(yaml.safe_dump(keys, default_flow_style=True, **options)).strip()
