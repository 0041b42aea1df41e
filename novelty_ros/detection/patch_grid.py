"""The grid of a window's patches, and which of them need a feature of their own.

The patch network's time grows with the patches that it computes. Where a window is plain, or has
not changed, one patch stands in for a whole square of them.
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


def stand_ins(has_detail: Flags, is_wanted: Flags, tuning: PatchGridTuning) -> NDArray[np.intp]:
    """Return for each patch the number of the patch that stands in for it, counted row by row."""
    chosen = numbers = np.arange(has_detail.size).reshape(has_detail.shape)
    places, reach = np.indices(numbers.shape), 2 * tuning.context_patches + 1
    last = np.reshape(numbers.shape, (2, 1, 1)) - 1
    for side, needs_more in (tuning.plain_side, has_detail), (tuning.unwanted_side, is_wanted):
        middles = numbers[tuple(np.minimum(places // side * side + (side - 1) // 2, last))]
        needed = middles[ndimage.maximum_filter(needs_more, reach)]
        chosen = np.where(np.isin(middles, needed), chosen, middles)
    return chosen
