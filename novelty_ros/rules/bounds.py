"""The `min`, `max` and `equals` keys of a rule."""

import math
from functools import cached_property

from pydantic import NonNegativeInt, model_validator

from novelty_ros.config.documents import DocumentModel
from novelty_ros.rules.wording import format_number

ROUNDING_TOLERANCE = 1e-12
"""The relative margin for floating-point error, so that 0.1 + 0.2 counts as equal to 0.3."""


class Bounds(DocumentModel):
    """The range of values that a number may take, including both ends."""

    min: float | None = None
    max: float | None = None
    equals: float | None = None

    @model_validator(mode="after")
    def _check_range(self) -> "Bounds":
        if (self.equals is None) == (self.min is None and self.max is None):
            raise ValueError("give either `equals`, or `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`, so this can never hold")
        return self

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The lowest and highest allowed values, widened by `ROUNDING_TOLERANCE`."""
        low, high = (self.min, self.max) if self.equals is None else (self.equals, self.equals)
        return (
            -math.inf if low is None else low - ROUNDING_TOLERANCE * (abs(low) + 1),
            math.inf if high is None else high + ROUNDING_TOLERANCE * (abs(high) + 1),
        )

    def allows(self, value: float) -> bool:
        """Return whether the value is in the range."""
        return self.interval[0] <= value <= self.interval[1]

    @cached_property
    def description(self) -> str:
        """The range in words, such as "at most 3"."""
        if self.equals is not None:
            return format_number(self.equals)
        ends = {"at least": self.min, "at most": self.max}
        limits = [f"{words} {format_number(end)}" for words, end in ends.items() if end is not None]
        return " and ".join(limits)

    @property
    def expected(self) -> str:
        """The range as part of a verdict's sentence, such as "expected at most 3"."""
        return f"expected {self.description}"


class CountBounds(Bounds):
    """The range of values that a count may take."""

    min: NonNegativeInt | None = None
    max: NonNegativeInt | None = None
    equals: NonNegativeInt | None = None

    @model_validator(mode="after")
    def _check_can_break(self) -> "CountBounds":
        if self.min == 0 and self.max is None:
            raise ValueError("every count is at least 0, so this can never be broken")
        return self
