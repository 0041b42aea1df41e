"""Estimates a network's radius: how far apart two views of one object may lie in its features.

The radius is a prior, and does not come from the lessons. The frames of a lesson are near copies,
so a threshold fitted to their spread would call the object unknown as soon as it turned.
docs/methods.md says how the values were chosen.
"""

from collections.abc import Callable

import cv2
import numpy as np
from scipy.spatial.distance import pdist

from novelty_ros.config.tuning.models import RadiusTuning
from novelty_ros.types.arrays import Floats, Pixels

DINOV2_SMALL_HASH = "cb91f5a740744d75cd51e727105cd3faa2d76b48e1050a750f509f93e624d771"
"""The hash of the weights of vit_small_patch14_dinov2.lvd142m."""
MEASURED_RADII = {DINOV2_SMALL_HASH: 1.0}
"""Radii that were measured on real objects, by the hash of the network's weights."""
PATTERN_SIZE = 224
"""The side of a drawn pattern, in pixels."""


def object_radius(
    weights_hash: str, embed: Callable[[Pixels], Floats], tuning: RadiusTuning = RadiusTuning()
) -> float:
    """Return the measured radius of these weights, or else estimate one from random patterns."""
    if weights_hash in MEASURED_RADII:
        return MEASURED_RADII[weights_hash]
    random = np.random.default_rng(0)
    embeddings = np.stack([embed(_random_pattern(random)) for _ in range(tuning.pattern_count)])
    return float(np.sqrt(tuning.pattern_spread_share * pdist(embeddings, "sqeuclidean").mean()))


def _random_pattern(random: np.random.Generator) -> Pixels:
    """Draw overlapping polygons, with a random palette, size, shape and orientation."""
    palette = random.integers(0, 256, (random.integers(2, 6), 3))
    size = np.exp(random.uniform(np.log(5), np.log(90)))
    flatness = random.uniform(0.05, 1)
    angles = np.linspace(0, 2 * np.pi, random.choice([3, 4, 6, 24]), endpoint=False)
    outline = size * (np.cos(angles) + 1j * flatness * np.sin(angles))
    rotation_sigma = random.uniform(0, 3) ** 2 / 3

    image = np.full((PATTERN_SIZE, PATTERN_SIZE, 3), palette[0], np.uint8)
    for _ in range(int((PATTERN_SIZE / size) ** 2) + 3):
        rotated = (
            outline * random.uniform(0.5, 1.5) * np.exp(-1j * random.normal(0, rotation_sigma))
        )
        corners = np.c_[rotated.real, rotated.imag] + random.uniform(0, PATTERN_SIZE, 2)
        colour = palette[random.integers(len(palette))].tolist()
        cv2.fillPoly(image, [corners.astype(np.int32)], colour, cv2.LINE_AA)
    return image
