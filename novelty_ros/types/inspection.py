"""The result of inspecting an object for damage, and the examples that it is compared with."""

from dataclasses import dataclass
from typing import NamedTuple

from novelty_ros.types.box import Box


class GoodExample(NamedTuple):
    """A taught view, which shows what an undamaged object of its label looks like."""

    jpeg: bytes
    """The crop, encoded as JPEG."""
    mask: bytes
    """The object's mask, as a PNG that covers the same area."""


@dataclass(frozen=True)
class Inspection:
    """How damaged an object is and where, or why that is not known."""

    damage: float | None = None
    """A score from 0 to 1, over 0.5 for a damaged object. None if it is not known."""
    flaws: tuple[Box, ...] = ()
    """The box around each flaw of a damaged object, the worst first."""
    why_not: str | None = None
    """The reason why there is no score."""

    @property
    def damaged(self) -> bool:
        """Whether the object is known to be damaged."""
        return self.damage is not None and self.damage > 0.5

    @property
    def is_pending(self) -> bool:
        """Whether a later scene may have a score, although the object looks the same."""
        return self in (NOT_ASKED, MOVING, WAITING)


NOT_ASKED = Inspection(why_not="no rule or viewer has asked for it")
MOVING = Inspection(why_not="it is not at rest")
WAITING = Inspection(why_not="it is still being inspected")
NO_OUTLINE = Inspection(why_not="it has no outline, which only `regions: objects` gives")
