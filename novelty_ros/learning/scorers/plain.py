"""The Mahalanobis distance itself."""

from dataclasses import dataclass

from novelty_ros.learning.scorers.contract import Sample, Scorer
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.scene import Floats


@dataclass(frozen=True)
class Plain:
    """With nothing to learn, it is its own fitter."""

    def strangeness(self, views: Floats, distances: Floats) -> Floats:
        return distances

    def keeping(self, sample: Sample) -> "Plain":
        return self

    def fit(self, lda: StreamingLDA, radius: float, before: Scorer | None = None) -> Scorer:
        return self
