"""Time that never runs backwards."""

from typing import Any


class MonotonicTime:
    """A clock that jumps back, as when a bag loops, makes nothing younger."""

    def __init__(self) -> None:
        self._last: int | None = None
        self._elapsed = 0

    def elapsed(self, now: int) -> int:
        """Nanoseconds since it was first read."""
        self._elapsed += 0 if self._last is None else max(now - self._last, 0)
        self._last = now
        return self._elapsed


SECOND = 1_000_000_000


def read_stamp(time: Any) -> int:
    """Of a builtin_interfaces/Time, from rclpy or from a bag."""
    return int(time.sec * SECOND + time.nanosec)
