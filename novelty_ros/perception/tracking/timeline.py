"""Number the frames, and notice when their stamps cannot be trusted."""

from novelty_ros.perception.tracking.track import When
from novelty_ros.scene import SECOND

MAX_GAP = 2 * SECOND
MAX_JITTER = SECOND // 5
"""A stamp that goes back by more than this is a jump."""


class Timeline:
    def __init__(self) -> None:
        self._number = self._era = 0
        self._latest: int | None = None
        self._shape: tuple[int, ...] = ()

    def next(self, stamp: int, shape: tuple[int, ...]) -> When:
        """A change of the image's shape begins a new era too."""
        self._number += 1
        latest = self._latest
        if latest is None or shape != self._shape or not -MAX_JITTER <= stamp - latest <= MAX_GAP:
            self._era, latest = self._era + 1, stamp - 1
        self._latest, self._shape = max(stamp, latest), shape
        return When(self._number, stamp, self._era, timed=stamp > latest)
