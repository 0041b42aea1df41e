"""Whether a camera can see. A covered lens must not pass for a scene with nothing wrong in it."""

import cv2
import numpy as np

from novelty_ros.io.frame import Frame
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.time import SECOND

DARK, BRIGHT = 25, 235
"""Grey levels."""
GRAIN = 2.5
"""A surface whose cells differ from their neighbours by more has a texture."""
LEAST_FEATURE, OVER_GRAIN = 5, 6
"""A feature stands out by so many grey levels, and by so many times the grain."""
FROZEN_FRAMES, LIVELY_FRAMES = 3, 10


def why_featureless(cells: Pixels) -> str | None:
    """One small part on a plain tray is a feature, and shading is not."""
    levels = cells.astype(np.float32)
    details = cv2.absdiff(levels, cv2.blur(levels, (5, 5), borderType=cv2.BORDER_REPLICATE))
    grain = 1.25 * details.mean()
    plain = grain <= GRAIN and details.max() < max(LEAST_FEATURE, OVER_GRAIN * grain)
    if cells.max() < DARK or (plain and levels.mean() < DARK):
        return "the picture is black"
    if cells.min() > BRIGHT or (plain and levels.mean() > BRIGHT):
        return "the picture is blown out"
    return "the picture is featureless" if plain else None


class FreezeDetector:
    """A sensor's noise never repeats. A simulator has none, and is told by never having stirred."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._image: Pixels | None = None
        self._since = self._same = self._different = 0
        self._has_been_lively = False

    def why(self, frame: Frame) -> str | None:
        if frame.arrival is None or not self._seconds:
            return None
        before, self._image = self._image, frame.image
        if before is None or frame.arrival < self._since or not _are_equal(before, frame.image):
            self._since, self._same, self._different = frame.arrival, 1, self._different + 1
            self._has_been_lively |= self._different > LIVELY_FRAMES
            return None
        self._same, self._different = self._same + 1, 0
        lasted = frame.arrival - self._since >= self._seconds * SECOND
        if lasted and self._same >= FROZEN_FRAMES and (frame.live or self._has_been_lively):
            return (
                f"the camera has sent the very same picture for {self._seconds:g} s; "
                "if it is simulated, set frozen_after to 0"
            )
        return None


def _are_equal(one: Pixels, other: Pixels) -> bool:
    return np.array_equal(one[::16], other[::16]) and np.array_equal(one, other)
