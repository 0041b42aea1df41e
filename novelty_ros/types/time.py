"""Stamps and durations, which are whole nanoseconds as in ROS."""

from typing import Any

SECOND = 1_000_000_000


def read_stamp(time: Any) -> int:
    """Convert a builtin_interfaces/Time, from rclpy or from a bag, to nanoseconds."""
    return int(time.sec * SECOND + time.nanosec)


class MonotonicTime:
    """Elapsed time that never decreases, even if its clock jumps back as when a bag loops."""

    def __init__(self) -> None:
        self._last: int | None = None
        self._elapsed = 0

    def elapsed(self, now: int) -> int:
        """Return the nanoseconds since the first call."""
        self._elapsed += 0 if self._last is None else max(now - self._last, 0)
        self._last = now
        return self._elapsed


class Interval:
    """A rate limit for recurring work, on a clock that the caller reads."""

    def __init__(self, period_ns: int) -> None:
        self._period_ns, self._next = period_ns, 0
        self._time = MonotonicTime()

    def is_due(self, now: int) -> bool:
        """Return True at the first call, and then at most once in each period."""
        if (elapsed := self._time.elapsed(now)) < self._next:
            return False
        self._next = elapsed + self._period_ns
        return True
