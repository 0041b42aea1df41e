"""The ways to say how strange a view is for each label, one a file."""

from collections.abc import Callable

from novelty_ros.learning.scorers.contract import Fitter, Scorer
from novelty_ros.learning.scorers.knfst import NullSpace, StreamingKNFST
from novelty_ros.learning.scorers.plain import Plain
from novelty_ros.learning.scorers.relative import Relative, RelativeFitter
from novelty_ros.settings import LearnerSettings, Scoring

SCORERS: dict[str, Callable[..., Scorer]] = {
    kind.__name__: kind for kind in (Plain, Relative, NullSpace)
}


def new_fitter(settings: LearnerSettings, radius: float) -> Fitter:
    match settings.scorer:
        case Scoring.RELATIVE:
            return RelativeFitter()
        case Scoring.MAHALANOBIS:
            return Plain()
        case Scoring.KNFST:
            return StreamingKNFST(settings.kernel.value, radius)
