"""Detect a camera that cannot see, so that a covered lens does not pass for an empty scene."""

import cv2
import numpy as np

from novelty_ros.config.tuning.pipeline import ImageHealthTuning
from novelty_ros.io.frame import Frame
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.time import SECOND

STD_PER_MEAN_DEVIATION = 1.25
"""For Gaussian noise, the standard deviation over the mean absolute deviation."""


def why_featureless(coarse: Pixels, tuning: ImageHealthTuning = ImageHealthTuning()) -> str | None:
    """Return why a downscaled image shows nothing, or None if it has a feature.

    One small part on a plain tray is a feature. Smooth shading is not.
    """
    levels = coarse.astype(np.float32)
    details = cv2.absdiff(levels, cv2.blur(levels, (5, 5), borderType=cv2.BORDER_REPLICATE))
    grain = STD_PER_MEAN_DEVIATION * details.mean()
    min_contrast = max(tuning.min_feature_contrast, tuning.min_feature_over_grain * grain)
    is_plain = grain <= tuning.max_plain_grain and details.max() < min_contrast
    if coarse.max() < tuning.black_level or (is_plain and levels.mean() < tuning.black_level):
        return "the picture is black"
    if coarse.min() > tuning.white_level or (is_plain and levels.mean() > tuning.white_level):
        return "the picture is blown out"
    return "the picture is featureless" if is_plain else None


class FreezeDetector:
    """Detects a camera that repeats one picture, which a real sensor's noise never does.

    A simulator has no noise. So a camera that may be simulated counts as frozen only if it has
    sent changing pictures before.
    """

    def __init__(self, seconds: float, tuning: ImageHealthTuning = ImageHealthTuning()) -> None:
        """`seconds` is how long a picture may repeat. Zero turns the check off."""
        self._seconds, self._tuning = seconds, tuning
        self._image: Pixels | None = None
        self._unchanged_since = self._identical_frames = self._changing_frames = 0
        self._has_changed = False

    def update(self, frame: Frame) -> str | None:
        """Take in the next frame. Return why the camera is frozen, or None if it is not."""
        if frame.arrival is None or not self._seconds:
            return None
        previous, self._image = self._image, frame.image
        clock_jumped_back = frame.arrival < self._unchanged_since
        if previous is None or clock_jumped_back or not _are_equal(previous, frame.image):
            self._unchanged_since, self._identical_frames = frame.arrival, 1
            self._changing_frames += 1
            self._has_changed |= self._changing_frames > self._tuning.min_changing_frames
            return None
        self._identical_frames, self._changing_frames = self._identical_frames + 1, 0
        if (
            frame.arrival - self._unchanged_since >= self._seconds * SECOND
            and self._identical_frames >= self._tuning.min_frozen_frames
            and (frame.live or self._has_changed)
        ):
            return (
                f"the camera has sent the very same picture for {self._seconds:g} s; "
                "if it is simulated, set frozen_after to 0"
            )
        return None


def _are_equal(one: Pixels, other: Pixels) -> bool:
    # Nearly all frames differ, and a sample of the rows shows that at little cost.
    return np.array_equal(one[::16], other[::16]) and np.array_equal(one, other)
