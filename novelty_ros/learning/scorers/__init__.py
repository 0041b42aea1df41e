"""Novelty scorers, one per module. Each gives a view an OOD score for every label."""

from collections.abc import Callable

from novelty_ros.config.settings import LearnerSettings, Scoring
from novelty_ros.config.tuning.fitting import FitTuning
from novelty_ros.learning.scorers.base import Fitter, Scorer
from novelty_ros.learning.scorers.kernels import KernelFunction
from novelty_ros.learning.scorers.knfst import KNFSTScorer, StreamingKNFST
from novelty_ros.learning.scorers.mahalanobis import MahalanobisScorer
from novelty_ros.learning.scorers.relative_mahalanobis import (
    RelativeMahalanobisFitter,
    RelativeMahalanobisScorer,
)

SCORERS: dict[str, Callable[..., Scorer]] = {
    scorer.setting.value: scorer
    for scorer in (MahalanobisScorer, RelativeMahalanobisScorer, KNFSTScorer)
}
"""The scorer classes by their value of the `scorer` setting, which the model message carries."""


def new_fitter(settings: LearnerSettings, radius: float, tuning: FitTuning = FitTuning()) -> Fitter:
    """Return a fitter, with no examples yet, for the scorer that the settings name."""
    match settings.scorer:
        case Scoring.RELATIVE:
            return RelativeMahalanobisFitter(tuning.relative_mahalanobis, tuning.covariance)
        case Scoring.MAHALANOBIS:
            return MahalanobisScorer()
        case Scoring.KNFST:
            kernel = KernelFunction(settings.kernel, radius, tuning.knfst.gaussian_width)
            return StreamingKNFST(kernel, tuning.knfst)
