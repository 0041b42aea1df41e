"""A box in a few pixels: enough to tell that it has changed, at a thousandth of an embedding."""

from collections.abc import Sequence

import cv2
import numpy as np

from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box

SIDE, SAMPLES = 16, 3
"""Cells a side, and points a cell's side."""
PLAIN = 20
"""Grey levels, added to a sketch's contrast so that noise on a plain box is no change."""
LEAST_SHOWN = 0.3
CELLS = 80
"""Along a whole picture's longer side."""


def thumbnail(image: Pixels, box: Box) -> Floats:
    points = SIDE * SAMPLES
    across, down = box.width / points, box.height / points
    to_image = np.array([[across, 0, box.left + across / 2], [0, down, box.top + down / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(image, to_image, (points, points), None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.float32)


def difference(one: Floats, other: Floats, shown: Floats | float = 1.0) -> float:
    """About 1 for unrelated things. Fourth powers let a change in a small part tell."""
    contrast = cv2.meanStdDev(one)[1].mean() + PLAIN
    fourths = cv2.norm(np.square(one - other) * shown, cv2.NORM_L2SQR)
    return float((fourths / one.size / max(float(np.mean(shown)), LEAST_SHOWN)) ** 0.25 / contrast)


def cells_shown(box: Box, hidden: Sequence[Box]) -> Floats:
    """0 for each cell of the box's sketch that one of the others touches, and 1 for the rest."""
    shown = np.ones((SIDE, SIDE, 1), np.float32)
    for other in hidden:
        part, scale = other.within(box), np.divide(SIDE, box[2:])
        left, top = np.floor((np.array(part[:2]) - box[:2]) * scale).astype(int)
        right, bottom = np.ceil((np.array([part.right, part.bottom]) - box[:2]) * scale).astype(int)
        shown[top:bottom, left:right] = 0 if part.area else shown[top:bottom, left:right]
    return shown


def coarse_image(image: Pixels) -> Pixels:
    """All of a picture, coarsely enough to even out its noise."""
    scale = min(CELLS / max(image.shape[:2]), 1)
    size = np.maximum(np.round(np.multiply(image.shape[1::-1], scale)), 1).astype(int)
    fine = cv2.resize(image, (4 * size).tolist(), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.resize(fine, size.tolist(), interpolation=cv2.INTER_AREA))
