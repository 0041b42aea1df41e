"""The relative Mahalanobis distance, after Ren et al. (2021), as a ratio.

An unusual view of a known object is far from every label. An unknown object that resembles the
taught ones is typical of the examples as a whole, and yet fits no label. To separate the two, d² is
divided by t², the squared distance under one Gaussian of all examples (1 for a typical example):

    d² / min(t², cap) ^ exponent

The cap keeps the score high for a view that is far from everything. It falls as labels are added,
because new views of known objects then come closer to being typical.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from novelty_ros.config.settings import Scoring
from novelty_ros.config.tuning.fitting import CovarianceTuning, RelativeMahalanobisTuning
from novelty_ros.learning.mahalanobis import shrunk_covariance, squared_lengths, whitening_matrix
from novelty_ros.learning.scorers.base import ExampleSample, Scorer
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.types.arrays import Floats


@dataclass(frozen=True, eq=False)
class RelativeMahalanobisScorer:
    """A scorer that divides d² by the squared distance t² under one Gaussian of all examples."""

    setting: ClassVar[Scoring] = Scoring.RELATIVE

    global_mean: Floats
    """The mean of the class means, (dimensions,)."""
    global_whitening: Floats
    """Maps an offset from the global mean to a vector of length t, (dimensions, dimensions)."""
    min_divisor: Floats
    """The lower bound on t², ()."""
    max_divisor: Floats
    """The cap on t² for this number of labels, ()."""
    exponent: Floats
    """The power of t² for this number of labels, (). It is 0 for one label, and tends to 1."""

    def ood_score(self, views: Floats, distances: Floats) -> Floats:
        """Return the relative Mahalanobis distances, (views, labels)."""
        global_distances = squared_lengths((views - self.global_mean) @ self.global_whitening)
        divisors = np.clip(global_distances, float(self.min_divisor), float(self.max_divisor))
        return np.asarray(distances / divisors[:, None] ** float(self.exponent))


@dataclass(frozen=True)
class RelativeMahalanobisFitter:
    """A fitter for `RelativeMahalanobisScorer`. It needs only the streaming LDA statistics."""

    tuning: RelativeMahalanobisTuning = RelativeMahalanobisTuning()
    covariance_tuning: CovarianceTuning = CovarianceTuning()

    def with_sample(self, sample: ExampleSample) -> "RelativeMahalanobisFitter":
        """Return this fitter, which needs no examples."""
        return self

    def fit(self, lda: StreamingLDA, radius: float, previous: Scorer | None = None) -> Scorer:
        """Return the scorer for `lda.labels`. The Gaussian of `previous` is reused if given."""
        if isinstance(previous, RelativeMahalanobisScorer):
            mean, whitening = previous.global_mean, previous.global_whitening
        else:
            mean, whitening = self._fit_global_gaussian(lda, radius)
        tuning, labels = self.tuning, len(lda.labels)
        cap = min(tuning.max_divisor, tuning.cap_floor + tuning.cap_decay_labels / labels)
        return RelativeMahalanobisScorer(
            mean,
            whitening,
            min_divisor=np.array(tuning.min_divisor, np.float32),
            max_divisor=np.array(cap, np.float32),
            exponent=np.array((labels - 1) / (labels - 1 + tuning.prior_labels), np.float32),
        )

    def _fit_global_gaussian(self, lda: StreamingLDA, radius: float) -> tuple[Floats, Floats]:
        """Return the mean, and a whitening matrix that gives a typical example a length of 1."""
        (labels, dimensions), mean = lda.means.shape, lda.means.mean(axis=0)
        between = (lda.means - mean).T @ (lda.means - mean) / labels
        shrunk = shrunk_covariance(lda, radius, self.covariance_tuning)
        whitening = whitening_matrix(shrunk + self.covariance_tuning.scatter_weight * between)

        within = lda.scatter / max(lda.counts.total() - labels, 1)
        # With a single example, both scatters are zero. The ridge prevents a division by zero.
        ridge = radius**2 / dimensions / 100 * np.eye(dimensions)
        typical = np.sum(whitening * ((ridge + within + between) @ whitening))
        return mean.astype(np.float32), (whitening / np.sqrt(typical)).astype(np.float32)
