"""Teaches embeddings to the product's learner, and reads its predictions."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.arrays import Array
from benchmarks.embedding import as_view
from novelty_ros.config.settings import LearnerSettings
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.model import Model, recognise
from novelty_ros.store.lessons import Store
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import EmbeddingSpace

LEARNER_TUNING = (
    "The learner's constants were chosen on CUB-200's training birds and the other "
    "[tuning data](methods.md#grouping). The weight of colour, the priors and the score's cap "
    "were set with this page's results known."
)
"""The tuning statement of the suites that measure the learner."""


class Predictions(NamedTuple):
    """What a model makes of some views. Each array has the shape (views,)."""

    labels: Array
    """The likeliest label, whether the view is known or not."""
    confidence: Array
    novelty: Array

    @property
    def is_unknown(self) -> Array:
        """Whether each view is past the novelty threshold."""
        return self.novelty > 0.5

    def is_right(self, truth: Array) -> Array:
        """Return whether each likeliest label is the true one."""
        return np.asarray(self.labels == truth.astype(str))

    def accuracy(self, truth: Array) -> float:
        """Return the share of views whose likeliest label is the true one."""
        return float(self.is_right(truth).mean())


@contextmanager
def temporary_store() -> Iterator[Store]:
    """Open an empty store that is deleted afterwards."""
    with TemporaryDirectory() as folder, closing(Store(Path(folder, "store.db"))) as store:
        yield store


def teach(
    store: Store, labels: Iterable[object], examples: Iterable[Floats], space: EmbeddingSpace
) -> None:
    """Add one lesson to the store for each embedding."""
    with store.transaction(writes=True):
        for label, embedding in zip(labels, examples, strict=True):
            store.add(str(label), [as_view(embedding)], space, time=0)


def fit(
    labels: Iterable[object],
    examples: Iterable[Floats],
    space: EmbeddingSpace,
    settings: LearnerSettings | None = None,
) -> Model:
    """Return the model that the learner makes of these examples."""
    with temporary_store() as store:
        teach(store, labels, examples, space)
        model = Learner(store, settings).model
    assert model is not None
    return model


def predict(model: Model | None, views: Iterable[Floats]) -> Predictions:
    """Classify each embedding by itself."""
    results = [recognise(model, view) for view in views]
    return Predictions(
        np.array([result.candidates[0].label for result in results]),
        np.array([result.candidates[0].probability for result in results]),
        np.array([result.novelty for result in results]),
    )
