"""Find weighted sums of counts that stay constant, such as coins that always add up to a euro.

Count vectors that satisfy the same sums lie in one affine subspace. That subspace is grown
greedily from the most frequent vector, one dimension at a time, until it holds all frames but the
misread ones. Its normal vectors are the weights of the sums.

A residual is the part of a vector that lies outside the subspace so far. Arrays of them have the
shape (vectors, classes).
"""

from collections import Counter
from collections.abc import Collection
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

import numpy as np

from novelty_ros.config.tuning.rule_mining import InvariantTuning
from novelty_ros.rules.mining.count_series import CountVector
from novelty_ros.types.arrays import Doubles, Flags

ROUNDING_TOLERANCE = 1e-7
"""A residual up to this size is floating-point error."""


class Invariant(NamedTuple):
    """A weighted sum of the counts that always has the same total."""

    weights: tuple[int, ...]
    total: int

    def holds(self, counts: CountVector) -> bool:
        """Return whether these counts give the total."""
        return bool(np.dot(self.weights, counts) == self.total)


def find_invariants(
    frequencies: Counter[CountVector],
    certain: Collection[CountVector],
    misread_share: float,
    tuning: InvariantTuning,
) -> list[Invariant]:
    """Return the sums that hold for each `certain` vector, and for nearly all frames.

    `frequencies` has the number of frames with each vector. Up to `misread_share` of the frames
    may break the sums.
    """
    vectors = sorted(frequencies, key=lambda vector: (vector not in certain, -frequencies[vector]))
    offsets = np.subtract(vectors, vectors[0], dtype=float)
    # A certain vector weighs more than all frames together, so it cannot be left outside.
    shares = np.array([frequencies[v] / frequencies.total() + (v in certain) for v in vectors])
    residuals, basis = offsets, []
    while shares[_outside(residuals)].sum() > misread_share:
        basis.append(_best_direction(residuals, shares, _outside(residuals), tuning))
        residuals = _project_out(residuals, basis[-1])
    # A rare label can look like a misreading. It is real if its vectors agree on its weight.
    for differs in (offsets != 0).T:
        if differs.sum() >= tuning.min_agreeing_vectors and _outside(residuals)[differs].all():
            direction = _best_direction(residuals, shares, differs, tuning)
            agrees = differs & ~_outside(_project_out(residuals, direction))
            is_majority = shares[agrees].sum() > shares[differs].sum() / 2
            if agrees.sum() >= tuning.min_agreeing_vectors and is_majority:
                basis.append(direction)
                residuals = _project_out(residuals, direction)

    inside = ~_outside(residuals)
    # Any n + 1 vectors lie in a subspace of n dimensions, so only further vectors are evidence.
    if np.sum(inside) < len(basis) + 2 + len(basis) // tuning.dimensions_per_extra_vector:
        return []
    varying = np.flatnonzero(offsets[inside].any(axis=0))
    normals = _integer_null_space(offsets[basis][:, varying].astype(int).tolist())
    invariants = []
    for normal in _simplify([n for n in normals if max(map(abs, n)) <= tuning.max_weight]):
        weights = np.zeros(len(vectors[0]), int)
        weights[varying] = normal
        invariants.append(Invariant(tuple(weights.tolist()), int(weights @ vectors[0])))
    return invariants


def _best_direction(
    residuals: Doubles, shares: Doubles, eligible: Flags, tuning: InvariantTuning
) -> int:
    """Return the index of the vector that brings the most frames into the subspace."""
    candidates: list[int] = np.flatnonzero(eligible)[: tuning.candidates_per_step].tolist()
    return min(candidates, key=lambda i: shares[_outside(_project_out(residuals, i))].sum())


def _outside(residuals: Doubles) -> Flags:
    """Return, for each vector, whether it lies outside the subspace."""
    return np.asarray(np.abs(residuals).max(axis=1) > ROUNDING_TOLERANCE)


def _project_out(residuals: Doubles, index: int) -> Doubles:
    """Return the residuals after the vector at `index` joins the subspace (Gram-Schmidt)."""
    direction = residuals[index] / np.linalg.norm(residuals[index])
    return np.asarray(residuals - np.outer(residuals @ direction, direction))


def _integer_null_space(basis: list[list[int]]) -> list[list[int]]:
    """Return an integer basis of the null space, by Gauss-Jordan elimination with fractions."""
    rows = [list(map(Fraction, row)) for row in basis]
    pivots = []
    for index in range(len(rows)):
        pivots.append(pivot := max(c for c, value in enumerate(rows[index]) if value))
        unit = [value / rows[index][pivot] for value in rows[index]]
        rows = [[a - row[pivot] * b for a, b in zip(row, unit, strict=True)] for row in rows]
        rows[index] = unit
    normals = []
    for free in sorted({*range(len(rows[0]))} - {*pivots}):
        normal = [Fraction(column == free) for column in range(len(rows[0]))]
        for pivot, row in zip(pivots, rows, strict=True):
            normal[pivot] = -row[free]
        scale = lcm(*(value.denominator for value in normal))
        normals.append([int(value * scale) for value in normal])
    return normals


def _simplify(normals: list[list[int]]) -> list[list[int]]:
    """Return equivalent weights in the form that a person would write."""
    normals = sorted(normals, key=np.count_nonzero)
    if not normals:
        return []
    ones = [1] * len(normals[0])
    if np.linalg.matrix_rank([*normals, ones]) > len(normals):
        return [normal if max(normal) > 0 else [-w for w in normal] for normal in normals]
    # The number of objects is fixed, so any constant may be added to every weight.
    shifted = [_shift_to_zero(n) if n.count(0) <= 1 < len(n) - 2 else n for n in normals[:-1]]
    return [ones, *shifted]


def _shift_to_zero(normal: list[int]) -> list[int]:
    """Return the weights shifted so that the lowest is 0, and divided by their common factor."""
    rising = normal if normal[0] <= normal[-1] else [-weight for weight in normal]
    shifted = [weight - min(rising) for weight in rising]
    return [weight // gcd(*shifted) for weight in shifted]
