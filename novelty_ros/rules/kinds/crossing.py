"""The `crossing` kind of rule. `LineCounter` does the counting, and this judges the count."""

import math
from functools import cached_property
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from novelty_ros.config.shapes import LineInPixels
from novelty_ros.rules.bounds import CountBounds
from novelty_ros.rules.coverage import why_never_crossed
from novelty_ros.rules.kind import Finding, Kind, LoadContext
from novelty_ros.rules.selector import Selector
from novelty_ros.rules.survey import CannotJudgeError, SceneContext
from novelty_ros.rules.tally import Reading
from novelty_ros.rules.wording import format_number, names
from novelty_ros.types.scene import Scene
from novelty_ros.types.shapes import Line

HEADINGS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
MIN_ANGLE_DEGREES = 15
"""A `direction` that is closer than this to the line's own does not clearly name a side."""


class Crossing(Kind, Selector, CountBounds):
    """A rule that limits how often the selected objects cross a line."""

    line: LineInPixels
    direction: Literal["both", "left", "right", "up", "down"] = "both"
    """The side of the line, as the picture shows it, to which an object must cross."""
    window: float | None = Field(default=None, gt=0, le=1e6)
    """Only the crossings of the last so many seconds count."""

    @field_validator("line")
    @classmethod
    def _check_watched(cls, line: Line, info: ValidationInfo) -> Line:
        loading = info.context or LoadContext()
        if why := why_never_crossed(line, loading.picture, tuple(loading.zones or ())):
            raise ValueError(why)
        return line

    @model_validator(mode="after")
    def _check_direction(self) -> "Crossing":
        if self.direction != "both" and abs(self._across) < math.sin(
            math.radians(MIN_ANGLE_DEGREES)
        ):
            others = "`up` or `down`" if HEADINGS[self.direction][0] else "`left` or `right`"
            raise ValueError(f"`{self.direction}` runs along this line; use {others}")
        return self

    def counts(self, side: int) -> bool:
        """Return whether a crossing to this side counts. It is 1 along the normal, or else -1."""
        return side * self._across >= 0

    def counts_the_same_as(self, other: "Crossing") -> bool:
        """Return whether two rules differ at most in their limits."""
        keys = Crossing.model_fields.keys() - CountBounds.model_fields.keys()
        return all(getattr(self, key) == getattr(other, key) for key in keys)

    def check(self, context: SceneContext) -> Finding:
        """Raise CannotJudgeError, because a scene has no crossings without those before it."""
        raise CannotJudgeError(context.scene.blind or "a single picture shows no crossing")

    def check_count(self, context: SceneContext, reading: Reading) -> Finding:
        """Judge the count. It is in doubt if missing crossings could change the result."""
        scene = context.scene
        if not scene.regions.has_object_boxes:
            raise CannotJudgeError("fixed boxes cross no line; use `regions: objects`")
        if why := why_never_crossed(self.line, scene.picture, scene.zones):
            raise CannotJudgeError(why)
        selection = self.pick(context)
        count, (low, high) = reading.count, self.interval
        why = f"crossings {self._description(reading)}: {count}, {self.expected}"
        why += context.note_on_unseen(self.detected)

        most: float = count + reading.doubtful
        doubt = f"{reading.doubtful} more may have crossed"
        if reading.gap:
            until = "the window has passed that" if self.window else "the count is reset"
            most, doubt = math.inf, f"some may be missing until {until}, since {reading.gap}"
        elif untracked := [b for b in selection.likely if not b.found.is_tracked]:
            most, doubt = math.inf, f"the detector gives no id of its own to {names(untracked)}"
        elif self.window and reading.seconds < self.window and count < low:
            most, doubt = math.inf, f"the first {self.window:g} s are not over yet"
        if count > high or most < low:
            return Finding(False, 1, why, reading.objects, value=count)
        if low <= count and most <= high:
            return Finding(True, 0, why, reading.objects, value=count)
        return Finding(False, 0, why, reading.objects, value=count, doubt=doubt)

    def depends_on_inference(self, scene: Scene) -> bool:
        """Return False, because the tracker moves the boxes in every frame."""
        return False

    @cached_property
    def _across(self) -> float:
        """The component of `direction` along the line's normal. It is 0 for both directions."""
        (x, y), (normal_x, normal_y) = HEADINGS.get(self.direction, (0, 0)), self.line.normal
        return x * normal_x + y * normal_y

    def _description(self, reading: Reading) -> str:
        """Return what was counted and when, such as "of person going left in the last 60 s"."""
        going = "" if self.direction == "both" else f" going {self.direction}"
        if self.window and reading.seconds >= self.window:
            return f"of {self.subject}{going} in the last {format_number(self.window)} s"
        return f"of {self.subject}{going} in the {reading.seconds:.0f} s since the count began"
