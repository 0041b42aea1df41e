"""The two protocols that a novelty scorer implements. Calibration depends on nothing else."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Protocol

from novelty_ros.config.settings import Scoring
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Floats

ExampleSample = Mapping[str, Sequence[Example]]
"""Some examples of each label, in a random order that is the same in any store."""


class Scorer(Protocol):
    """A fitted function that gives views an out-of-distribution (OOD) score for each label.

    It must be a frozen dataclass whose fields are float32 arrays or text, because the model message
    carries only those to perception. So its fitter stores any tuning value that scoring needs as an
    array of shape ().
    """

    setting: ClassVar[Scoring]
    """The value of the `scorer` setting that selects it, and identifies it in the model message."""

    def ood_score(self, views: Floats, distances: Floats) -> Floats:
        """Return the scores, (views, labels), of embeddings of shape (views, dimensions).

        `distances` holds their squared Mahalanobis distances, (views, labels). A higher score is a
        worse fit. A view that resembles nothing taught scores about one squared radius.
        """


class Fitter(Protocol):
    """The learner's state for fitting a scorer. It is never changed in place."""

    def with_sample(self, sample: ExampleSample) -> "Fitter":
        """Return a fitter for this sample, after examples were added to it or removed."""

    def fit(self, lda: StreamingLDA, radius: float, previous: Scorer | None = None) -> Scorer:
        """Return a scorer for `lda.labels`, in that order.

        `previous` is given if few examples were added since it was fitted, so it may be reused.
        """
