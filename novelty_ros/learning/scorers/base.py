"""What a way of scoring has to give. Calibration knows no more of it than this."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Floats

ExampleSample = Mapping[str, Sequence[Example]]
"""Some examples of each label, in a random order that is the same in any store."""


class Scorer(Protocol):
    """A frozen dataclass of arrays and text, which is all that can travel to perception."""

    def ood_score(self, views: Floats, distances: Floats) -> Floats:
        """For (views, dimensions) with those Mahalanobis distances, (views, labels).

        Higher is stranger. What is like nothing taught gets a squared radius or so.
        """


class Fitter(Protocol):
    """The learner's side of it. It is never changed in place."""

    def keeping(self, sample: ExampleSample) -> "Fitter":
        """Once examples have come or gone."""

    def fit(self, lda: StreamingLDA, radius: float, before: Scorer | None = None) -> Scorer:
        """For `lda.labels`, in that order. `before` is given if few examples have come since."""
