"""Finds small spots of another colour. They place the prompts for parts that are under a patch."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.config.tuning.search import SpotTuning
from novelty_ros.types.arrays import Floats, Pixels


class Spots(NamedTuple):
    """The point of each patch that differs most from the median colour around it."""

    contrast: Floats
    """That difference, from 0 to 1, (rows, columns). It is 0 for a plain patch."""
    points: Floats
    """Its x and y in patches, (rows, columns, 2). A plain patch has its centre."""
    boxes: NDArray[np.float64]
    """The box of the spot at that point in patches, (rows, columns, 4). Zeros if it is large."""


def find_spots(pixels: Pixels, shape: tuple[int, ...], tuning: SpotTuning) -> Spots:
    """Return the spots of a window whose patch map has this number of rows and columns."""
    (rows, columns), n = shape, tuning.samples_per_patch
    small = cv2.resize(pixels, (columns * n, rows * n), interpolation=cv2.INTER_AREA)
    surround = cv2.medianBlur(small, tuning.surround_patches * n + 1)
    differences = cv2.GaussianBlur(cv2.absdiff(small, surround).max(axis=2), (3, 3), 0)
    samples = differences.reshape(rows, n, columns, n).swapaxes(1, 2).reshape(rows, columns, n * n)
    contrast, best = samples.max(axis=2), samples.argmax(axis=2)
    has_spot = contrast > tuning.min_contrast
    corners = np.dstack(np.meshgrid(np.arange(columns), np.arange(rows)))
    xy = n * corners + np.dstack([best % n, best // n])
    points = np.where(has_spot[..., None], (xy + 0.5) / n, corners + 0.5)

    differs = (differences > tuning.min_contrast).astype(np.uint8)
    _, numbers, measures, _ = cv2.connectedComponentsWithStats(differs)
    boxes = measures[numbers[xy[..., 1], xy[..., 0]], :4] / n
    is_small = has_spot & (boxes[..., 2:].max(axis=2) <= tuning.max_side_patches)
    return Spots(
        (contrast * has_spot / 255).astype(np.float32),
        points.astype(np.float32),
        boxes * is_small[..., None],
    )
