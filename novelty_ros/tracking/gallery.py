"""The appearance gallery, which holds the embeddings of one track."""

from collections import deque
from statistics import median_low

import numpy as np

from novelty_ros.config.tuning.tracking import GalleryTuning
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import View, squared_distance


class AppearanceGallery:
    """The first and the most recent embeddings of one track. Distances are in backbone radii."""

    def __init__(self, radius: float, tuning: GalleryTuning = GalleryTuning()) -> None:
        self.stamp: int | None = None
        """The stamp of the latest frame for which the embeddings are valid."""
        self.count_since_change = 0
        """The number of embeddings since the object may have been swapped for another."""
        self.revision = 0
        """Increases with each new embedding."""
        self._radius, self._tuning = radius, tuning
        self._first: Floats | None = None
        self._first_is_whole = False
        self._recent: deque[tuple[int, View]] = deque(maxlen=tuning.capacity)
        self._usual_steps: deque[float] = deque(maxlen=tuning.capacity)
        """The latest distances between consecutive embeddings, where the pixels showed no swap."""
        self._still = False

    def __len__(self) -> int:
        return len(self._recent)

    def add(self, view: View, stamp: int, *, whole: bool, changed: bool) -> None:
        """Add a view.

        `whole` says that the crop shows all of the object and no other. `changed` says that its
        pixels suggest a swap.
        """
        embedding = view.embedding
        if self._first is None or (whole and not self._first_is_whole):
            self._first, self._first_is_whole = embedding, whole
        if changed:
            self.count_since_change = 0
        elif (latest := self.latest) is not None:
            step = float(self._steps(np.stack([latest, embedding]))[0])
            if self._is_abrupt(step):
                self.count_since_change = 0
            self._usual_steps.append(step)
        self.count_since_change += 1
        self._recent.append((stamp, view))
        self.stamp, self._still = stamp, False
        self.revision += 1

    def mark_valid(self, stamp: int, *, still: bool) -> None:
        """Mark the embeddings as valid up to `stamp`. `still` says that no pixels have changed."""
        self.stamp, self._still = stamp, still

    def emptied(self) -> "AppearanceGallery":
        """Return a gallery with the same settings and no embeddings."""
        return AppearanceGallery(self._radius, self._tuning)

    def distance(self, embeddings: Floats) -> Floats:
        """Return the distance from each of (n, dimensions) to the nearest recent embedding."""
        return np.asarray(self._distances(embeddings, self._stacked()).min(axis=1))

    def drift(self, embeddings: Floats) -> Floats:
        """Return the distance from each of (n, dimensions) to the track's first embedding.

        The first embedding of the whole object replaces an earlier one of a part.
        """
        if self._first is None:
            return np.zeros(len(embeddings), np.float32)
        return self._distances(embeddings, self._first[None])[:, 0]

    @property
    def latest(self) -> Floats | None:
        """The latest embedding, or None if the gallery is empty."""
        return self._recent[-1][1].embedding if self._recent else None

    @property
    def is_stable(self) -> bool:
        """Whether the object's pixels, or its latest embeddings, have hardly changed."""
        if self._still:
            return True
        steps = self._steps(self._stacked())[-self._tuning.stable_steps :]
        return bool(len(steps) and steps.max() < self._tuning.max_stable_step)

    def recent(self, window_ns: int) -> list[View]:
        """Return the views within that time of the latest one, oldest first."""
        now = self._recent[-1][0]
        return [view for stamp, view in self._recent if abs(now - stamp) <= window_ns]

    def _is_abrupt(self, step: float) -> bool:
        """Return whether a step is unusually long for this object. A walker's are all long."""
        usual = median_low(self._usual_steps or [0.0])
        return step > max(self._tuning.min_abrupt_step, self._tuning.usual_step_factor * usual)

    def _stacked(self) -> Floats:
        return np.stack([view.embedding for _, view in self._recent])

    def _steps(self, embeddings: Floats) -> Floats:
        """Return the distances between consecutive embeddings."""
        return np.asarray(np.linalg.norm(np.diff(embeddings, axis=0), axis=1) / self._radius)

    def _distances(self, embeddings: Floats, others: Floats) -> Floats:
        squared = np.maximum(squared_distance(embeddings, others), 0)
        return np.asarray(np.sqrt(squared) / self._radius)
