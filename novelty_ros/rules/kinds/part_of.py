"""The `part_of` kind of rule."""

from math import prod

import numpy as np

from novelty_ros.geometry.overlap import pairwise_overlap
from novelty_ros.rules.belief import Belief
from novelty_ros.rules.kind import Finding, Kind, ids
from novelty_ros.rules.selector import Selector
from novelty_ros.rules.survey import CannotJudgeError, SceneContext, not_examined
from novelty_ros.rules.wording import join_truncated, names


class PartOf(Kind):
    """A rule that each `part` lies within some `whole`: every face is within a person."""

    part: Selector
    whole: Selector
    required: bool = False
    """Whether the rule is also broken if no part is in view."""

    def check(self, context: SceneContext) -> Finding:
        """Judge whether each part has a whole. A whole may lie outside the rule's zone."""
        if not context.scene.regions.has_object_boxes:
            raise CannotJudgeError("`part_of` needs objects' own boxes; use `regions: objects`")
        parts, wholes = self.part.pick(context), self.whole.pick(context.whole_scene)
        containers, p_whole = context.whole_scene.cached(PartOf, find_containers), wholes.chances
        p_outside = {
            part: prod([1 - p * p_whole[o] for o, p in containers[part].items() if o in p_whole])
            for part in parts.chances
        }
        score = 1 - prod([1 - parts.chances[part] * p for part, p in p_outside.items()])
        if self.required:
            score += parts.count_distribution[0]
            if parts.pending and not parts.likely:
                raise not_examined(parts.pending)
            if not parts.likely:
                why = f"missing: no {self.part.subject} in view"
                return Finding(False, score, why, (), list(parts.chances))

        def container_of(part: Belief, candidates: list[Belief]) -> Belief | None:
            matches = (o for o, p in containers[part].items() if p > 0.5 and o in candidates)
            return next(matches, None)

        assigned = {
            part: container_of(part, wholes.likely) for part in parts.likely + parts.pending
        }
        unassigned = [part for part, whole in assigned.items() if whole is None]
        # A part without a whole is no violation yet if it, or an object around it, is pending.
        waiting_for = {
            part: part if part in parts.pending else container_of(part, wholes.pending)
            for part in unassigned
        }
        if outside := [part for part, pending in waiting_for.items() if pending is None]:
            why = f"within no {self.whole.subject}: {names(outside)}"
            around = [o for part in outside for o in containers[part] if o in p_whole]
            return Finding(False, score, why, ids(outside), outside + around)
        if waiting_for:
            raise not_examined(dict.fromkeys(filter(None, waiting_for.values())))
        pairs = [f"{part.name} is within {whole.name}" for part, whole in assigned.items() if whole]
        why = join_truncated(pairs) or f"nothing was checked: no {self.part.subject} in view"
        return Finding(True, score, why, ids(assigned))


def find_containers(context: SceneContext) -> dict[Belief, dict[Belief, float]]:
    """Return, for each object, the larger ones that it may lie within, with the probability."""
    tuning, objects = context.tuning.part_of, context.with_background
    boxes = [belief.found.box for belief in objects]
    overlap = pairwise_overlap(boxes, boxes)
    probabilities = np.interp(overlap.ios(), (tuning.min_ios, tuning.certain_ios), (0, 1))
    probabilities *= overlap.areas < overlap.other_areas

    containers: dict[Belief, dict[Belief, float]] = {belief: {} for belief in objects}
    for part, whole in np.argwhere(probabilities).tolist():
        containers[objects[part]][objects[whole]] = float(probabilities[part, whole])
    return containers
