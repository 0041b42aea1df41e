"""Image augmentation: altered copies of a crop, to test whether a prediction is consistent.

A prediction that changes on the copies is not safe to learn from. Each copy gets a few operations
of the kind that RandAugment uses (Cubuk et al. 2020). No operation changes the hue or mirrors the
image, because either may be what distinguishes two labels.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from novelty_ros.config.tuning.augmentation import AugmentationTuning
from novelty_ros.types.arrays import Pixels

COMMITTEE_SIZE = 3
"""The number of copies in a committee. It is part of the message format between the nodes."""


def altered(
    crop: Pixels, random: Generator, tuning: AugmentationTuning = AugmentationTuning()
) -> Pixels:
    """Return a randomly augmented copy of the crop, of the same shape."""
    for index in random.choice(len(_OPERATIONS), tuning.operations_per_copy, replace=False):
        crop = _OPERATIONS[index](crop, random, tuning)
    return crop


def committee(crop: Pixels, tuning: AugmentationTuning = AugmentationTuning()) -> list[Pixels]:
    """Return the augmented copies of a crop. The seed is fixed, so that results repeat."""
    random = np.random.default_rng(0)
    return [altered(crop, random, tuning) for _ in range(COMMITTEE_SIZE)]


def _warp(crop: Pixels, linear: list[list[float]], shift: tuple[float, float] = (0, 0)) -> Pixels:
    """Apply a 2 x 2 matrix about the crop's centre, then a shift given as shares of its size."""
    size = np.array(crop.shape[1::-1])
    matrix = np.c_[linear, size / 2 - np.dot(linear, size / 2) + size * shift]
    return np.asarray(cv2.warpAffine(crop, matrix, size.tolist(), borderMode=cv2.BORDER_REPLICATE))


def _signed_strength(random: Generator, maximum: float) -> float:
    return float(random.choice([-1, 1]) * random.uniform(maximum / 2, maximum))


def _rotate(crop: Pixels, random: Generator, tuning: AugmentationTuning) -> Pixels:
    angle = np.radians(_signed_strength(random, tuning.max_rotation_degrees))
    return _warp(crop, [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _shear(crop: Pixels, random: Generator, tuning: AugmentationTuning) -> Pixels:
    return _warp(crop, [[1, _signed_strength(random, tuning.max_shear)], [0, 1]])


def _translate(crop: Pixels, random: Generator, tuning: AugmentationTuning) -> Pixels:
    shift = _signed_strength(random, tuning.max_shift), _signed_strength(random, tuning.max_shift)
    return _warp(crop, [[1, 0], [0, 1]], shift)


def _zoom(crop: Pixels, random: Generator, tuning: AugmentationTuning) -> Pixels:
    scale = 1 + _signed_strength(random, tuning.max_zoom)
    return _warp(crop, [[scale, 0], [0, scale]])


def _adjust_gamma(crop: Pixels, random: Generator, tuning: AugmentationTuning) -> Pixels:
    levels = 255 * np.linspace(0, 1, 256) ** np.exp(_signed_strength(random, tuning.max_log_gamma))
    return np.asarray(cv2.LUT(crop, levels.astype(np.uint8)))


def _blur(crop: Pixels, random: Generator, tuning: AugmentationTuning) -> Pixels:
    sigma = random.uniform(tuning.min_blur_sigma, tuning.max_blur_sigma) * min(crop.shape[:2])
    return np.asarray(cv2.GaussianBlur(crop, (0, 0), sigma))


_OPERATIONS: list[Callable[[Pixels, Generator, AugmentationTuning], Pixels]] = [
    _rotate,
    _shear,
    _translate,
    _zoom,
    _adjust_gamma,
    _blur,
]
