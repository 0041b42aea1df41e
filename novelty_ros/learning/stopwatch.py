"""Time that never runs backwards."""


class Stopwatch:
    """A clock that jumps back, as when a bag loops, makes nothing younger."""

    def __init__(self) -> None:
        self._last: int | None = None
        self._elapsed = 0

    def elapsed(self, now: int) -> int:
        """Nanoseconds since it was first read."""
        self._elapsed += 0 if self._last is None else max(now - self._last, 0)
        self._last = now
        return self._elapsed
