"""Streaming linear discriminant analysis (Hayes and Kanan 2020).

It keeps a mean μ and a count n for each label, and one scatter matrix W for all. For an example x,
with z = x - μ:

    W += n / (n + 1) · z zᵀ        μ += z / (n + 1)

These are exactly the batch figures, in any order, so a new lesson wears away no old one.
"""

import numpy as np
from numpy.typing import NDArray

from novelty_ros.learning.model import Model
from novelty_ros.scene import EmbeddingSpace, Floats

PRIOR_EXAMPLES = 50
"""How many examples it takes for the scatter to be half believed."""
SCATTER_WEIGHT = 0.5
"""Of the scatter, against the round prior that keeps near copies from making it narrow."""
NARROWEST_LIMIT = 0.65
"""As a share of the backbone's squared radius."""


class StreamingLDA:
    def __init__(self) -> None:
        self.counts: dict[str, int] = {}
        self.means: dict[str, NDArray[np.float64]] = {}
        self.scatter: NDArray[np.float64] = np.zeros((0, 0))

    def learn(self, label: str, embedding: Floats) -> None:
        if not self.counts:
            self.scatter = np.zeros((len(embedding), len(embedding)))
        count = self.counts.get(label, 0)
        mean = self.means.setdefault(label, np.zeros(len(embedding)))
        offset = embedding - mean
        self.scatter += np.outer(count / (count + 1) * offset, offset)
        mean += offset / (count + 1)
        self.counts[label] = count + 1

    def model(self, space: EmbeddingSpace) -> Model:
        """What has been learned from unit-length embeddings. Needs at least one."""
        means = np.stack(list(self.means.values()))
        whitening = self._whitening(space.radius)
        # The mean of varied views lies nearer to the object's other views than one view does, so
        # its limit is tighter by their spread. Near copies have none, and tighten nothing.
        spread = 1 - np.sum(means**2, axis=1)
        limits = np.maximum(space.radius**2 - spread, NARROWEST_LIMIT * space.radius**2)
        return Model(
            space,
            tuple(self.means),
            centres=(means @ whitening).astype(np.float32),
            whitening=whitening.astype(np.float32),
            limits=limits.astype(np.float32),
            background=np.zeros((0, len(whitening)), np.float32),
        )

    def _whitening(self, radius: float) -> NDArray[np.float64]:
        """A matrix that turns Mahalanobis distance into Euclidean distance.

        It is scaled to leave a random direction's length as it is, so that the backbone's radius
        means the same however much has been taught.
        """
        dimensions = len(self.scatter)
        freedom = sum(self.counts.values()) - len(self.counts)
        covariance = SCATTER_WEIGHT * self.scatter / (freedom + PRIOR_EXAMPLES)
        covariance += radius**2 / dimensions * np.eye(dimensions)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        return np.asarray(whitening * np.sqrt(dimensions / np.sum(whitening**2)), np.float64)
