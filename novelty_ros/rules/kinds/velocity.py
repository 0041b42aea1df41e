"""`velocity`: a speed limit, which a jump breaks too."""

import math
from typing import Literal, NamedTuple

from pydantic import NonNegativeFloat

from novelty_ros.rules.belief import Belief
from novelty_ros.rules.kind import Finding, Kind, ids
from novelty_ros.rules.selector import Selector
from novelty_ros.rules.survey import CannotJudgeError, SceneContext, not_examined
from novelty_ros.rules.wording import listed
from novelty_ros.types.scene import Scene, SceneObject

Unit = Literal["px/s", "m/s"]
CLEARLY = 1.645
"""Standard deviations over the limit, from which 95% of speeds are. Noise gets many tries."""
ABRUPT = 1.5
"""How many times faster than its steady motion an object's one step must be, to be a jump."""


class Speed(NamedTuple):
    value: float
    error: float
    """One standard deviation."""
    jump: str = ""
    """Such as "240 px in 0.10 s"."""

    @property
    def least(self) -> float:
        return self.value - CLEARLY * self.error


class Velocity(Kind, Selector):
    max: NonNegativeFloat
    unit: Unit

    def check(self, context: SceneContext) -> Finding:
        if not context.scene.regions.move:
            raise CannotJudgeError("a zone or a whole frame has no speed; use `regions: objects`")
        picked, limit, unit = self.pick(context), self.max, self.unit
        speeds = context.once(unit, lambda _: speeds_in(unit, context))
        holds = 1.0
        for belief, chance in picked.chances.items():
            if (speed := speeds.get(belief)) and speed.value + 6 * speed.error > limit:
                deviations = (speed.value - limit) / speed.error if speed.error else math.inf
                holds *= 1 - chance * math.erfc(-deviations / math.sqrt(2)) / 2

        allowed = f"the limit is {limit:g} {unit}"
        if fast := [b for b in picked.likely if b in speeds and speeds[b].least > limit]:
            moving = listed([self._moving(belief, speeds[belief]) for belief in fast])
            return Finding(False, 1 - holds, f"{moving}; {allowed}", ids(fast))
        if unmeasured := [b for b in picked.likely + picked.pending if b not in speeds]:
            reason = self._why_unmeasured(unmeasured[0].found, context.scene)
            raise CannotJudgeError(f"no speed for {unmeasured[0].name}: {reason}")
        if suspects := [belief for belief in picked.pending if speeds[belief].value > limit]:
            raise not_examined(suspects)
        if not picked.likely:
            return Finding(True, 1 - holds, f"no {self.subject} in view; {allowed}")
        fastest = max(picked.likely, key=speeds.__getitem__)
        why = f"the fastest is {fastest.name} at {speeds[fastest].value:.1f} {unit}; {allowed}"
        why += "; that is within the error of measurement" * (speeds[fastest].value > limit)
        return Finding(True, 1 - holds, why, ids([fastest]))

    def rests_on_examination(self, scene: Scene) -> bool:
        return False

    def _moving(self, belief: Belief, speed: Speed) -> str:
        how = f"jumped {speed.jump}, which is" if speed.jump else "moves at"
        return f"{belief.name} {how} {speed.value:.1f} {self.unit}"

    def _why_unmeasured(self, found: SceneObject, scene: Scene) -> str:
        if scene.taught is None and self.unit == "px/s":
            return "it is too new, or the detector gives it no id of its own"
        reason = found.location.why_not if self.unit == "m/s" else None
        return reason or "it is too new, or cut off by the edge of the picture"


def speeds_in(unit: Unit, context: SceneContext) -> dict[Belief, Speed]:
    """Of the objects that have one."""
    return {belief: speed for belief in context.objects if (speed := _speed(belief.found, unit))}


def _speed(found: SceneObject, unit: Unit) -> Speed | None:
    steady = _in_pixels(found) if unit == "px/s" else _in_metres(found)
    if (jump := found.jump) and (distance := jump.pixels if unit == "px/s" else jump.metres):
        said = f"{distance:.{0 if unit == 'px/s' else 2}f} {unit[:-2]} in {jump.seconds:.2f} s"
        if not steady or distance / jump.seconds > ABRUPT * steady.value:
            return Speed(distance / jump.seconds, 0, said)
    return steady


def _in_pixels(found: SceneObject) -> Speed | None:
    if found.pixel_velocity is None:
        return None
    return Speed(math.hypot(*found.pixel_velocity), found.pixel_speed_error)


def _in_metres(found: SceneObject) -> Speed | None:
    if (velocity := found.location.velocity) is None:
        return None
    (x, y, z), (xx, xy, xz, _, yy, yz, _, _, zz) = velocity.value, velocity.covariance
    if not (speed := math.hypot(x, y, z)):
        return Speed(0, 0)
    along = xx * x * x + yy * y * y + zz * z * z + 2 * (xy * x * y + xz * x * z + yz * y * z)
    return Speed(speed, math.sqrt(max(along, 0)) / speed)
