"""The ways to say how strange a view is for each label, one a file."""

from collections.abc import Callable

from novelty_ros.config.settings import LearnerSettings, Scoring
from novelty_ros.learning.scorers.base import Fitter, Scorer
from novelty_ros.learning.scorers.knfst import KNFSTScorer, StreamingKNFST
from novelty_ros.learning.scorers.mahalanobis import MahalanobisScorer
from novelty_ros.learning.scorers.relative_mahalanobis import (
    RelativeMahalanobisFitter,
    RelativeMahalanobisScorer,
)

SCORERS: dict[str, Callable[..., Scorer]] = {
    kind.__name__: kind for kind in (MahalanobisScorer, RelativeMahalanobisScorer, KNFSTScorer)
}


def new_fitter(settings: LearnerSettings, radius: float) -> Fitter:
    match settings.scorer:
        case Scoring.RELATIVE:
            return RelativeMahalanobisFitter()
        case Scoring.MAHALANOBIS:
            return MahalanobisScorer()
        case Scoring.KNFST:
            return StreamingKNFST(settings.kernel.value, radius)
