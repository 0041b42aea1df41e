"""`velocity`: a speed limit."""

import math
from typing import Literal

from pydantic import NonNegativeFloat

from novelty_ros.rules.kind import CannotJudgeError, Finding, Kind, Selector, names, not_examined
from novelty_ros.scene import Regions, Scene


class Velocity(Kind, Selector):
    max: NonNegativeFloat
    unit: Literal["px/s", "m/s"]

    def check(self, scene: Scene) -> Finding:
        if self.unit == "m/s":
            raise CannotJudgeError("there is no depth to give metres; use px/s")
        if scene.regions is Regions.FRAME:
            raise CannotJudgeError("a whole frame has no speed; give perception detections")
        picked, pending = self.pick(scene)
        speeds = {o: math.hypot(*o.pixel_velocity) for o in picked + pending if o.pixel_velocity}
        limit = f"the limit is {self.max:g} {self.unit}"

        if fast := [found for found in picked if speeds.get(found, 0) > self.max]:
            moving = ", ".join(f"{o.name} moves at {speeds[o]:.1f} {self.unit}" for o in fast)
            return Finding(False, f"{moving}; {limit}", tuple(fast))
        if unmeasured := [found for found in picked + pending if found not in speeds]:
            raise CannotJudgeError(f"not followed long enough for a speed: {names(unmeasured)}")
        if suspects := [found for found in pending if speeds[found] > self.max]:
            raise not_examined(suspects)
        if not picked:
            return Finding(True, f"no {self.subject} in view; {limit}")
        fastest = max(picked, key=speeds.__getitem__)
        why = f"the fastest is {fastest.name} at {speeds[fastest]:.1f} {self.unit}; {limit}"
        return Finding(True, why, (fastest,))
