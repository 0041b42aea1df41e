"""The relative Mahalanobis distance, after Ren et al. (2021).

An odd view of a known thing is far from every label, whereas a look-alike is typical of all that
was taught and yet fits no label. So d² is divided by the squared distance t² under one Gaussian of
all examples, which is 1 for a typical one:

    d² / min(t², cap) ^ reliance

The cap keeps strange what is far from everything. It falls as labels add up, since new views of
known things then come closer to being typical.
"""

from dataclasses import dataclass

import numpy as np

from novelty_ros.learning.mahalanobis import (
    SCATTER_WEIGHT,
    covariance,
    inverse_root,
    squared_lengths,
)
from novelty_ros.learning.scorers.base import ExampleSample, Scorer
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.types.arrays import Floats

PRIOR_LABELS = 3
"""How many other labels it takes for the Gaussian of all examples to be half relied on."""
ODDNESS = (0.1, 2.5)
"""The least and the most that t² counts for."""
LOWEST_CAP, CAP_A_LABEL = 1.4, 40


@dataclass(frozen=True, eq=False)
class RelativeMahalanobisScorer:
    middle: Floats
    """The mean of the labels' means, (dimensions,)."""
    overall: Floats
    """Turns an offset from the middle into a vector of length t, (dimensions, dimensions)."""

    def ood_score(self, views: Floats, distances: Floats) -> Floats:
        labels = distances.shape[1]
        cap = min(ODDNESS[1], LOWEST_CAP + CAP_A_LABEL / labels)
        oddness = np.clip(squared_lengths((views - self.middle) @ self.overall), ODDNESS[0], cap)
        reliance = (labels - 1) / (labels - 1 + PRIOR_LABELS)
        return np.asarray(distances / oddness[:, None] ** reliance)


class RelativeMahalanobisFitter:
    def keeping(self, sample: ExampleSample) -> "RelativeMahalanobisFitter":
        return self

    def fit(self, lda: StreamingLDA, radius: float, before: Scorer | None = None) -> Scorer:
        if before:
            return before
        (labels, dimensions), middle = lda.means.shape, lda.means.mean(axis=0)
        between = (lda.means - middle).T @ (lda.means - middle) / labels
        overall = inverse_root(covariance(lda, radius) + SCATTER_WEIGHT * between)

        within = lda.scatter / max(lda.counts.total() - labels, 1)
        least = radius**2 / dimensions / 100 * np.eye(dimensions)
        typical = np.sum(overall * ((least + within + between) @ overall))
        return RelativeMahalanobisScorer(
            middle.astype(np.float32), (overall / np.sqrt(typical)).astype(np.float32)
        )
