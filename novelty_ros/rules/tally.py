"""The crossings that one rule has counted on one camera, and what it may have missed.

Times are nanoseconds on a clock that never goes back.
"""

import math
from dataclasses import dataclass, field
from heapq import heappop, heappush

from novelty_ros.types.time import SECOND


@dataclass(frozen=True)
class Reading:
    """What is known about the number of crossings in a rule's period."""

    count: int
    """The crossings that were seen."""
    doubtful: int
    """The further ones that may have happened, such as that of an object which lost its id."""
    gap: str
    """Why any number of crossings may have been missed. Empty if the line was always watched."""
    seconds: float
    """The time since the count began."""
    objects: tuple[int, ...]
    """The ids of the counted objects that are still in view."""


@dataclass
class _Events:
    """A number of events, with a heap of the times at which they expire."""

    total: int = 0
    expiries: list[float] = field(default_factory=list)

    def add(self, expiry: float) -> None:
        self.total += 1
        if expiry < math.inf:
            heappush(self.expiries, expiry)

    def remaining(self, now: int) -> int:
        while self.expiries and self.expiries[0] <= now:
            heappop(self.expiries)
            self.total -= 1
        return self.total


class Tally:
    """The crossings and the gaps since `start`. With a `window` in seconds, they expire."""

    def __init__(self, start: int, window: float | None) -> None:
        self.start = start
        self._window_ns = math.inf if window is None else round(window * SECOND)
        self._certain, self._doubtful = _Events(), _Events()
        self._gap, self._gap_expiry = "", 0.0

    def add(self, time: int, *, is_certain: bool) -> None:
        """Record a crossing."""
        (self._certain if is_certain else self._doubtful).add(time + self._window_ns)

    def add_gap(self, end: int, why: str) -> None:
        """Record that the line was not watched for some time up to `end`."""
        self._gap, self._gap_expiry = why, end + self._window_ns

    def read(self, now: int, undecided: int, objects: tuple[int, ...]) -> Reading:
        """Return the state at `now`. `undecided` crossings are not recorded yet, and may be."""
        return Reading(
            self._certain.remaining(now),
            self._doubtful.remaining(now) + undecided,
            self._gap if now < self._gap_expiry else "",
            (now - self.start) / SECOND,
            objects,
        )
