"""Whether the picture has to be searched again."""

import cv2
import numpy as np

from novelty_ros.tracking.frame_time import FrameTime
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.time import SECOND

CHANGING_EVERY, STILL_EVERY, SOONEST = 2 * SECOND // 5, 2 * SECOND, SECOND // 11
"""The first is what keeps a new object from going unseen for half a second."""
NOISE, PLAIN_CHANGE = 10, 25
"""Of a cell, in grey levels."""
SWEEP = np.ones((9, 9), np.uint8)
"""How far from its last frame's cells a moving thing may change others."""
SUDDEN_CELLS, CUT = 4, 0.5


class DetectionTrigger:
    def __init__(self) -> None:
        self._searched: tuple[FrameTime, Pixels] | None = None
        self._latest: Pixels | None = None
        self._moving: Pixels | None = None
        self._alarm = self._follow_up = 0
        """The numbers of the last frame with a sudden change, and of the search that took it in."""
        self._unsettled = False
        self._forgotten = 0

    def see(self, cells: Pixels, time: FrameTime, jolted: bool) -> None:
        """`jolted` is whether an object has just changed."""
        before, moved, self._latest = self._latest, self._moving, cells
        if before is None or before.shape != cells.shape:
            self._moving = None
            return
        change = _change(before, cells)
        self._moving = np.asarray(cv2.dilate((change > NOISE).astype(np.uint8), SWEEP))
        moving = change > PLAIN_CHANGE
        appeared = moving if moved is None else moving & (moved == 0)
        if jolted or appeared.sum() >= SUDDEN_CELLS or moving.mean() > CUT:
            self._alarm = time.number

    def searched(self, cells: Pixels, time: FrameTime, *, found_other_objects: bool) -> None:
        """One search may be wrong, so a change in what it finds is checked by another."""
        if time.number < self._forgotten:
            return
        alarmed = self._searched is not None and self._searched[0].number < self._alarm
        self._follow_up = time.number if alarmed and found_other_objects else 0
        self._searched, self._unsettled = (time, cells), found_other_objects

    def forget(self, now: FrameTime) -> None:
        """No search of an earlier frame counts any more, even one that is yet to come back."""
        self._searched, self._forgotten = None, now.number

    def has_searched(self, now: FrameTime) -> bool:
        return self._searched is not None and self._searched[0].era == now.era

    def is_still(self) -> bool:
        """Whether a search would find what the last one did."""
        if self._unsettled or self._searched is None or self._latest is None:
            return False
        cells = self._searched[1]
        return cells.shape == self._latest.shape and _change(cells, self._latest).max() <= NOISE

    def is_due(self, now: FrameTime) -> bool:
        if self._searched is None:
            return True
        last = self._searched[0]
        if self._alarm > last.number or self._follow_up:
            return now.since(last) >= SOONEST
        return now.since(last) >= (STILL_EVERY if self.is_still() else CHANGING_EVERY)


def _change(one: Pixels, other: Pixels) -> Pixels:
    red, green, blue = cv2.split(cv2.absdiff(one, other))
    return np.asarray(cv2.max(cv2.max(red, green), blue))
