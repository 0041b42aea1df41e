"""The squared Mahalanobis distance d² from a view to each class mean (Lee et al. 2018).

d² keeps the scale of the backbone's radius, however much has been taught. So it has a threshold
from the first lesson on, whereas the threshold of a scorer has to be learned.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from novelty_ros.config.tuning.fitting import CovarianceTuning
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.types.arrays import Doubles, Floats


@dataclass(frozen=True, eq=False)
class MahalanobisMetric:
    """The class means and their shared covariance, in a form that makes d² quick to compute."""

    global_mean: Floats
    """The mean of the class means, (dimensions,)."""
    whitening: Floats
    """The matrix that turns Mahalanobis into Euclidean distance, (dimensions, dimensions)."""
    centres: Floats
    """The class means, less the global mean and whitened, (labels, dimensions)."""

    @classmethod
    def fit(
        cls, lda: StreamingLDA, radius: float, tuning: CovarianceTuning = CovarianceTuning()
    ) -> "MahalanobisMetric":
        """Fit the metric to the statistics of one or more embeddings of unit length."""
        whitening = whitening_matrix(shrunk_covariance(lda, radius, tuning))
        global_mean = lda.means.mean(axis=0)
        # This scale lets a random direction keep its length.
        whitening *= np.sqrt(len(global_mean) / np.sum(whitening**2))
        centres = (lda.means - global_mean) @ whitening
        return cls(*(array.astype(np.float32) for array in (global_mean, whitening, centres)))

    def with_means(self, means: Doubles) -> "MahalanobisMetric":
        """Return a copy with other class means, (labels, dimensions), and the same covariance."""
        return replace(self, centres=self.whiten(means.astype(np.float32)))

    def distances(self, views: Floats) -> Floats:
        """Return d², (views, labels), for embeddings of shape (views, dimensions)."""
        return squared_euclidean(self.whiten(views), self.centres)

    def distances_without_colour(self, views: Floats, colour_dimensions: int) -> Floats:
        """Return d², (views, labels), with the colour histogram left out of the embeddings."""
        # The whitening matrix is triangular, so colour affects only the last columns.
        whitened = self.whiten(views)[:, :-colour_dimensions]
        centres = self.centres[:, :-colour_dimensions]
        return np.asarray(cdist(whitened, centres, "sqeuclidean"), np.float32)

    def whiten(self, rows: Floats) -> Floats:
        """Return embeddings in the space where the Euclidean distance is d."""
        return (rows - self.global_mean) @ self.whitening


def shrunk_covariance(lda: StreamingLDA, radius: float, tuning: CovarianceTuning) -> Doubles:
    """Return the within-class covariance, shrunk towards an isotropic prior."""
    degrees_of_freedom, dimensions = lda.counts.total() - len(lda.labels), lda.means.shape[1]
    prior = radius**2 / dimensions * np.eye(dimensions)
    measured = tuning.scatter_weight * lda.scatter / (degrees_of_freedom + tuning.prior_examples)
    # Where colours vary from view to view, as on metal, a colour not seen so far means little.
    colours = slice(-tuning.colour_dimensions, None)
    variance = np.diag(lda.scatter)[colours].sum() / max(degrees_of_freedom, 1)
    prior[colours, colours] *= 1 + (variance / tuning.steady_colour_variance) ** 2
    return np.asarray(prior + measured)


def whitening_matrix(covariance: Doubles) -> Doubles:
    """Return the upper triangular W for which W Wᵀ is the inverse of the covariance."""
    factor = np.linalg.cholesky(covariance)
    return np.asarray(solve_triangular(factor, np.eye(len(factor)), lower=True).T, np.float64)


def squared_lengths(rows: Floats) -> Floats:
    """Return the squared Euclidean length of each row."""
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def squared_euclidean(rows: Floats, others: Floats) -> Floats:
    """Return the squared Euclidean distance for each pair of rows, (rows, others)."""
    lengths = squared_lengths(rows)[:, None] + squared_lengths(others)
    return np.asarray(np.maximum(lengths - 2 * rows @ others.T, 0))
