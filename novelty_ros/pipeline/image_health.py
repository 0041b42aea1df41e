"""Tell a camera that cannot see from one that sees an empty scene."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from novelty_ros.config.tuning.pipeline import ImageHealthTuning
from novelty_ros.io.frame import Frame
from novelty_ros.tracking.channels import largest_channel
from novelty_ros.types.arrays import Flags, Floats, Pixels
from novelty_ros.types.scene import Blindness
from novelty_ros.types.time import SECOND

STD_PER_MEAN_DEVIATION = 1.25
"""For Gaussian noise, the standard deviation over the mean absolute deviation."""
BARE_OR_COVERED = Blindness("the picture shows a bare surface or a covered lens", may_be_empty=True)


class _Surface(NamedTuple):
    """A coarse image that the camera has certainly seen, with the contrast of its best feature."""

    levels: Floats
    contrast: float


class CoverDetector:
    """Detects a covered or dazzled lens, from one camera's coarse images.

    An image with no feature may show a cover, or a bare tray. It is the tray if the camera has
    seen the same surface with something on it.
    """

    def __init__(self, tuning: ImageHealthTuning = ImageHealthTuning()) -> None:
        self._tuning = tuning
        self._surface: _Surface | None = None

    def update(self, coarse: Pixels) -> Blindness | None:
        """Take in the next image. Return why it cannot be trusted, or None if it can.

        One small part on a plain tray is a feature. Smooth shading and a burnt-in clock are not.
        """
        tuning, surface, levels = self._tuning, self._surface, coarse.astype(np.float32)
        details = cv2.absdiff(levels, cv2.blur(levels, (5, 5), borderType=cv2.BORDER_REPLICATE))
        margin = int(tuning.overlay_margin * len(details))
        grain = STD_PER_MEAN_DEVIATION * details[margin : len(details) - margin].mean()
        min_contrast = max(tuning.min_feature_contrast, tuning.min_feature_over_grain * grain)
        contrasts = largest_channel(details)
        scenery = ~_overlay_cells(contrasts >= min_contrast, tuning)
        contrast = float(contrasts[scenery].max())
        shown = coarse.reshape(-1, 3).compress(scenery.ravel(), axis=0)
        is_plain = grain <= tuning.max_plain_grain and contrast < min_contrast

        if shown.max() < tuning.black_level or (is_plain and shown.mean() < tuning.black_level):
            return self._unless_seen_before(levels, "the picture is black")
        if shown.min() > tuning.white_level or (is_plain and shown.mean() > tuning.white_level):
            return self._unless_seen_before(levels, "the picture is blown out")
        if is_plain and not self._shows_surface(levels):
            return Blindness("the picture is featureless") if surface else BARE_OR_COVERED
        if is_plain:  # The surface follows a slow change of the exposure.
            self._surface = surface and surface._replace(levels=levels)
        elif surface is None or (
            # A picture that fades as the lens fogs up must not become the surface.
            contrast > tuning.min_contrast_kept * surface.contrast
            and not self._shows_surface(levels)
        ):
            self._surface = _Surface(levels, contrast)
        return None

    def _unless_seen_before(self, levels: Floats, why: str) -> Blindness:
        """Return the reason for a black or white image, which may also be a tray of that colour."""
        return BARE_OR_COVERED if self._shows_surface(levels) else Blindness(why)

    def _shows_surface(self, levels: Floats) -> bool:
        if self._surface is None or self._surface.levels.shape != levels.shape:
            return False
        differences = largest_channel(cv2.absdiff(self._surface.levels, levels))
        similar = np.count_nonzero(differences <= self._tuning.max_surface_difference)
        return bool(2 * similar > differences.size)


def _overlay_cells(features: Flags, tuning: ImageHealthTuning) -> Flags:
    """Return the cells of what a camera may have drawn itself, such as a clock or a logo.

    Those are the features in the top or bottom margin that are a line of text, or in a corner.
    """
    overlay, (rows, columns), margin = (
        np.zeros_like(features),
        features.shape,
        tuning.overlay_margin,
    )
    _, _, components, _ = cv2.connectedComponentsWithStats(features.astype(np.uint8))
    for left, top, width, height, _ in components[1:].tolist():
        at_top_or_bottom = top + height <= margin * rows or top >= (1 - margin) * rows
        at_side = left + width <= margin * columns or left >= (1 - margin) * columns
        if at_top_or_bottom and (at_side or width >= tuning.min_text_aspect * height):
            overlay[top : top + height, left : left + width] = True
    return overlay


class FreezeDetector:
    """Detects a camera that repeats one picture, which a real sensor's noise never does.

    A simulator has no noise. So a camera counts as frozen only if it has shown noise before.
    """

    def __init__(self, seconds: float, tuning: ImageHealthTuning = ImageHealthTuning()) -> None:
        """`seconds` is how long a picture may repeat. Zero turns the check off."""
        self._seconds, self._tuning = seconds, tuning
        self._image: Pixels | None = None
        self._samples: deque[Pixels] = deque(maxlen=3)
        self._unchanged_since = self._identical_frames = 0
        self._has_shown_noise = False

    def update(self, frame: Frame) -> Blindness | None:
        """Take in the next frame. Return why the camera is frozen, or None if it is not."""
        if frame.arrival is None or not self._seconds:
            return None
        previous, self._image = self._image, frame.image
        clock_jumped_back = frame.arrival < self._unchanged_since
        if previous is None or clock_jumped_back or not _are_equal(previous, frame.image):
            self._unchanged_since, self._identical_frames = frame.arrival, 1
            self._has_shown_noise = self._has_shown_noise or self._shows_noise(frame.image)
            return None
        self._identical_frames += 1
        if (
            frame.arrival - self._unchanged_since >= self._seconds * SECOND
            and self._identical_frames >= self._tuning.min_frozen_frames
            and self._has_shown_noise
        ):
            return Blindness(f"the camera has sent the very same picture for {self._seconds:g} s")
        return None

    def _shows_noise(self, image: Pixels) -> bool:
        """Return whether this image and the two before it differ by sensor noise.

        Noise moves a pixel's level a little, and then back. Motion and fading move it onwards, or
        by a lot.
        """
        tuning = self._tuning
        # Pixels are picked and not averaged, since averaging removes noise.
        size = (tuning.noise_blocks * tuning.noise_block_side,) * 2
        sample = cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)
        self._samples.append(np.asarray(cv2.cvtColor(sample, cv2.COLOR_RGB2GRAY)))
        if len(self._samples) < 3:
            return False
        steps = np.diff(np.array(self._samples, np.int32), axis=0)
        flickers = (steps[0] * steps[1] < 0) & (np.abs(steps).max(axis=0) <= tuning.max_noise_step)
        moves = steps.all(axis=0) & ~flickers
        blocks = (tuning.noise_blocks, tuning.noise_block_side) * 2
        flickering, moving = (
            flags.reshape(blocks).mean(axis=(1, 3)) for flags in (flickers, moves)
        )
        is_noisy = flickering > tuning.flicker_over_motion * moving + tuning.min_flicker_share
        return bool(is_noisy.mean() > tuning.min_noisy_share)


def _are_equal(one: Pixels, other: Pixels) -> bool:
    # Nearly all frames differ, and a sample of the rows shows that at little cost.
    return np.array_equal(one[::64], other[::64]) and np.array_equal(one, other)
