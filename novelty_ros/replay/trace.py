"""The whole of a replay in a few bytes a frame, for the timeline and for a draft scenario."""

import math
from array import array
from collections import Counter
from typing import NamedTuple

import numpy as np

from novelty_ros.pipeline.stream import FrameResult
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.verdict import RuleState


class FrameSummary(NamedTuple):
    """Of one frame. Most are like many others, and are kept once."""

    counts: frozenset[tuple[str, int]] = frozenset()
    """Of the objects with each label or, where they have none, state."""
    states: frozenset[tuple[str, RuleState]] = frozenset()
    broken: bool = False


class Trace:
    def __init__(self) -> None:
        self._times, self._novelty, self._frames = array("d"), array("d"), array("q")
        self._glimpses: dict[FrameSummary, int] = {}

    def add(self, time: float, played: FrameResult | None) -> None:
        """None is for a broken frame."""
        broken = played is None or bool(played.scene.blind)
        seen = (
            [found.recognition for found in played.scene.objects] if played and not broken else []
        )
        counts = Counter(map(str, seen)).items()
        states = [(verdict.rule, verdict.state) for verdict in played.verdicts] if played else []
        glimpse = FrameSummary(frozenset(counts), frozenset(states), broken)
        self._times.append(time)
        self._novelty.append(
            max((r.novelty for r in seen if r.novelty is not None), default=math.nan)
        )
        self._frames.append(self._glimpses.setdefault(glimpse, len(self._glimpses)))

    @property
    def times(self) -> Doubles:
        return np.array(self._times)

    @property
    def novelty(self) -> Doubles:
        """Of each frame's strangest object. NaN where there is none."""
        return np.array(self._novelty)

    def counts(self) -> dict[str, Doubles]:
        """For each label or state seen, its objects in each frame. -1 if broken or blind."""
        tables = [(dict(glimpse.counts), -glimpse.broken) for glimpse in self._glimpses]
        names = sorted({name for table, _ in tables for name in table})
        return {n: self._spread([table.get(n, none) for table, none in tables]) for n in names}

    def is_in(self, rule: str, state: RuleState) -> Doubles:
        """For each frame, 1 or 0."""
        return self._spread([(rule, state) in glimpse.states for glimpse in self._glimpses])

    def _spread(self, by_glimpse: list[int] | list[bool]) -> Doubles:
        return np.take(np.array(by_glimpse, np.float64), self._frames)
