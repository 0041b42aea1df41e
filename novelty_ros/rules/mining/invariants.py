"""Weighted sums of counts that stay the same, as the coins of a euro do.

Rows that obey the same sums lie in one flat. So a flat is grown from the commonest row, a
dimension at a time, until all but the misread frames lie in it. Its normals are the sums.
"""

from collections import Counter
from collections.abc import Collection
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from novelty_ros.rules.mining.series import Row
from novelty_ros.types.arrays import Doubles

TRIED_A_STEP = 40
AGREEING = 3
LARGEST_WEIGHT = 1000
ROUNDING = 1e-7


class Invariant(NamedTuple):
    weights: Row
    total: int

    def holds(self, row: Row) -> bool:
        return bool(np.dot(self.weights, row) == self.total)


def invariants(frames: Counter[Row], certain: Collection[Row], misread: float) -> list[Invariant]:
    """Those that hold in each `certain` row, and in all but the `misread` share of the frames."""
    rows = sorted(frames, key=lambda row: (row not in certain, -frames[row]))
    offsets = np.subtract(rows, rows[0], dtype=float)
    shares = np.array([frames[row] / frames.total() + (row in certain) for row in rows])
    left, spanning = offsets, []
    while shares[_outside(left)].sum() > misread:
        spanning.append(_best_step(left, shares, _outside(left)))
        left = _without(left, spanning[-1])
    # A rare label can pass for a misreading, but then its rows would not agree on its weight.
    for showing in (offsets != 0).T:
        if showing.sum() >= AGREEING and _outside(left)[showing].all():
            step = _best_step(left, shares, showing)
            taken = showing & ~_outside(_without(left, step))
            if taken.sum() >= AGREEING and shares[taken].sum() > shares[showing].sum() / 2:
                spanning.append(step)
                left = _without(left, step)

    outside = _outside(left)
    # Any n rows lie in a flat of n - 1 dimensions. It takes more for that to mean anything.
    if np.sum(~outside) < len(spanning) + 2 + len(spanning) // 4:
        return []
    varying = np.flatnonzero(offsets[~outside].any(axis=0))
    normals = _normals(offsets[spanning][:, varying].astype(int).tolist())
    found = []
    for normal in _tidied([n for n in normals if max(map(abs, n)) <= LARGEST_WEIGHT]):
        weights = np.zeros(len(rows[0]), int)
        weights[varying] = normal
        found.append(Invariant(tuple(weights.tolist()), int(weights @ rows[0])))
    return found


def _best_step(left: Doubles, shares: Doubles, among: NDArray[np.bool_]) -> int:
    """The row that brings the most frames into the flat."""
    tried: list[int] = np.flatnonzero(among)[:TRIED_A_STEP].tolist()
    return min(tried, key=lambda index: shares[_outside(_without(left, index))].sum())


def _outside(left: Doubles) -> NDArray[np.bool_]:
    return np.asarray(np.abs(left).max(axis=1) > ROUNDING)


def _without(left: Doubles, index: int) -> Doubles:
    """What is left of each row once the flat takes in that one."""
    direction = left[index] / np.linalg.norm(left[index])
    return np.asarray(left - np.outer(left @ direction, direction))


def _normals(spanning: list[list[int]]) -> list[list[int]]:
    """A whole-numbered basis of the null space, by exact elimination."""
    rows = [list(map(Fraction, row)) for row in spanning]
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


def _tidied(normals: list[list[int]]) -> list[list[int]]:
    """The same sums as a person would write them."""
    normals = sorted(normals, key=np.count_nonzero)
    if not normals:
        return []
    ones = [1] * len(normals[0])
    if np.linalg.matrix_rank([*normals, ones]) > len(normals):
        return [normal if max(normal) > 0 else [-w for w in normal] for normal in normals]
    # With the number of objects fixed, any constant may be added to every weight.
    return [ones, *(_from_zero(n) if n.count(0) <= 1 < len(n) - 2 else n for n in normals[:-1])]


def _from_zero(normal: list[int]) -> list[int]:
    rising = normal if normal[0] <= normal[-1] else [-weight for weight in normal]
    shifted = [weight - min(rising) for weight in rising]
    return [weight // gcd(*shifted) for weight in shifted]
