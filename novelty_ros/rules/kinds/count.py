"""`count`: how many objects of some sort may be in view."""

from pydantic import NonNegativeInt

from novelty_ros.rules.kind import Bounds, Finding, Kind, ids
from novelty_ros.rules.selector import Selector
from novelty_ros.rules.survey import SceneContext, not_examined
from novelty_ros.rules.wording import names, on_unknowns
from novelty_ros.types.scene import Regions, Scene


class Count(Kind, Selector, Bounds):
    min: NonNegativeInt | None = None
    max: NonNegativeInt | None = None
    equals: NonNegativeInt | None = None

    def check(self, context: SceneContext) -> Finding:
        picked, (low, high) = self.pick(context), self.span
        counted = picked.likely
        outcomes = {self.allows(len(counted) + more) for more in range(len(picked.pending) + 1)}
        if len(outcomes) > 1:
            raise not_examined(picked.pending)
        score = sum(
            [p for count, p in enumerate(picked.chance_of_count) if not low <= count <= high]
        )

        which = f" ({names(counted)})" if counted else ""
        why = f"count of {self.subject} is {len(counted)}{which}, {self.expected}"
        if self.label:
            why += on_unknowns(counted, context.unknown)
        # A state is what the user is shown, so doubts about several objects do not overrule it.
        threshold = 0.5 if self.label else 0.0
        return Finding(outcomes.pop(), score, why, ids(counted), threshold)

    def rests_on_examination(self, scene: Scene) -> bool:
        return self.needs_recognition or scene.regions is Regions.OBJECTS
