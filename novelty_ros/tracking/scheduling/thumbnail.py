"""Small copies of a box or an image, which show a change at a thousandth of an embedding's cost."""

from collections.abc import Sequence

import cv2
import numpy as np

from novelty_ros.config.tuning.scheduling import ThumbnailTuning
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box


def thumbnail(image: Pixels, box: Box, tuning: ThumbnailTuning) -> Floats:
    """Return the mean colour of each cell of a grid over the box, (side, side, 3)."""
    side, points = tuning.side, tuning.side * tuning.samples_per_cell
    across, down = box.width / points, box.height / points
    to_image = np.array([[across, 0, box.left + across / 2], [0, down, box.top + down / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(image, to_image, (points, points), None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA), np.float32)


def thumbnail_difference(
    reference: Floats, other: Floats, visible: Floats | float, tuning: ThumbnailTuning
) -> float:
    """Return the difference of two thumbnails, relative to the contrast of the first.

    It is about 1 for unrelated things. It is a mean of fourth powers, so that a change in a small
    part counts. `visible` is a mask from `visible_cells`, or 1.0 to compare all cells.
    """
    contrast = cv2.meanStdDev(reference)[1].mean() + tuning.contrast_floor
    fourth_powers = cv2.norm(np.square(reference - other) * visible, cv2.NORM_L2SQR)
    visible_fraction = max(float(np.mean(visible)), tuning.min_visible_fraction)
    return float((fourth_powers / reference.size / visible_fraction) ** 0.25 / contrast)


def visible_cells(box: Box, occluders: Sequence[Box], tuning: ThumbnailTuning) -> Floats:
    """Return a (side, side, 1) mask of a thumbnail: 0 where an occluder touches a cell, else 1."""
    visible = np.ones((tuning.side, tuning.side, 1), np.float32)
    for occluder in occluders:
        part, scale = occluder.intersection(box), np.divide(tuning.side, box[2:])
        left, top = np.floor((np.array(part[:2]) - box[:2]) * scale).astype(int)
        right, bottom = np.ceil((np.array([part.right, part.bottom]) - box[:2]) * scale).astype(int)
        if part.area:
            visible[top:bottom, left:right] = 0
    return visible


def coarse_image(image: Pixels, longer_side: int) -> Pixels:
    """Return the image, shrunk to at most `longer_side` pixels so that its noise averages out."""
    size = coarse_size(image, longer_side)
    fine = cv2.resize(image, [4 * side for side in size], interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.resize(fine, size, interpolation=cv2.INTER_AREA))


def coarse_size(image: Pixels, longer_side: int) -> list[int]:
    """Return the width and the height of an image's coarse image."""
    scale = min(longer_side / max(image.shape[:2]), 1)
    return [max(round(scale * side), 1) for side in image.shape[1::-1]]
