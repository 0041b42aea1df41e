"""MNIST, and SuMNIST (Kirchheim 2023): four digits in a square, which normally add up to 20."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.arrays import Array
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box

FILE = "mnist.npz"
SIDE, NORMAL_TOTAL = 28, 20
OTHER_TOTALS = [total for total in range(10, 26) if total != NORMAL_TOTAL]
CELLS = [Box(left + 2.5, top + 2.5, 23, 23) for top in (0, SIDE) for left in (0, SIDE)]
"""With the crop's margin, each of these boxes is exactly one digit's image."""


class Digits(NamedTuple):
    """Grey images, (digits, 28, 28), and the value that each shows."""

    images: Array
    values: Array

    def subset(self, rows: slice | Array) -> "Digits":
        """Return some of the digits."""
        return Digits(self.images[rows], self.values[rows])


def load(data: Path) -> tuple[Digits, Digits]:
    """Return the training digits and the test digits."""
    with np.load(data / FILE) as file:
        return Digits(file["x_train"], file["y_train"]), Digits(file["x_test"], file["y_test"])


def square(four: Array) -> Pixels:
    """Arrange four digits, (4, 28, 28), as one RGB image."""
    return np.dstack([np.block([[four[0], four[1]], [four[2], four[3]]])] * 3)


def draw_squares(digits: Digits, totals: Iterable[int], random: Generator) -> list[Pixels]:
    """Return a square of random digits for each total."""
    rows = [np.flatnonzero(digits.values == value) for value in range(10)]
    return [
        square(digits.images[[random.choice(rows[value]) for value in _terms(total, random)]])
        for total in totals
    ]


def _terms(total: int, random: Generator) -> Array:
    while True:
        cuts = np.sort(random.choice(total, 3, replace=False))
        if (gaps := np.diff([0, *cuts, total])).max() <= 9:
            return random.permutation(gaps)
