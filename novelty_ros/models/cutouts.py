"""Embeds an object inside its mask, in a way that hardly depends on its rotation.

The object is rotated to align it with the axes, and is put on plain grey. The network's features
are averaged over four quarter turns of that square, and joined with a histogram of its colours.
A faint upright thumbnail decides between labels that differ only by a rotation.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np

from novelty_ros.config.tuning.search import CutoutTuning
from novelty_ros.geometry.rotated_rect import RotatedRect
from novelty_ros.models.colour_histogram import masked_histogram
from novelty_ros.models.inputs import resized
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.embeddings import unit_length
from novelty_ros.types.mask import Mask

GREY = np.array([124, 116, 104], np.float32)
"""ImageNet's mean colour, which is zero in a network's input."""


class CutoutEmbedder:
    """Computes `Cutout.embedding`. `features` maps squares of `side_px` to unit-length features."""

    def __init__(
        self, features: Callable[[Pixels], Floats], side_px: int, tuning: CutoutTuning
    ) -> None:
        self._features, self._side_px, self._tuning = features, side_px, tuning
        blank = np.zeros((1, side_px, side_px, 3), np.uint8)
        self.dimensions = (
            features(blank).shape[1] + tuning.layout_side**2 + tuning.colour_dimensions
        )

    def embed(self, image: Pixels, mask: Mask) -> Floats:
        """Return the embedding of the object in a mask, with unit length."""
        square, alpha = _aligned_square(image, mask, self._side_px, self._tuning.margin)
        on_grey = (GREY + alpha[..., None] * (square - GREY)).astype(np.uint8)
        turns = np.stack([np.rot90(on_grey, turn) for turn in range(4)])
        features = unit_length(self._features(turns).mean(axis=0))
        colours = masked_histogram(square, alpha, self._tuning)
        shares = self._tuning.layout_share, self._tuning.colour_share
        parts = features, _layout(image, mask, self._tuning), colours
        weights = np.sqrt([1 - sum(shares), *shares])
        return unit_length(
            np.concatenate([w * part for w, part in zip(weights, parts, strict=True)])
        )


def _layout(image: Pixels, mask: Mask, tuning: CutoutTuning) -> Floats:
    """Return where the upright object is lighter or darker than its mean, with a length under 1."""
    rows, columns = mask.bitmap.shape
    pixels = image[mask.top : mask.top + rows, mask.left : mask.left + columns]
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    deviations, side = (grey - grey[mask.bitmap].mean()) * mask.bitmap, tuning.layout_side
    cells = cv2.resize(deviations, (side, side), interpolation=cv2.INTER_AREA).ravel()
    return np.asarray(cells / (np.linalg.norm(cells) + tuning.layout_floor * side), np.float32)


def _aligned_square(
    image: Pixels, mask: Mask, side_px: int, margin: float
) -> tuple[Pixels, Floats]:
    """Return a square around an object, turned to fit it tightly, and its mask from 0 to 1."""
    bitmap = mask.bitmap.astype(np.uint8)
    tight = RotatedRect.around(bitmap)
    extent = tight.sides.max() * (1 + 2 * margin)
    # A large object is turned at a multiple of the size and then shrunk, which avoids aliasing.
    large = side_px * math.ceil(extent / side_px)
    transform = tight._replace(sides=np.full(2, extent)).transform_to((large, large))
    rows, columns = bitmap.shape
    pixels = image[mask.top : mask.top + rows, mask.left : mask.left + columns]
    square = cv2.warpAffine(
        pixels, transform, (large, large), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    alpha = cv2.warpAffine(255 * bitmap, transform, (large, large))
    small, weights = (resized(np.asarray(part), side_px, side_px) for part in (square, alpha))
    return small, np.asarray(weights / 255, np.float32)
