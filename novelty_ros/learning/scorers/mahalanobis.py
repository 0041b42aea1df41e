"""The Mahalanobis distance itself."""

from dataclasses import dataclass

from novelty_ros.learning.scorers.base import ExampleSample, Scorer
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.types.arrays import Floats


@dataclass(frozen=True)
class MahalanobisScorer:
    """With nothing to learn, it is its own fitter."""

    def ood_score(self, views: Floats, distances: Floats) -> Floats:
        return distances

    def keeping(self, sample: ExampleSample) -> "MahalanobisScorer":
        return self

    def fit(self, lda: StreamingLDA, radius: float, before: Scorer | None = None) -> Scorer:
        return self
