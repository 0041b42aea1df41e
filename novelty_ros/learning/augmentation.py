"""Altered copies of a crop. An answer that does not survive them is not to be learned from.

Each copy has three of RandAugment's kinds of change (Cubuk et al. 2020). None turns the hue or
mirrors the picture, since either may be what tells two labels apart.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from novelty_ros.types.arrays import Pixels

MEMBERS, CHANGES = 3, 3


def altered(crop: Pixels, random: Generator) -> Pixels:
    for number in random.choice(len(_CHANGES), CHANGES, replace=False):
        crop = _CHANGES[number](crop, random)
    return crop


def committee(crop: Pixels) -> list[Pixels]:
    """Always the same changes, so that a result repeats."""
    random = np.random.default_rng(0)
    return [altered(crop, random) for _ in range(MEMBERS)]


def _warped(crop: Pixels, linear: list[list[float]], shift: tuple[float, float] = (0, 0)) -> Pixels:
    size = np.array(crop.shape[1::-1])
    matrix = np.c_[linear, size / 2 - np.dot(linear, size / 2) + size * shift]
    return np.asarray(cv2.warpAffine(crop, matrix, size.tolist(), borderMode=cv2.BORDER_REPLICATE))


def _either_way(random: Generator, most: float) -> float:
    return float(random.choice([-1, 1]) * random.uniform(most / 2, most))


def _turned(crop: Pixels, random: Generator) -> Pixels:
    angle = np.radians(_either_way(random, 15))
    return _warped(crop, [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _sheared(crop: Pixels, random: Generator) -> Pixels:
    return _warped(crop, [[1, _either_way(random, 0.2)], [0, 1]])


def _shifted(crop: Pixels, random: Generator) -> Pixels:
    return _warped(crop, [[1, 0], [0, 1]], (_either_way(random, 0.1), _either_way(random, 0.1)))


def _zoomed(crop: Pixels, random: Generator) -> Pixels:
    scale = 1 + _either_way(random, 0.2)
    return _warped(crop, [[scale, 0], [0, scale]])


def _relit(crop: Pixels, random: Generator) -> Pixels:
    levels = 255 * np.linspace(0, 1, 256) ** np.exp(_either_way(random, 0.4))
    return np.asarray(cv2.LUT(crop, levels.astype(np.uint8)))


def _softened(crop: Pixels, random: Generator) -> Pixels:
    spread = random.uniform(0.004, 0.008) * min(crop.shape[:2])
    return np.asarray(cv2.GaussianBlur(crop, (0, 0), spread))


_CHANGES: list[Callable[[Pixels, Generator], Pixels]] = [
    _turned,
    _sheared,
    _shifted,
    _zoomed,
    _relit,
    _softened,
]
