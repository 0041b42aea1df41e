"""The joint distribution of the labels in a scene, for rules about all objects together.

A labelling gives each object one of its possible labels, or no label.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray

from novelty_ros.config.tuning.rules import LabellingTuning
from novelty_ros.types.arrays import Doubles

NO_LABEL = ""
"""The key for an object that has none of the taught labels."""

Outcomes = list[tuple[int, float]]
"""The possible labels of one object, each as its column in the counts and its probability."""
Columns = NDArray[np.intp]


class LabelTable:
    """The possible labels of a scene's objects, which all its zones share."""

    def __init__(self, objects: Iterable[Mapping[str, float]], tuning: LabellingTuning) -> None:
        """`objects` has each object's probability of each label. Objects count as independent."""
        self.columns, self._tuning = {NO_LABEL: 0}, tuning
        outcomes = list(map(self._outcomes, objects))
        self._sizes = list(map(len, outcomes))
        width = max(self._sizes, default=1)
        padded = [
            options + [(options[-1][0], 0.0)] * (width - len(options)) for options in outcomes
        ]
        table = np.array(padded).reshape(-1, width, 2)
        self._labels, self._probabilities = table[..., 0].astype(np.intp), table[..., 1]

    def labellings(self, rows: Sequence[int]) -> "Labellings":
        """Return all labellings of some of the objects, or a fixed sample if there are many."""
        uncertain = [row for row in rows if self._sizes[row] > 1]
        labels, weights = self._enumerate_or_sample(uncertain)
        width, height = len(self.columns), len(weights)
        cells = (labels + width * np.arange(height)).ravel()
        counts = np.bincount(cells, minlength=width * height).reshape(height, width)
        if certain := [row for row in rows if self._sizes[row] == 1]:
            counts += np.bincount(self._labels[certain, 0], minlength=width)
        return Labellings(self, counts, weights)

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        """The `hash_counts` of one object with each column's label."""
        return np.array([hash_counts({label: 1}) for label in self.columns], np.uint64)

    def _outcomes(self, labels: Mapping[str, float]) -> Outcomes:
        return [
            (self.columns.setdefault(label, len(self.columns)), probability)
            for label, probability in (*labels.items(), (NO_LABEL, 1 - sum(labels.values())))
            if probability > self._tuning.min_probability
        ]

    def _enumerate_or_sample(self, rows: list[int]) -> tuple[Columns, Doubles]:
        """Return each object's column, as (objects, labellings), and each labelling's weight."""
        if not rows:
            return np.zeros((0, 1), np.intp), np.ones(1)
        sizes, limit = [self._sizes[row] for row in rows], self._tuning.max_labellings
        if prod(sizes) > limit:
            return self._sample[rows], np.full(limit, 1 / limit)
        cells = np.array(rows)[:, None], np.indices(sizes).reshape(len(sizes), -1)
        return self._labels[cells], self._probabilities[cells].prod(axis=0)

    @cached_property
    def _sample(self) -> Columns:
        """Each object's column in each sampled labelling, with shape (objects, labellings)."""
        objects = len(self._sizes)
        # Rounding up to a power of two keeps the number of cached samples small.
        draws = _latin_hypercube(2 ** objects.bit_length(), self._tuning.max_labellings)[:objects]
        choices = np.sum(draws > self._probabilities.cumsum(axis=1).T[:-1, :, None], axis=0)
        return np.take_along_axis(self._labels, choices, axis=1)


class Labellings:
    """The labellings of a scene, or of one zone of it, with their probabilities."""

    def __init__(self, table: LabelTable, counts: NDArray[np.intp], weights: Doubles) -> None:
        self.weights = weights
        """The probability of each labelling, with shape (labellings,)."""
        self._counts = counts
        """The number of objects with each label, with shape (labellings, labels)."""
        self._table, self._columns = table, table.columns

    def totals(self, values: Mapping[str, float]) -> Doubles:
        """Return the sum of the objects' `values` in each labelling, with shape (labellings,)."""
        return np.asarray(self._float_counts @ [values.get(label, 0.0) for label in self._columns])

    def probability_of(self, counts_hash: int) -> float:
        """Return the probability that the label counts have this `hash_counts` value."""
        return float(self.weights @ (self._hashes == np.uint64(counts_hash)))

    def probability_of_any(self, hashes: NDArray[np.uint64]) -> float:
        """Return the probability that the label counts have one of these sorted `hash_counts`."""
        nearest = hashes.take(hashes.searchsorted(self._hashes), mode="clip")
        return float(self.weights @ (nearest == self._hashes))

    def probability_of_counts(self, counts: Mapping[str, int]) -> float:
        """Return the probability that these labels have these counts, whatever the others have."""
        if any(count and label not in self._columns for label, count in counts.items()):
            return 0.0
        possible = [label for label in counts if label in self._columns]
        actual = self._counts[:, [self._columns[label] for label in possible]]
        return float(self.weights @ (actual == [counts[label] for label in possible]).all(axis=1))

    @cached_property
    def _float_counts(self) -> Doubles:
        return self._counts.astype(np.float64)

    @cached_property
    def _hashes(self) -> NDArray[np.uint64]:
        return self._counts.astype(np.uint64) @ self._table.hashes


def hash_counts(counts: Mapping[str, int]) -> int:
    """Return a 64-bit hash of the number of objects for each label.

    The hash is linear in the counts, so one matrix product gives the hashes of all labellings.
    """
    return sum(count * hash(f"{label}.") for label, count in counts.items()) % 2**64


@cache
def _latin_hypercube(objects: int, samples: int) -> Doubles:
    """Return a fixed Latin hypercube sample in (0, 1), with shape (objects, samples).

    With it, each object takes each label in the right share of the samples.
    """
    steps = (np.arange(samples) + 0.5) / samples
    return np.random.default_rng(0).permuted(np.tile(steps, (objects, 1)), axis=1)
