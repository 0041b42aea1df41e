"""Each lasting problem once in the log, though /diagnostics repeats it every second."""

import re
import time
from collections.abc import Callable, Iterable

from novelty_ros.errors import printable

LASTING = 1.9
"""Seconds. At start-up everything is missing for a moment."""
FORGOTTEN_AFTER = 60.0
MOST_KEPT = 50


class ThrottledLogger:
    def __init__(self, log: Callable[[str], None]) -> None:
        self._log = log
        self._since: dict[str, float] = {}
        self._told: dict[str, float] = {}

    def lasting(self, problems: Iterable[str]) -> None:
        """All that there are now."""
        now, by_kind = time.monotonic(), {_kind(problem): problem for problem in problems}
        self._since = {kind: self._since.get(kind, now) for kind in by_kind}
        for kind, since in self._since.items():
            if now - since >= LASTING:
                self.once(by_kind[kind])

    def once(self, problem: str) -> None:
        now, kind = time.monotonic(), _kind(problem)
        self._told = {k: last for k, last in self._told.items() if now - last < FORGOTTEN_AFTER}
        if kind not in self._told:
            if len(self._told) >= MOST_KEPT:
                return
            self._log(printable(problem))
        self._told[kind] = now


def _kind(problem: str) -> str:
    """Without its figures, which may differ from frame to frame."""
    return re.sub(r"(?<!\w)\d[\d.x]*", "", problem)
