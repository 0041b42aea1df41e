"""How far apart two views of one object may lie, in a backbone's embedding space.

This is a prior, and does not come from the lessons: a lesson's frames are near copies, so a limit
fitted to their spread would call the object unknown as soon as it turned. docs/methods.md says how
the figures here were chosen.
"""

from collections.abc import Callable

import cv2
import numpy as np
from scipy.spatial.distance import pdist

from novelty_ros.types.arrays import Floats, Pixels

MEASURED = {
    # vit_small_patch14_dinov2.lvd142m
    "cb91f5a740744d75cd51e727105cd3faa2d76b48e1050a750f509f93e624d771": 1.0,
}
PATTERNS = 32
PATTERN_SIZE = 224
SHARE_OF_PATTERN_SPREAD = 0.85
"""The squared radius, over the mean squared distance between unrelated patterns."""


def object_radius(weights_hash: str, embed: Callable[[Pixels], Floats]) -> float:
    """The measured radius or, for other weights, one estimated from drawn patterns."""
    if weights_hash in MEASURED:
        return MEASURED[weights_hash]
    random = np.random.default_rng(0)
    embeddings = np.stack([embed(_pattern(random)) for _ in range(PATTERNS)])
    return float(np.sqrt(SHARE_OF_PATTERN_SPREAD * pdist(embeddings, "sqeuclidean").mean()))


def _pattern(random: np.random.Generator) -> Pixels:
    """A heap of polygons, with a palette, size, shape and grain of its own."""
    palette = random.integers(0, 256, (random.integers(2, 6), 3))
    size = np.exp(random.uniform(np.log(5), np.log(90)))
    flatness = random.uniform(0.05, 1)
    angles = np.linspace(0, 2 * np.pi, random.choice([3, 4, 6, 24]), endpoint=False)
    outline = size * (np.cos(angles) + 1j * flatness * np.sin(angles))
    disorder = random.uniform(0, 3) ** 2 / 3

    image = np.full((PATTERN_SIZE, PATTERN_SIZE, 3), palette[0], np.uint8)
    for _ in range(int((PATTERN_SIZE / size) ** 2) + 3):
        turned = outline * random.uniform(0.5, 1.5) * np.exp(-1j * random.normal(0, disorder))
        corners = np.c_[turned.real, turned.imag] + random.uniform(0, PATTERN_SIZE, 2)
        colour = palette[random.integers(len(palette))].tolist()
        cv2.fillPoly(image, [corners.astype(np.int32)], colour, cv2.LINE_AA)
    return image
