"""Streaming linear discriminant analysis (Hayes and Kanan 2020).

It keeps a count n and a sum Σx for each label, and one sum of products Σxxᵀ for all. They give

    μ = Σx / n        W = Σxxᵀ - Σ over labels of n μ μᵀ

which are exactly the batch means and scatter, in any order. So a new lesson wears away no old one,
and what two learners know adds up.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from novelty_ros.types.arrays import Doubles, Floats


@dataclass(frozen=True)
class StreamingLDA:
    counts: Counter[str] = field(default_factory=Counter)
    sums: dict[str, Doubles] = field(default_factory=dict)
    products: Doubles = field(default_factory=lambda: np.zeros(()))

    @classmethod
    def of(cls, labels: Sequence[str], embeddings: Floats) -> "StreamingLDA":
        """From (examples, dimensions)."""
        rows = embeddings.astype(np.float64)
        return cls(Counter(labels), _summed(zip(labels, rows, strict=True), {}), rows.T @ rows)

    def __add__(self, other: "StreamingLDA") -> "StreamingLDA":
        sums = _summed(other.sums.items(), dict(self.sums))
        return StreamingLDA(self.counts + other.counts, sums, self.products + other.products)

    def __sub__(self, part: "StreamingLDA") -> "StreamingLDA":
        counts = self.counts - part.counts
        sums = {label: self.sums[label] - part.sums.get(label, 0) for label in counts}
        return StreamingLDA(counts, sums, self.products - part.products)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted(self.counts))

    @cached_property
    def means(self) -> Doubles:
        """(labels, dimensions)"""
        counts = np.array([self.counts[label] for label in self.labels])
        return np.asarray(np.array([self.sums[label] for label in self.labels]) / counts[:, None])

    @cached_property
    def scatter(self) -> Doubles:
        """(dimensions, dimensions)"""
        weighted = self.means * np.sqrt([[self.counts[label]] for label in self.labels])
        return np.asarray(self.products - weighted.T @ weighted)


def _summed(terms: Iterable[tuple[str, Doubles]], sums: dict[str, Doubles]) -> dict[str, Doubles]:
    for label, term in terms:
        sums[label] = sums.get(label, 0) + term
    return sums
