"""The squared Mahalanobis distance as the OOD score (Lee et al. 2018)."""

from dataclasses import dataclass
from typing import ClassVar

from novelty_ros.config.settings import Scoring
from novelty_ros.learning.scorers.base import ExampleSample, Scorer
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.types.arrays import Floats


@dataclass(frozen=True)
class MahalanobisScorer:
    """A scorer whose score is d² itself. It has nothing to learn, so it is its own fitter."""

    setting: ClassVar[Scoring] = Scoring.MAHALANOBIS

    def ood_score(self, views: Floats, distances: Floats) -> Floats:
        """Return the distances unchanged."""
        return distances

    def with_sample(self, sample: ExampleSample) -> "MahalanobisScorer":
        """Return this fitter, which needs no examples."""
        return self

    def fit(self, lda: StreamingLDA, radius: float, previous: Scorer | None = None) -> Scorer:
        """Return this scorer, which has no parameters."""
        return self
