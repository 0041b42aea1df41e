"""Pairwise IoU and IoS of many boxes at once.

The arithmetic is that of `Box.iou` and `Box.ios`, in the same order, so the results are equal.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from novelty_ros.types.arrays import Doubles
from novelty_ros.types.box import Box


class PairwiseOverlap(NamedTuple):
    """How each of n boxes overlaps each of m other boxes. Areas are in square pixels."""

    intersection: Doubles
    """The area that each pair shares, (n, m)."""
    areas: Doubles
    """The areas of the boxes, (n, 1)."""
    other_areas: Doubles
    """The areas of the other boxes, (m,)."""

    def iou(self) -> Doubles:
        """Return the intersection over the union of each pair, (n, m)."""
        with np.errstate(invalid="ignore", over="ignore"):
            return self._intersection_over(self.areas + self.other_areas - self.intersection)

    def ios(self) -> Doubles:
        """Return the intersection over the smaller area of each pair, (n, m)."""
        with np.errstate(invalid="ignore"):
            return self._intersection_over(np.minimum(self.areas, self.other_areas))

    def _intersection_over(self, areas: Doubles) -> Doubles:
        return np.where(self.intersection > 0, self.intersection / areas, 0.0)


def pairwise_overlap(boxes: Sequence[Box], others: Sequence[Box]) -> PairwiseOverlap:
    """Return the overlap of each of `boxes` (the rows) with each of `others` (the columns)."""
    left, top, width, height = _as_array(boxes).T[:, :, None]
    x, y, w, h = _as_array(others).T
    # An enormous box has an infinite area. As in Python's own arithmetic, that is no error.
    with np.errstate(invalid="ignore", over="ignore"):
        across = np.minimum(left + width, x + w) - np.maximum(left, x)
        down = np.minimum(top + height, y + h) - np.maximum(top, y)
        return PairwiseOverlap(np.maximum(across, 0) * np.maximum(down, 0), width * height, w * h)


def select_per_row(others: Sequence[Box], mask: NDArray[np.bool_]) -> list[list[Box]]:
    """Return, for each row of an (n, m) mask, those of the m boxes that it marks, in order."""
    selected: list[list[Box]] = [[] for _ in range(len(mask))]
    rows, columns = np.nonzero(mask)
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        selected[row].append(others[column])
    return selected


def _as_array(boxes: Sequence[Box]) -> Doubles:
    # `np.array` is several times slower on a list of named tuples.
    return np.fromiter(chain.from_iterable(boxes), np.float64, 4 * len(boxes)).reshape(-1, 4)
