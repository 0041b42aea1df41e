"""`part_of`: each object of one sort lies within one of another, as a face does in a person."""

from math import prod

import numpy as np

from novelty_ros.rules.belief import Belief
from novelty_ros.rules.kind import Finding, Kind, ids
from novelty_ros.rules.selector import Selector
from novelty_ros.rules.survey import CannotJudgeError, SceneContext, not_examined
from novelty_ros.rules.wording import listed, names

WITHIN = 0.6, 0.9
"""Shares of a box that lie in another, from which it may be within that, and surely is."""


class PartOf(Kind):
    part: Selector
    whole: Selector

    def check(self, context: SceneContext) -> Finding:
        if not context.scene.regions.move:
            raise CannotJudgeError("`part_of` needs objects' own boxes; use `regions: objects`")
        parts, wholes = self.part.pick(context), self.whole.pick(context.everywhere)
        around, may_be = context.everywhere.once(PartOf, enclosing), wholes.chances
        alone = {
            part: prod([1 - p * may_be[o] for o, p in around[part].items() if o in may_be])
            for part in parts.chances
        }
        score = 1 - prod([1 - parts.chances[part] * chance for part, chance in alone.items()])

        def whole_of(part: Belief, among: list[Belief]) -> Belief | None:
            return next((o for o, p in around[part].items() if p > 0.5 and o in among), None)

        homes = {part: whole_of(part, wholes.likely) for part in parts.likely + parts.pending}
        homeless = [part for part, whole in homes.items() if whole is None]
        doubts = {p: p if p in parts.pending else whole_of(p, wholes.pending) for p in homeless}
        if strays := [part for part, doubt in doubts.items() if doubt is None]:
            why = f"within no {self.whole.subject}: {names(strays)}"
            return Finding(False, score, why, ids(strays))
        if doubts:
            raise not_examined(dict.fromkeys(filter(None, doubts.values())))
        pairs = [f"{part.name} is within {whole.name}" for part, whole in homes.items() if whole]
        why = listed(pairs) or f"no {self.part.subject} in view"
        return Finding(True, score, why, ids(homes))


def enclosing(context: SceneContext) -> dict[Belief, dict[Belief, float]]:
    """For each object, the larger ones that it may lie within, with the chance that it does."""
    boxes = np.array([belief.found.box for belief in context.objects]).reshape(-1, 4)
    (left, top), (right, bottom) = boxes.T[:2], boxes.T[:2] + boxes.T[2:]
    width = np.minimum.outer(right, right) - np.maximum.outer(left, left)
    height = np.minimum.outer(bottom, bottom) - np.maximum.outer(top, top)
    areas = boxes[:, 2] * boxes[:, 3]
    shares = width.clip(0) * height.clip(0) / np.maximum(areas[:, None], 1e-12)
    chances = np.interp(shares, WITHIN, (0, 1)) * np.less.outer(areas, areas)

    around: dict[Belief, dict[Belief, float]] = {belief: {} for belief in context.objects}
    for part, whole in np.argwhere(chances).tolist():
        around[context.objects[part]][context.objects[whole]] = float(chances[part, whole])
    return around
