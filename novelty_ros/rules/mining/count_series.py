"""Separate the object counts that really occurred in a recording from those that were misread."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from novelty_ros.config.tuning.rule_mining import MisreadTuning

ONE_MISTAKE_DISTANCE = 2
"""The largest L1 distance that one misread object causes: one count falls and another rises."""

CountVector = tuple[int, ...]
"""The number of objects of each class in one frame."""


class CountSeries:
    """The count vectors of a recording's frames, in order of time."""

    def __init__(
        self, stamps: Sequence[int], vectors: Sequence[CountVector], tuning: MisreadTuning
    ) -> None:
        """`stamps` and `vectors` have one entry for each frame. Stamps are in nanoseconds."""
        self._stamps, self._vectors, self._tuning = stamps, vectors, tuning
        self.frequencies = Counter(vectors)
        """The number of frames that have each vector."""
        runs = [
            (vector, [stamp for stamp, _ in run])
            for vector, run in groupby(zip(stamps, vectors, strict=True), lambda pair: pair[1])
        ]
        self.persistent = {
            vector
            for vector, run in runs
            if len(run) >= tuning.min_persistent_frames
            and run[-1] - run[0] >= tuning.min_persistent_ns
        }
        """The vectors that stayed the same for too long to be a misreading."""
        # Among unrelated still images, a run of equal vectors is a coincidence.
        if tuning.min_mean_run_frames * len(runs) > len(vectors):
            self.persistent = set()
        self._only_flickers: dict[CountVector, bool] = defaultdict(lambda: True)
        """Whether a vector only ever interrupts another, and never lies between two others."""
        for index, (vector, _) in enumerate(runs):
            neighbourhood = {other for other, _ in runs[max(index - 1, 0) : index + 2]}
            self._only_flickers[vector] &= len(neighbourhood) <= 2

    def select(self, columns: Sequence[int]) -> "CountSeries":
        """Return the series of only these classes."""
        vectors = [tuple(vector[column] for column in columns) for vector in self._vectors]
        return CountSeries(self._stamps, vectors, self._tuning)

    def inliers(self) -> list[CountVector]:
        """Return the distinct vectors that are taken to be real, the most frequent first.

        Vectors that look like misreadings are dropped, the rarest first, for as long as their
        frames add up to no more than the share that may be misread.
        """
        vectors = [vector for vector, _ in self.frequencies.most_common()]
        table, frames = np.array(vectors), np.array([self.frequencies[v] for v in vectors])
        distance_to_mean = np.abs(table - frames @ table / frames.sum()).sum(axis=1)
        budget, misread = self._tuning.max_share * frames.sum(), set()
        for index in np.lexsort([-distance_to_mean, frames]):
            if frames[index] > budget:
                break
            vector = vectors[index]
            frequent = table[frames >= self._tuning.min_frequency_ratio * frames[index]]
            near_frequent = (np.abs(frequent - vector).sum(axis=1) <= ONE_MISTAKE_DISTANCE).any()
            if vector not in self.persistent and (
                near_frequent or self._only_flickers[vector] or frames[index] == 1
            ):
                misread.add(vector)
                budget -= frames[index]
        return [vector for vector in vectors if vector not in misread]
