"""Streaming linear discriminant analysis, SLDA (Hayes and Kanan 2020).

It keeps a count n and a sum Σx for each label, and one sum of products Σxxᵀ for all. They give

    μ = Σx / n        W = Σxxᵀ - Σ over labels of n μ μᵀ

which are exactly the batch means and within-class scatter, in any order of the examples. So a new
lesson causes no forgetting, and the statistics of two sets of examples can be added or subtracted.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from novelty_ros.types.arrays import Doubles, Floats


@dataclass(frozen=True)
class StreamingLDA:
    """The sufficient statistics of LDA for a set of examples. `+` and `-` combine such sets."""

    counts: Counter[str] = field(default_factory=Counter)
    sums: dict[str, Doubles] = field(default_factory=dict)
    products: Doubles = field(default_factory=lambda: np.zeros(()))

    @classmethod
    def from_examples(cls, labels: Sequence[str], embeddings: Floats) -> "StreamingLDA":
        """Return the statistics of labelled embeddings, (examples, dimensions)."""
        rows = embeddings.astype(np.float64)
        return cls(
            Counter(labels), _add_by_label(zip(labels, rows, strict=True), {}), rows.T @ rows
        )

    def __add__(self, other: "StreamingLDA") -> "StreamingLDA":
        sums = _add_by_label(other.sums.items(), dict(self.sums))
        return StreamingLDA(self.counts + other.counts, sums, self.products + other.products)

    def __sub__(self, part: "StreamingLDA") -> "StreamingLDA":
        counts = self.counts - part.counts
        sums = {label: self.sums[label] - part.sums.get(label, 0) for label in counts}
        return StreamingLDA(counts, sums, self.products - part.products)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The labels in sorted order, which is the order of the rows of `means`."""
        return tuple(sorted(self.counts))

    @cached_property
    def means(self) -> Doubles:
        """The class means, (labels, dimensions)."""
        counts = np.array([self.counts[label] for label in self.labels])
        return np.asarray(np.array([self.sums[label] for label in self.labels]) / counts[:, None])

    @cached_property
    def scatter(self) -> Doubles:
        """The within-class scatter matrix W, (dimensions, dimensions)."""
        weighted = self.means * np.sqrt([[self.counts[label]] for label in self.labels])
        return np.asarray(self.products - weighted.T @ weighted)


def _add_by_label(
    terms: Iterable[tuple[str, Doubles]], sums: dict[str, Doubles]
) -> dict[str, Doubles]:
    for label, term in terms:
        sums[label] = sums.get(label, 0) + term
    return sums
