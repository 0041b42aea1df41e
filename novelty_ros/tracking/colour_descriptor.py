"""A colour histogram of a box, for data association.

It is fast enough for every frame, and colour is what the backbone's network is least sensitive to.
"""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box

BANDS = 3
"""The number of horizontal bands of a box, each of which has its own histogram."""
BAND_ROWS, COLUMNS = 6, 12
"""The size in pixels to which each band is resized."""
LIGHTNESS_BINS = np.linspace(20, 235, 7)
"""The centres of the bins for L, in OpenCV's 8-bit Lab."""
CHROMA_BINS = 128 + np.array([-40, -20, -8, 0, 8, 20, 40])
"""The centres of the bins for a and b, where 128 is grey. Few things are more colourful."""
PIXEL_WEIGHTS = np.tile(np.hanning(COLUMNS + 2)[1:-1] ** 2, BAND_ROWS)
"""The weight of each pixel of a band. It is low at the sides, which are mostly background."""


def _soft_bins(bins: NDArray[Any]) -> Floats:
    """Return how each 8-bit value is split between its two nearest bins, (256, bins)."""
    return np.array([np.interp(range(256), bins, one) for one in np.eye(len(bins))], np.float32).T


_LIGHTNESS, _CHROMA = _soft_bins(LIGHTNESS_BINS), _soft_bins(CHROMA_BINS)


def colour_descriptor(image: Pixels, box: Box) -> Floats:
    """Return the square roots of the bands' Lab histograms, top to bottom, as one unit vector."""
    box = box.intersection(Box.around(image))
    crop = image[int(box.top) : math.ceil(box.bottom), int(box.left) : math.ceil(box.right)]
    small = cv2.resize(crop, (COLUMNS, BANDS * BAND_ROWS), interpolation=cv2.INTER_AREA)
    lab = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2Lab), np.uint8).reshape(BANDS, -1, 3)
    lightness = _LIGHTNESS[lab[..., 0]] * PIXEL_WEIGHTS[:, None]
    chroma = _CHROMA[lab[..., 1], :, None] * _CHROMA[lab[..., 2], None, :]
    counts = lightness.transpose(0, 2, 1) @ chroma.reshape(*lab.shape[:2], -1)
    return np.asarray(np.sqrt(counts.ravel() / counts.sum()), np.float32)


def colour_distance(descriptors: Floats, others: Floats) -> Floats:
    """Return the Hellinger distance, from 0 to 1, between each pair of rows, (n, m)."""
    return np.sqrt(np.maximum(1 - descriptors @ others.T, 0), dtype=np.float32)
