"""The `count` kind of rule."""

from novelty_ros.rules.bounds import CountBounds
from novelty_ros.rules.kind import Finding, Kind, ids
from novelty_ros.rules.selector import Selector
from novelty_ros.rules.survey import SceneContext, not_examined
from novelty_ros.rules.wording import names, note_on_unknowns
from novelty_ros.types.scene import Regions, Scene


class Count(Kind, Selector, CountBounds):
    """A rule that limits how many of the selected objects are in view."""

    def check(self, context: SceneContext) -> Finding:
        """Judge the count. Pending objects give `no_data` only if they could change the result."""
        selection, (low, high) = self.pick(context), self.interval
        counted = selection.likely
        outcomes = {
            self.allows(len(counted) + extra) for extra in range(len(selection.pending) + 1)
        }
        if len(outcomes) > 1:
            raise not_examined(selection.pending)
        score = sum(
            [p for count, p in enumerate(selection.count_distribution) if not low <= count <= high]
        )

        listing = f" ({names(counted)})" if counted else ""
        why = f"count of {self.subject} is {len(counted)}{listing}, {self.expected}"
        why += context.note_on_unseen(self.detected)
        if len(counted) >= low:
            return Finding(outcomes.pop(), score, why, ids(counted), value=len(counted))
        why += note_on_unknowns(context.unknown) if self.label else ""
        shown = set(counted)
        uncounted = [belief for belief in selection.chances if belief not in shown]
        return Finding(outcomes.pop(), score, why, ids(counted), uncounted, len(counted))

    def depends_on_inference(self, scene: Scene) -> bool:
        """Return whether the count needs the classifier or the built-in detector."""
        return self.needs_recognition or scene.regions is Regions.OBJECTS
