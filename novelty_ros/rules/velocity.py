"""`velocity`: a speed limit."""

import math
from typing import Literal

from pydantic import NonNegativeFloat

from novelty_ros.rules.kind import CannotJudgeError, Finding, Kind, Selector, not_examined
from novelty_ros.scene import Scene, SceneObject


class Velocity(Kind, Selector):
    max: NonNegativeFloat
    unit: Literal["px/s", "m/s"]

    def check(self, scene: Scene) -> Finding:
        if not scene.regions.move:
            raise CannotJudgeError("a zone or a whole frame has no speed; use `regions: objects`")
        picked, pending = self.pick(scene)
        speeds = {o: math.hypot(*v) for o in picked + pending if (v := self._velocity(o))}
        limit = f"the limit is {self.max:g} {self.unit}"

        if fast := [found for found in picked if speeds.get(found, 0) > self.max]:
            moving = ", ".join(f"{o.name} moves at {speeds[o]:.1f} {self.unit}" for o in fast)
            return Finding(False, f"{moving}; {limit}", tuple(fast))
        if unmeasured := [found for found in picked + pending if found not in speeds]:
            reason = "it is too new, or cut off by the edge of the picture"
            if self.unit == "m/s":
                reason = unmeasured[0].location.why_not or reason
            raise CannotJudgeError(f"no speed for {unmeasured[0].name}: {reason}")
        if suspects := [found for found in pending if speeds[found] > self.max]:
            raise not_examined(suspects)
        if not picked:
            return Finding(True, f"no {self.subject} in view; {limit}")
        fastest = max(picked, key=speeds.__getitem__)
        why = f"the fastest is {fastest.name} at {speeds[fastest]:.1f} {self.unit}; {limit}"
        return Finding(True, why, (fastest,))

    def _velocity(self, found: SceneObject) -> tuple[float, ...] | None:
        if self.unit == "px/s":
            return found.pixel_velocity
        return found.location.velocity.value if found.location.velocity else None
