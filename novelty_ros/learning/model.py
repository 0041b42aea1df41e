"""What was taught, as plain arrays that can name an embedding or call it unknown.

Novelty is the Mahalanobis distance to the nearest label's mean (Lee et al. 2018).
"""

from dataclasses import dataclass

import numpy as np

from novelty_ros.scene import Candidate, EmbeddingSpace, Floats, Recognition, State

CANDIDATES = 3
TEMPERATURE = 0.06
"""Of the softmax over squared distances, as a share of the backbone's squared radius."""
STEEPNESS = 4
"""Of novelty around the limit: half the limit's squared distance gives 0.06, twice gives 0.94."""


@dataclass(frozen=True, eq=False)
class Model:
    space: EmbeddingSpace
    labels: tuple[str, ...]
    centres: Floats
    """The labels' means after whitening, (labels, dimensions)."""
    whitening: Floats
    """(dimensions, dimensions)"""
    limits: Floats
    """The squared distance from each centre at which the unknown begins, (labels,)."""

    def recognise(self, embedding: Floats) -> Recognition:
        offsets = self.centres - embedding @ self.whitening
        distances = np.einsum("ij,ij->i", offsets, offsets).astype(np.float64)
        ranked = np.argsort(distances, kind="stable")[:CANDIDATES]
        nearest = ranked[0]

        odds = float(distances[nearest] / self.limits[nearest]) ** STEEPNESS
        novelty = odds / (1 + odds)
        weights = np.exp((distances[nearest] - distances) / (TEMPERATURE * self.space.radius**2))
        candidates = tuple(
            Candidate(self.labels[index], float(weights[index] / weights.sum())) for index in ranked
        )
        if novelty > 0.5:
            return Recognition(State.UNKNOWN, None, novelty, candidates)
        return Recognition(State.KNOWN, self.labels[nearest], novelty, candidates)


def recognise(model: Model | None, embedding: Floats) -> Recognition:
    """Before the first lesson there is no model, and everything is `untrained`."""
    return model.recognise(embedding) if model else Recognition(State.UNTRAINED)
