"""Kernel functions for KNFST: Gaussian (RBF), histogram intersection, and its exponential.

The histogram kernels need features that are not negative. So each dimension counts as two bins,
one for each sign, and the bins are normalised to a sum of one. Then Σ min(a, b) = 1 - ‖a - b‖₁ / 2.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from novelty_ros.config.settings import Kernel
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.embeddings import squared_distance


@dataclass(frozen=True)
class KernelFunction:
    """A similarity between embeddings, which is 1 for equal ones and less for all others."""

    kind: Kernel
    radius: float
    gaussian_width: float
    """In squared radii. The histogram kernels do not use it."""

    def __call__(self, rows: Floats, others: Floats) -> Doubles:
        """Return the kernel value for each pair of unit-length embeddings, (rows, others)."""
        if self.kind is Kernel.GAUSSIAN:
            squared = squared_distance(rows.astype(np.float64), others)
            return np.asarray(np.exp(-squared / (self.gaussian_width * self.radius**2)))
        l1 = cdist(_l1_normalised(rows), _l1_normalised(others), "cityblock")
        return np.asarray(1 - l1 / 2 if self.kind is Kernel.INTERSECTION else np.exp(-l1))


def _l1_normalised(rows: Floats) -> Floats:
    return np.asarray(rows / np.abs(rows).sum(axis=1, keepdims=True))
