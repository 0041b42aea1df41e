"""The result of checking one rule against one scene."""

from dataclasses import dataclass
from enum import Enum

from novelty_ros.types.shapes import Line, Shape


class RuleState(str, Enum):
    """Whether a rule holds, is violated, or cannot be evaluated."""

    OK = "ok"
    VIOLATED = "violated"
    NO_DATA = "no_data"


@dataclass(frozen=True)
class Verdict:
    """The state of one rule for one camera, with the reason."""

    rule: str
    """The rule's name."""
    camera: str
    state: RuleState
    why: str
    """A sentence that explains the state."""
    score: float | None = None
    """The probability that the scene violates the rule. None if it cannot be evaluated."""
    objects: tuple[int, ...] = ()
    """The ids of the objects that the verdict is about."""
    zones: tuple[Shape, ...] = ()
    """The zones that the rule and its `when` give in pixels, which the overlay draws."""
    value: float | None = None
    """The number that the rule measured, such as a count or a speed. None if there is none."""
    lines: tuple[Line, ...] = ()
    """The lines at which the rule and its `when` count crossings."""
