"""The grid of a window's patches, and which of them need a feature of their own.

The patch network's time grows with the patches that it computes. Where a window has not changed,
one patch stands in for a whole square of them.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from novelty_ros.config.tuning.search import PatchGridTuning
from novelty_ros.types.arrays import Flags, Pixels


def grid_shape(image: Pixels, patch_count: int) -> tuple[int, int]:
    """Return the rows and columns that divide an image into about that many square patches."""
    scale = math.sqrt(patch_count / (image.shape[0] * image.shape[1]))
    rows, columns = (min(max(round(side * scale), 1), patch_count) for side in image.shape[:2])
    return rows, columns


def stand_ins(has_changed: Flags, tuning: PatchGridTuning) -> NDArray[np.intp]:
    """Return for each patch the number of the patch that stands in for it, counted row by row."""
    numbers, side = np.arange(has_changed.size).reshape(has_changed.shape), tuning.unchanged_side
    last = np.reshape(np.subtract(numbers.shape, 1), (2, 1, 1))
    middles = numbers[tuple(np.minimum(np.indices(numbers.shape) // side * side + side // 2, last))]
    needed = middles[ndimage.maximum_filter(has_changed, 2 * tuning.context_patches + 1)]
    return np.where(np.isin(middles, needed), numbers, middles)
