"""All the ways in which a scene's objects may be labelled, for rules about them together."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray

from novelty_ros.types.arrays import Doubles

READINGS = 512
"""If there are more, a fixed sample of this many stands for them, to within about 0.02."""
NEGLIGIBLE = 1e-9
NO_LABEL = ""

Outcomes = list[tuple[int, float]]
"""For one object: each label's column, with its chance."""


class Readings:
    def __init__(self, objects: Iterable[Mapping[str, float]]) -> None:
        """From each object's chance of each label. Objects are taken to be independent."""
        self._columns = {NO_LABEL: 0}
        outcomes = [self._outcomes(chances) for chances in objects]
        columns, self.weights = _choose([ways for ways in outcomes if len(ways) > 1])
        width, readings = len(self._columns), len(self.weights)
        cells = (columns + width * np.arange(readings)).ravel()
        self._counts = np.bincount(cells, minlength=width * readings).reshape(readings, width)
        sure = np.array([ways[0][0] for ways in outcomes if len(ways) == 1], int)
        self._counts += np.bincount(sure, minlength=width)

    def totals(self, values: Mapping[str, float]) -> Doubles:
        """In each reading, the sum of its objects' values."""
        return np.asarray(self._as_floats @ [values.get(label, 0.0) for label in self._columns])

    def chance_of_any(self, fingerprints: frozenset[int]) -> float:
        """That the objects are exactly one of these combinations."""
        return sum(self._chances[mark] for mark in self._chances.keys() & fingerprints)

    def _outcomes(self, chances: Mapping[str, float]) -> Outcomes:
        return [
            (self._columns.setdefault(label, len(self._columns)), chance)
            for label, chance in (*chances.items(), (NO_LABEL, 1 - sum(chances.values())))
            if chance > NEGLIGIBLE
        ]

    @cached_property
    def _as_floats(self) -> Doubles:
        return self._counts.astype(np.float64)

    @cached_property
    def _chances(self) -> dict[int, float]:
        marks = np.array([fingerprint({label: 1}) for label in self._columns], np.uint64)
        of_readings = self._counts.astype(np.uint64) @ marks
        distinct, which = np.unique(of_readings, return_inverse=True)
        return dict(zip(distinct.tolist(), np.bincount(which, self.weights).tolist(), strict=True))


def fingerprint(counts: Mapping[str, int]) -> int:
    """Of a combination of labels. It is a sum, so one matrix product gives every reading's."""
    return sum(count * hash(f"{label}.") for label, count in counts.items()) % 2**64


def _choose(objects: Sequence[Outcomes]) -> tuple[NDArray[np.intp], Doubles]:
    """Each object's column in each reading, (objects, readings), and each reading's weight."""
    if not objects:
        return np.zeros((0, 1), np.intp), np.ones(1)
    sizes = list(map(len, objects))
    table = np.array([ways + [(ways[-1][0], 0.0)] * (max(sizes) - len(ways)) for ways in objects])
    columns, chances = table[..., 0].astype(np.intp), table[..., 1]
    if prod(sizes) <= READINGS:
        choices = np.indices(sizes).reshape(len(sizes), -1)
        weights = np.take_along_axis(chances, choices, axis=1).prod(axis=0)
    else:
        draws = _draws(2 ** len(objects).bit_length())[: len(objects)]
        choices = np.sum(draws > chances.cumsum(axis=1).T[:-1, :, None], axis=0)
        weights = np.full(READINGS, 1 / READINGS)
    return np.take_along_axis(columns, choices, axis=1), weights


@cache
def _draws(objects: int) -> Doubles:
    """A Latin hypercube, so that each object takes each label just as often as it should."""
    steps = (np.arange(READINGS) + 0.5) / READINGS
    return np.random.default_rng(0).permuted(np.tile(steps, (objects, 1)), axis=1)
