"""The colours of a box: quick enough for every frame, and what the backbone sees least."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box

BANDS, BAND_ROWS, COLUMNS = 3, 6, 12
# In OpenCV's 8-bit Lab, where 128 is grey. Few things are more colourful than these.
LIGHTNESS = np.linspace(20, 235, 7)
CHROMA = 128 + np.array([-40, -20, -8, 0, 8, 20, 40])
MIDDLE_FIRST = np.tile(np.hanning(COLUMNS + 2)[1:-1] ** 2, BAND_ROWS)
"""The sides of a box are mostly background."""


def _shares(bins: NDArray[Any]) -> Floats:
    """For each 8-bit value, how it is split between its two nearest bins."""
    return np.array([np.interp(range(256), bins, one) for one in np.eye(len(bins))], np.float32).T


_LIGHTNESS, _CHROMA = _shares(LIGHTNESS), _shares(CHROMA)


def colours(image: Pixels, box: Box) -> Floats:
    """The roots of a histogram for each of three bands, top to bottom. Of unit length."""
    box = box.within(Box.around(image))
    crop = image[int(box.top) : math.ceil(box.bottom), int(box.left) : math.ceil(box.right)]
    small = cv2.resize(crop, (COLUMNS, BANDS * BAND_ROWS), interpolation=cv2.INTER_AREA)
    lab = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2Lab), np.uint8).reshape(BANDS, -1, 3)
    lightness = _LIGHTNESS[lab[..., 0]] * MIDDLE_FIRST[:, None]
    chroma = _CHROMA[lab[..., 1], :, None] * _CHROMA[lab[..., 2], None, :]
    counts = lightness.transpose(0, 2, 1) @ chroma.reshape(*lab.shape[:2], -1)
    return np.asarray(np.sqrt(counts.ravel() / counts.sum()), np.float32)


def colour_distance(ones: Floats, others: Floats) -> Floats:
    """Hellinger's, in 0..1, for each pair of rows."""
    return np.sqrt(np.maximum(1 - ones @ others.T, 0), dtype=np.float32)
