"""What was taught, as plain arrays that can name an embedding or call it unknown.

Novelty is the Mahalanobis distance to the nearest label's mean (Lee et al. 2018).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from novelty_ros.labels import BACKGROUND
from novelty_ros.scene import Candidate, EmbeddingSpace, Floats, Recognition, State

CANDIDATES = 3
TEMPERATURE = 0.06
"""Of the softmax over squared distances, as a share of the backbone's squared radius."""
STEEPNESS = 4
"""Of novelty around the limit: half the limit's squared distance gives 0.06, twice gives 0.94."""
BACKGROUND_REACH = 0.55
"""In radii. It is far tighter than a label's limit, since what it takes in is never seen again."""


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
    background: Floats
    """Views of what is to be left out, (views, dimensions). Walls and floors have no one mean."""

    def recognise(self, embeddings: Floats) -> Recognition:
        """From one view, (dimensions,), or from several of one object, (views, dimensions)."""
        views = np.atleast_2d(embeddings)
        if like_background(views, self.background, self.space).any(axis=1).mean() >= 0.5:
            return Recognition(State.KNOWN, BACKGROUND, 0.0, (Candidate(BACKGROUND, 1.0),))
        if not self.labels:
            return Recognition(State.UNTRAINED)
        # Each view's squared distance, averaged, so that more views leave the limit as it is.
        whitened = views @ self.whitening
        offsets = self.centres - whitened.mean(axis=0)
        distances = np.einsum("ij,ij->i", offsets, offsets).astype(np.float64)
        distances += whitened.var(axis=0).sum()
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


def like_background(views: Floats, background: Floats, space: EmbeddingSpace) -> NDArray[np.bool_]:
    """For each view and each view of the background, (views, background)."""
    return 2 - 2 * views @ background.T < (BACKGROUND_REACH * space.radius) ** 2


def recognise(model: Model | None, embeddings: Floats) -> Recognition:
    """Before the first lesson there is no model, and everything is `untrained`."""
    return model.recognise(embeddings) if model else Recognition(State.UNTRAINED)
