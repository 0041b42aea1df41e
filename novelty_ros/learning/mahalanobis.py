"""The squared Mahalanobis distance d² from a view to each label's mean (Lee et al. 2018).

Its scale is that of the backbone's radius, however much has been taught. So it has a limit from the
first lesson on, whereas a scorer's limit has to be learned.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.embeddings import COLOUR_DIMENSIONS

SCATTER_WEIGHT = 6
"""Of the scatter, against the round prior that keeps near copies from making it narrow."""
PRIOR_EXAMPLES = 300
"""How many examples it takes for the scatter to be half believed."""


@dataclass(frozen=True, eq=False)
class Mahalanobis:
    middle: Floats
    """The mean of the labels' means, (dimensions,)."""
    whitening: Floats
    """Turns Mahalanobis distance into Euclidean distance, (dimensions, dimensions)."""
    centres: Floats
    """The labels' means, from the middle and whitened, (labels, dimensions)."""

    @classmethod
    def fit(cls, lda: StreamingLDA, radius: float) -> "Mahalanobis":
        """From unit-length embeddings. Needs at least one."""
        whitening, middle = inverse_root(covariance(lda, radius)), lda.means.mean(axis=0)
        # Scaled so that a random direction keeps its length.
        whitening *= np.sqrt(len(middle) / np.sum(whitening**2))
        centres = (lda.means - middle) @ whitening
        return cls(*(array.astype(np.float32) for array in (middle, whitening, centres)))

    def recentred(self, means: Doubles) -> "Mahalanobis":
        """With other labels' means, (labels, dimensions), under the same covariance."""
        return replace(self, centres=(means.astype(np.float32) - self.middle) @ self.whitening)

    def distances(self, views: Floats) -> Floats:
        """From (views, dimensions) to (views, labels)."""
        return squared_distances((views - self.middle) @ self.whitening, self.centres)

    def distances_without_colour(self, views: Floats) -> Floats:
        """The whitening is triangular, so colour reaches only its last columns."""
        whitened = ((views - self.middle) @ self.whitening)[:, :-COLOUR_DIMENSIONS]
        centres = self.centres[:, :-COLOUR_DIMENSIONS]
        return np.asarray(cdist(whitened, centres, "sqeuclidean"), np.float32)


def covariance(lda: StreamingLDA, radius: float) -> Doubles:
    """Of one label's views."""
    freedom, dimensions = lda.counts.total() - len(lda.labels), lda.means.shape[1]
    prior = radius**2 / dimensions * np.eye(dimensions)
    return np.asarray(prior + SCATTER_WEIGHT * lda.scatter / (freedom + PRIOR_EXAMPLES))


def inverse_root(matrix: Doubles) -> Doubles:
    root = np.linalg.cholesky(matrix)
    return np.asarray(solve_triangular(root, np.eye(len(root)), lower=True).T, np.float64)


def squared_lengths(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def squared_distances(ones: Floats, others: Floats) -> Floats:
    lengths = squared_lengths(ones)[:, None] + squared_lengths(others)
    return np.asarray(np.maximum(lengths - 2 * ones @ others.T, 0))
