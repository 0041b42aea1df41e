"""`count`: how many objects of some sort may be in view."""

from pydantic import NonNegativeInt

from novelty_ros.rules.kind import Bounds, Finding, Kind, Selector, names, not_examined
from novelty_ros.scene import Scene


class Count(Kind, Selector, Bounds):
    min: NonNegativeInt | None = None
    max: NonNegativeInt | None = None
    equals: NonNegativeInt | None = None

    def check(self, scene: Scene) -> Finding:
        counted, pending = self.pick(scene)
        outcomes = {self.allows(len(counted) + more) for more in range(len(pending) + 1)}
        if len(outcomes) > 1:
            raise not_examined(pending)
        which = f" ({names(counted)})" if counted else ""
        why = f"count of {self.subject} is {len(counted)}{which}, {self.expected}"
        return Finding(outcomes.pop(), why, tuple(counted))
