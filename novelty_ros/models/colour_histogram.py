"""Describes the colour of the object in a crop, which backbones are trained to ignore.

The histogram has bins for hues, and two bins for light and dark grey. It changes little with
brightness, or with the faint tint that a lamp gives to a grey object.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from novelty_ros.config.tuning.models import EmbeddingTuning
from novelty_ros.config.tuning.search import CutoutTuning
from novelty_ros.types.arrays import Doubles, Floats, Pixels
from novelty_ros.types.embeddings import COLOUR_DIMENSIONS, unit_length

HUE_BINS = COLOUR_DIMENSIONS - 2
"""The number of bins for hues. The other two are for greys."""


def colour_histogram(crop: Pixels, tuning: EmbeddingTuning = EmbeddingTuning()) -> Floats:
    """Return the crop's histogram, of unit length and shape (COLOUR_DIMENSIONS,).

    It holds the cube roots of the counts, so that a small patch of colour still has an effect.
    """
    side = tuning.histogram_side_px
    small = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
    pixels = small.reshape(-1, 3).astype(np.float32)
    roots = np.cbrt(_foreground_weights(pixels, tuning) @ _bin_memberships(pixels, tuning))
    return np.asarray(roots / np.linalg.norm(roots), np.float32)


def masked_histogram(square: Pixels, alpha: Floats, tuning: CutoutTuning) -> Floats:
    """Return the histogram of the pixels in a mask, of unit length, (tuning.colour_dimensions,).

    A mask keeps the background out, so this histogram can be finer than a crop's.
    """
    side = EmbeddingTuning.histogram_side_px
    small, weights = (
        cv2.resize(a, (side, side), interpolation=cv2.INTER_AREA) for a in (square, alpha)
    )
    pixels = small.reshape(-1, 3).astype(np.float32)
    hue, saturation, light = _hue_saturation_light(pixels, tuning.hue_bins, EmbeddingTuning())
    grey = np.interp(saturation, (tuning.grey_saturation, tuning.pale_saturation), (1, 0))
    vivid = np.interp(saturation, (tuning.pale_saturation, tuning.vivid_saturation), (0, 1))
    hue /= hue.sum(axis=1, keepdims=True)
    pale = 1 - grey - vivid
    bins = [hue * pale[:, None], hue * vivid[:, None], grey * light, grey * (1 - light)]
    return unit_length(np.sqrt(np.maximum(weights.ravel() @ np.column_stack(bins), 0)))


def _bin_memberships(pixels: Floats, tuning: EmbeddingTuning) -> Floats:
    """Return how each pixel is divided among the bins, with shape (pixels, bins)."""
    hue, saturation, light = _hue_saturation_light(pixels, HUE_BINS, tuning)
    coloured = np.interp(saturation, (tuning.grey_saturation, tuning.coloured_saturation), (0, 1))
    hue *= coloured[:, None] / hue.sum(axis=1, keepdims=True)
    return np.column_stack([hue, (1 - coloured) * light, (1 - coloured) * (1 - light)])


def _hue_saturation_light(
    pixels: Floats, hue_bins: int, tuning: EmbeddingTuning
) -> tuple[Doubles, Doubles, Doubles]:
    """Return each pixel's weight for each hue, its saturation, and its lightness from 0 to 1."""
    brightness = pixels.max(axis=1)
    chroma = pixels @ np.exp(2j * np.pi * np.arange(3) / 3)
    offset = np.angle(chroma)[:, None] / (2 * np.pi) * hue_bins - np.arange(hue_bins)
    distance = abs((offset + hue_bins / 2) % hue_bins - hue_bins / 2)
    return (
        np.maximum(tuning.hue_spread_bins - distance, 0),
        abs(chroma) / (brightness + tuning.brightness_offset),
        np.interp(brightness, (tuning.dark_brightness, tuning.light_brightness), (0, 1)),
    )


def _foreground_weights(pixels: Floats, tuning: EmbeddingTuning) -> Floats:
    """Return each pixel's weight, which is higher near the centre and if unlike the border."""
    centre_weights, border = _pixel_layout(tuning)
    brightness = pixels.max(axis=1, keepdims=True) + tuning.brightness_offset
    appearance = np.hstack([pixels / brightness, np.log(brightness) / 2])
    distances = cdist(appearance, appearance[border], "sqeuclidean")
    similarity = np.exp(-distances / (2 * tuning.background_sigma**2)).mean(axis=1)
    return np.asarray(centre_weights / (1 + tuning.background_penalty * similarity), np.float32)


@cache
def _pixel_layout(tuning: EmbeddingTuning) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return each pixel's weight by its position, and the indices of the sampled border pixels."""
    x = (np.arange(tuning.histogram_side_px) + 0.5) / tuning.histogram_side_px - 0.5
    centre_weights = np.exp(-(x[:, None] ** 2 + x**2) / (2 * tuning.centre_sigma**2)).ravel()
    border = np.flatnonzero(np.maximum(abs(x[:, None]), abs(x)) > tuning.border_start)
    return centre_weights, border[:: tuning.border_stride]
