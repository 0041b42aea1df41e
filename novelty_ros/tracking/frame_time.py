"""Number the frames, and notice when their stamps cannot be trusted."""

import math
from dataclasses import dataclass

from novelty_ros.types.time import SECOND

MAX_GAP = 2 * SECOND
MAX_JITTER = SECOND // 5
"""A stamp that goes back by more than this is a jump."""


@dataclass(frozen=True)
class FrameTime:
    number: int
    """Of the frame. Unlike stamps, these always rise."""
    stamp: int
    era: int
    """Rises at a gap or a jump in time. No object is followed from one era to the next."""
    timed: bool
    """False if the stamp is no later than an earlier one, and so says nothing about speed."""

    def since(self, earlier: "FrameTime") -> float:
        """Nanoseconds. Where stamps cannot tell, any wait is taken to be over."""
        is_later = self.era == earlier.era and (self.timed or self.number == earlier.number)
        return self.stamp - earlier.stamp if is_later else math.inf


class FrameCounter:
    def __init__(self) -> None:
        self._number = self._era = 0
        self._latest: int | None = None
        self._shape: tuple[int, ...] = ()

    def next(self, stamp: int, shape: tuple[int, ...]) -> FrameTime:
        """A change of the image's shape begins a new era too."""
        self._number += 1
        latest = self._latest
        if latest is None or shape != self._shape or not -MAX_JITTER <= stamp - latest <= MAX_GAP:
            self._era, latest = self._era + 1, stamp - 1
        self._latest, self._shape = max(stamp, latest), shape
        return FrameTime(self._number, stamp, self._era, timed=stamp > latest)
