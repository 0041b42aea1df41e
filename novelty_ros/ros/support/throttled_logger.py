"""Log each problem once, although /diagnostics repeats it every second."""

import re
import time
from collections.abc import Callable, Iterable

from novelty_ros.config.tuning.ros import ThrottleTuning
from novelty_ros.errors import printable


class ThrottledLogger:
    """Logs a problem when it appears. Problems that differ only in numbers count as one."""

    def __init__(
        self, log: Callable[[str], None], tuning: ThrottleTuning = ThrottleTuning()
    ) -> None:
        self._log, self._tuning = log, tuning
        self._first_seen: dict[str, float] = {}
        self._last_seen: dict[str, float] = {}

    def log_lasting(self, problems: Iterable[str]) -> None:
        """Take the list of all current problems, and log those that have lasted."""
        now, by_kind = time.monotonic(), {_kind(problem): problem for problem in problems}
        self._first_seen = {kind: self._first_seen.get(kind, now) for kind in by_kind}
        for kind, since in self._first_seen.items():
            if now - since >= self._tuning.min_duration_s:
                self.log_once(by_kind[kind])

    def log_once(self, problem: str) -> None:
        """Log a problem now, unless it has occurred recently."""
        now, kind = time.monotonic(), _kind(problem)
        self._last_seen = {
            other: last
            for other, last in self._last_seen.items()
            if now - last < self._tuning.repeat_after_s
        }
        if kind not in self._last_seen:
            if len(self._last_seen) >= self._tuning.max_kinds:
                return
            self._log(printable(problem))
        self._last_seen[kind] = now


def _kind(problem: str) -> str:
    """Return the text without its numbers, which may differ from frame to frame."""
    return re.sub(r"(?<!\w)\d[\d.x]*", "", problem)
