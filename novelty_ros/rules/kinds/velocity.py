"""The `velocity` kind of rule."""

import math
from typing import Literal, NamedTuple

from pydantic import NonNegativeFloat

from novelty_ros.rules.belief import Belief
from novelty_ros.rules.kind import Finding, Kind, ids
from novelty_ros.rules.selector import Selector
from novelty_ros.rules.survey import CannotJudgeError, SceneContext, not_examined
from novelty_ros.rules.wording import join_truncated, names
from novelty_ros.types.scene import Scene, SceneObject

Unit = Literal["px/s", "m/s"]
NEGLIGIBLE_SIGMAS = 6
"""A Gaussian's tail beyond this many standard deviations is under 1e-9, and is not computed."""


class Speed(NamedTuple):
    """A measured speed with its uncertainty, in px/s or m/s."""

    value: float
    error: float
    """The standard deviation of `value`."""
    jump: str = ""
    """If the speed is that of a jump, a description such as "240 px in 0.10 s"."""
    is_rough: bool = False
    """Whether the noise is too strong to tell if the object moves at all."""

    def lower_bound(self, sigmas: float) -> float:
        """Return the speed minus so many standard deviations."""
        return self.value - sigmas * self.error

    def may_exceed(self, limit: float, sigmas: float) -> bool:
        """Return whether the speed is too rough to show that the object keeps to a limit."""
        return self.is_rough and self.value + sigmas * self.error > limit


class Velocity(Kind, Selector):
    """A rule that limits the speed of the selected objects. A sudden jump breaks it too."""

    max: NonNegativeFloat
    unit: Unit

    def check(self, context: SceneContext) -> Finding:
        """Judge whether any selected object is over the limit. One that may be gives `no_data`."""
        if not context.scene.regions.has_object_boxes:
            raise CannotJudgeError("a zone or a whole frame has no speed; use `regions: objects`")
        selection, limit, unit = self.pick(context), self.max, self.unit
        speeds = context.whole_scene.cached(unit, lambda whole: measure_speeds(unit, whole))
        p_holds = 1.0
        for belief, probability in selection.chances.items():
            speed = speeds.get(belief)
            if speed and speed.value + NEGLIGIBLE_SIGMAS * speed.error > limit:
                deviations = (speed.value - limit) / speed.error if speed.error else math.inf
                p_holds *= 1 - probability * math.erfc(-deviations / math.sqrt(2)) / 2

        limit_text = f"the limit is {limit:g} {unit}"
        tuning = context.tuning.speed_limit
        measured = [belief for belief in selection.likely if belief in speeds]
        fastest = max(measured, key=speeds.__getitem__, default=None)
        top_speed = speeds[fastest].value if fastest else None
        if fast := [b for b in measured if speeds[b].lower_bound(tuning.confidence_sigmas) > limit]:
            moving = join_truncated([self._describe_motion(b, speeds[b]) for b in fast])
            return Finding(
                False, 1 - p_holds, f"{moving}; {limit_text}", ids(fast), value=top_speed
            )
        if fastest and speeds[fastest].value > limit:
            raise CannotJudgeError(self._why_undecided(fastest, speeds[fastest], context.scene))
        if fast := [b for b in selection.pending if b in speeds and speeds[b].value > limit]:
            raise not_examined(fast)
        undecided = [
            belief
            for belief in selection.likely + selection.pending
            if belief not in speeds or speeds[belief].may_exceed(limit, tuning.rough_sigmas)
        ]
        for belief in undecided:
            # A new object does not hold up the verdict on the others, if there are others.
            if not (belief.found.is_new and fastest):
                raise CannotJudgeError(
                    self._why_undecided(belief, speeds.get(belief), context.scene)
                )
        if not fastest:
            return Finding(True, 1 - p_holds, f"no {self.subject} in view; {limit_text}")
        why = f"the fastest is {fastest.name} at {top_speed:.1f} {unit}; {limit_text}"
        why += f"; too new to judge: {names(undecided)}" if undecided else ""
        return Finding(True, 1 - p_holds, why, ids([fastest]), value=top_speed)

    def depends_on_inference(self, scene: Scene) -> bool:
        """Return False, because the tracker measures speeds again in every frame."""
        return False

    def _describe_motion(self, belief: Belief, speed: Speed) -> str:
        verb = f"jumped {speed.jump}, which is" if speed.jump else "moves at"
        return f"{belief.name} {verb} {speed.value:.1f} {self.unit}"

    def _why_undecided(self, belief: Belief, speed: Speed | None, scene: Scene) -> str:
        if speed is None:
            return f"no speed for {belief.name}: {self._why_unmeasured(belief.found, scene)}"
        estimate = f"{speed.value:.1f} ± {speed.error:.1f} {self.unit}"
        return (
            f"{belief.name} may be too fast, at {estimate}; the limit is {self.max:g} {self.unit}"
        )

    def _why_unmeasured(self, found: SceneObject, scene: Scene) -> str:
        if scene.taught is None and self.unit == "px/s":
            return "it is too new, or the detector gives it no id of its own"
        reason = found.location.why_not if self.unit == "m/s" else None
        return reason or "it is too new, or cut off on opposite sides of the picture"


def measure_speeds(unit: Unit, context: SceneContext) -> dict[Belief, Speed]:
    """Return the speed of each object that has one in this unit."""
    ratio = context.tuning.speed_limit.min_jump_speed_ratio
    return {b: speed for b in context.with_background if (speed := _speed(b.found, unit, ratio))}


def _speed(found: SceneObject, unit: Unit, min_jump_speed_ratio: float) -> Speed | None:
    """Return the speed of the object's latest jump if that stands out, or its steady speed."""
    steady = _pixel_speed(found) if unit == "px/s" else _metric_speed(found)
    if (jump := found.jump) and (distance := jump.pixels if unit == "px/s" else jump.metres):
        text = f"{distance:.{0 if unit == 'px/s' else 2}f} {unit[:-2]} in {jump.seconds:.2f} s"
        if not steady or distance / jump.seconds > min_jump_speed_ratio * steady.value:
            return Speed(distance / jump.seconds, 0, text)
    return steady


def _pixel_speed(found: SceneObject) -> Speed | None:
    if found.pixel_velocity is None:
        return None
    return Speed(math.hypot(*found.pixel_velocity), found.pixel_speed_error)


def _metric_speed(found: SceneObject) -> Speed | None:
    if (velocity := found.location.velocity) is None:
        rough = found.location.rough_speed
        return Speed(*rough, is_rough=True) if rough else None
    (x, y, z), (xx, xy, xz, _, yy, yz, _, _, zz) = velocity.value, velocity.covariance
    if not (speed := math.hypot(x, y, z)):
        return Speed(0, 0)
    # For velocity v and covariance C, the variance along the motion is v C v / |v|².
    along = xx * x * x + yy * y * y + zz * z * z + 2 * (xy * x * y + xz * x * z + yz * y * z)
    return Speed(speed, math.sqrt(max(along, 0)) / speed)
