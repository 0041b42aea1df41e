"""How strange a view is for each label. Higher is stranger.

The plain score is the squared Mahalanobis distance d² to the label's mean (Lee et al. 2018). An odd
view of a known thing is far from every label, whereas a look-alike is typical of all that was
taught and yet fits no label. So the relative score (after Ren et al. 2021) divides by the squared
distance t² under one Gaussian of all examples, which is 1 for a typical one:

    d² / min(t², cap) ^ reliance

The cap keeps strange what is far from everything. It falls as labels add up, since new views of
known things then come closer to being typical.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.scene import COLOUR_DIMENSIONS, Doubles, Floats
from novelty_ros.settings import Scoring

SCATTER_WEIGHT = 6
"""Of the scatter, against the round prior that keeps near copies from making it narrow."""
PRIOR_EXAMPLES = 300
"""How many examples it takes for the scatter to be half believed."""
PRIOR_LABELS = 3
"""How many other labels it takes for the Gaussian of all examples to be half relied on."""
ODDNESS = (0.1, 2.5)
"""The least and the most that t² counts for."""
LOWEST_CAP, CAP_A_LABEL = 1.4, 40


class Scores(NamedTuple):
    """Each is (views, labels)."""

    distances: Floats
    """Squared, and on the scale of the backbone's radius however much has been taught."""
    strangeness: Floats


@dataclass(frozen=True, eq=False)
class Scorer:
    middle: Floats
    """The mean of the labels' means, (dimensions,)."""
    whitening: Floats
    """Turns Mahalanobis distance into Euclidean distance, (dimensions, dimensions)."""
    centres: Floats
    """The labels' means, from the middle and whitened, (labels, dimensions)."""
    overall: Floats
    """Turns an offset from the middle into a vector of length t, (dimensions, dimensions)."""
    reliance: float

    @classmethod
    def fit(cls, lda: StreamingLDA, radius: float, scoring: Scoring) -> "Scorer":
        """From unit-length embeddings. Needs at least one."""
        means, scatter = lda.means(), lda.scatter()
        labels, dimensions = means.shape
        freedom, middle = lda.counts.total() - labels, means.mean(axis=0)
        between = (means - middle).T @ (means - middle) / labels

        prior = radius**2 / dimensions * np.eye(dimensions)
        within = prior + SCATTER_WEIGHT * scatter / (freedom + PRIOR_EXAMPLES)
        whitening = _inverse_root(within)
        # Scaled so that a random direction keeps its length.
        whitening *= np.sqrt(dimensions / np.sum(whitening**2))

        overall = _inverse_root(within + SCATTER_WEIGHT * between)
        typical = np.sum(overall * ((prior / 100 + scatter / max(freedom, 1) + between) @ overall))
        reliance = (labels - 1) / (labels - 1 + PRIOR_LABELS)
        return cls(
            middle.astype(np.float32),
            whitening.astype(np.float32),
            ((means - middle) @ whitening).astype(np.float32),
            (overall / np.sqrt(typical)).astype(np.float32),
            reliance if scoring is Scoring.RELATIVE else 0.0,
        )

    def recentred(self, means: Doubles) -> "Scorer":
        """With other labels' means, (labels, dimensions), under the same covariance."""
        return replace(self, centres=(means.astype(np.float32) - self.middle) @ self.whitening)

    def score(self, views: Floats) -> Scores:
        """Of (views, dimensions)."""
        whitened = (views - self.middle) @ self.whitening
        distances = _squared(whitened)[:, None] - 2 * whitened @ self.centres.T
        distances = np.maximum(distances + _squared(self.centres), 0)
        cap = min(ODDNESS[1], LOWEST_CAP + CAP_A_LABEL / len(self.centres))
        oddness = np.clip(_squared((views - self.middle) @ self.overall), ODDNESS[0], cap)
        return Scores(distances, distances / oddness[:, None] ** self.reliance)

    def distances_without_colour(self, views: Floats) -> Floats:
        """(views, labels). The whitening is triangular, so colour reaches only its last columns."""
        whitened = ((views - self.middle) @ self.whitening)[:, :-COLOUR_DIMENSIONS]
        centres = self.centres[:, :-COLOUR_DIMENSIONS]
        return np.asarray(cdist(whitened, centres, "sqeuclidean"), np.float32)


def _squared(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def _inverse_root(covariance: Doubles) -> Doubles:
    root = np.linalg.cholesky(covariance)
    return np.asarray(solve_triangular(root, np.eye(len(root)), lower=True).T, np.float64)
