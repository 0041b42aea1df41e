"""How alike two embeddings are: 1 for the same, and less for others.

The histogram kernels need features that are not negative. So each dimension is two bins, one for
either sign, and the bins add up to one. Then Σ min(a, b) = 1 - ‖a - b‖₁ / 2.
"""

import numpy as np
from scipy.spatial.distance import cdist

from novelty_ros.config.settings import Kernel
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.embeddings import squared_distance

WIDTH = 2.0
"""Of the Gaussian, in squared radii."""


def likeness(kernel: str, ones: Floats, others: Floats, radius: float) -> Doubles:
    """For each pair of unit-length rows, (ones, others)."""
    if Kernel(kernel) is Kernel.GAUSSIAN:
        squared = squared_distance(ones.astype(np.float64), others)
        return np.asarray(np.exp(-squared / (WIDTH * radius**2)))
    apart = cdist(_histograms(ones), _histograms(others), "cityblock")
    return np.asarray(1 - apart / 2 if kernel == Kernel.INTERSECTION else np.exp(-apart))


def _histograms(rows: Floats) -> Floats:
    return np.asarray(rows / np.abs(rows).sum(axis=1, keepdims=True))
