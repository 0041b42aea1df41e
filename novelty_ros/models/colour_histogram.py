"""The colour of the object in a crop, which backbones are trained to overlook.

It is a histogram of hues and of two greys. Brightness moves it little, and so does the faint tint
that a lamp gives to a grey thing.
"""

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.embeddings import COLOUR_DIMENSIONS

HUE_RADIUS = 0.3
"""How far apart the histograms of two views of one object may lie."""
SIDE = 32
HUES = COLOUR_DIMENSIONS - 2
HUE_REACH = 1.5
"""In bins, so that a slight turn of hue is a slight change."""
GREY_TO_COLOURED = (0.12, 0.45)
"""Of saturation."""
BLACK_TO_GREY = (20, 150)
NOISE = 20
"""Added to brightness before dividing by it, since dark pixels have no trustworthy hue."""
ALIKE = 0.1
RIM_PENALTY = 30

_ACROSS = (np.arange(SIDE) + 0.5) / SIDE - 0.5
_MIDDLE_FIRST = np.exp(-(_ACROSS[:, None] ** 2 + _ACROSS**2) / (2 * 0.22**2)).ravel()
_RIM = np.flatnonzero(np.maximum(abs(_ACROSS[:, None]), abs(_ACROSS)) > 0.43)[::4]


def colour_histogram(crop: Pixels) -> Floats:
    """Of unit length, (HUES + 2,). Cube roots of the counts let a small patch of colour tell."""
    small = cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    pixels = small.reshape(-1, 3).astype(np.float32)
    roots = np.cbrt(_on_object(pixels) @ _shares(pixels))
    return np.asarray(roots / np.linalg.norm(roots), np.float32)


def _shares(pixels: Floats) -> Floats:
    """How each pixel is split among the bins, (pixels, bins)."""
    brightness = pixels.max(axis=1)
    chroma = pixels @ np.exp(2j * np.pi * np.arange(3) / 3)
    coloured = np.interp(abs(chroma) / (brightness + NOISE), GREY_TO_COLOURED, (0, 1))
    turn = np.angle(chroma)[:, None] / (2 * np.pi) * HUES - np.arange(HUES)
    hue = np.maximum(HUE_REACH - abs((turn + HUES / 2) % HUES - HUES / 2), 0)
    hue *= coloured[:, None] / hue.sum(axis=1, keepdims=True)
    light = np.interp(brightness, BLACK_TO_GREY, (0, 1))
    return np.column_stack([hue, (1 - coloured) * light, (1 - coloured) * (1 - light)])


def _on_object(pixels: Floats) -> Floats:
    """A pixel counts for more in the middle, and if it is unlike the crop's margin."""
    brightness = pixels.max(axis=1, keepdims=True) + NOISE
    looks = np.hstack([pixels / brightness, np.log(brightness) / 2])
    like_rim = np.exp(-cdist(looks, looks[_RIM], "sqeuclidean") / (2 * ALIKE**2)).mean(axis=1)
    return np.asarray(_MIDDLE_FIRST / (1 + RIM_PENALTY * like_rim), np.float32)
