"""Collect the proposals of every kind for one recording."""

from collections.abc import Sequence
from itertools import count

from novelty_ros.config.tuning.rule_mining import RuleMiningTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.rules.mining.contents import propose_content_rules
from novelty_ros.rules.mining.objects import propose_object_rules
from novelty_ros.rules.mining.proposal import Proposal
from novelty_ros.rules.rule import MAX_RULES
from novelty_ros.rules.survey import SceneContext
from novelty_ros.types.scene import Scene


def propose_rules(
    scenes: Sequence[Scene], tuning: RuleMiningTuning = RuleMiningTuning()
) -> list[Proposal]:
    """Return the rules that hold in one camera's scenes, each with a unique name.

    The scenes must be in order. If there are too few, this raises NoveltyError.
    """
    if len(scenes) < tuning.min_scenes:
        raise NoveltyError(
            f"it takes {tuning.min_scenes} frames to learn rules; there are {len(scenes)}"
        )
    all_contexts = (SceneContext(scene, tuning.rules) for scene in scenes)
    contexts = [context for context in all_contexts if not context.pending]
    proposals = [*propose_content_rules(contexts, tuning), *propose_object_rules(contexts, tuning)]
    by_name: dict[str, Proposal] = {}
    for proposal in proposals[:MAX_RULES]:
        names = (proposal.name + f" ({n})" * (n > 1) for n in count(1))
        name = next(name for name in names if name not in by_name)
        by_name[name] = proposal._replace(name=name)
    return list(by_name.values())
