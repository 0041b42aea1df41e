"""What an object has looked like to the backbone, and what that adds up to.

Distances are in radii of the backbone.
"""

from collections import deque

import numpy as np

from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import squared_distance

KEPT = 8
STEADY = 0.3
"""An object whose views differ by less from one to the next is holding still."""
ABRUPT = 0.45


class AppearanceGallery:
    def __init__(self, radius: float) -> None:
        self.stamp: int | None = None
        """Of the latest frame that the views stand for."""
        self._radius = radius
        self._first: Floats | None = None
        self._first_is_whole = False
        self._views: deque[tuple[int, Floats]] = deque(maxlen=KEPT)
        self.count_since_change = 0
        """How many views there have been since what may have been a swap."""
        self._still = False
        self.revision = 0
        """Rises with each new embedding."""

    def __len__(self) -> int:
        return len(self._views)

    def add(self, embedding: Floats, stamp: int, *, whole: bool, changed: bool) -> None:
        if self._first is None or (whole and not self._first_is_whole):
            self._first, self._first_is_whole = embedding, whole
        last = self.latest
        if changed or (last is not None and self._steps(np.stack([last, embedding]))[0] > ABRUPT):
            self.count_since_change = 0
        self.count_since_change += 1
        self._views.append((stamp, embedding))
        self.stamp, self._still = stamp, False
        self.revision += 1

    def vouch(self, stamp: int, *, still: bool) -> None:
        """A later frame has shown nothing that is worth a view."""
        self.stamp, self._still = stamp, still

    def distance(self, embeddings: Floats) -> Floats:
        """From each of (n, dimensions) to the nearest recent view."""
        recent = np.stack([view for _, view in self._views])
        return np.asarray(self._distances(embeddings, recent).min(axis=1))

    def drift(self, embeddings: Floats) -> Floats:
        """From each to the first view, or to the first of the whole object once there is one."""
        if self._first is None:
            return np.zeros(len(embeddings), np.float32)
        return self._distances(embeddings, self._first[None])[:, 0]

    @property
    def latest(self) -> Floats | None:
        return self._views[-1][1] if self._views else None

    @property
    def steady(self) -> bool:
        steps = self._steps(np.stack([view for _, view in self._views]))[-3:]
        return self._still or bool(len(steps) and steps.max() < STEADY)

    def recent(self, window_ns: int) -> Floats:
        """Return the embeddings within that time of the latest one, (n, dimensions)."""
        now = self._views[-1][0]
        return np.stack([view for stamp, view in self._views if abs(now - stamp) <= window_ns])

    def _steps(self, views: Floats) -> Floats:
        return np.asarray(np.linalg.norm(np.diff(views, axis=0), axis=1) / self._radius)

    def _distances(self, ones: Floats, others: Floats) -> Floats:
        return np.asarray(np.sqrt(np.maximum(squared_distance(ones, others), 0)) / self._radius)
