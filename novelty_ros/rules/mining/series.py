"""Which of the counts in a recording really occurred, and which were only misread."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from novelty_ros.rules.mining.proposal import TOLERANCE
from novelty_ros.types.time import SECOND

LASTS = 3, SECOND
"""In how many frames in a row, and for how long, something must be seen to be no misreading."""
MUCH_COMMONER = 5

Row = tuple[int, ...]
"""One frame's count of each class."""


class Series:
    def __init__(self, stamps: Sequence[int], rows: Sequence[Row]) -> None:
        self._stamps, self._rows = stamps, rows
        self.frames = Counter(rows)
        runs = [
            (row, [stamp for stamp, _ in run])
            for row, run in groupby(zip(stamps, rows, strict=True), lambda pair: pair[1])
        ]
        self.lasting = {
            row for row, at in runs if len(at) >= LASTS[0] and at[-1] - at[0] >= LASTS[1]
        }
        # In a pile of unrelated stills, a run is chance.
        if 2 * len(runs) > len(rows):
            self.lasting = set()
        self._interrupts: dict[Row, bool] = defaultdict(lambda: True)
        for index, (row, _) in enumerate(runs):
            around = {other for other, _ in runs[max(index - 1, 0) : index + 2]}
            self._interrupts[row] &= len(around) <= 2

    def of(self, columns: Sequence[int]) -> "Series":
        return Series(self._stamps, [tuple(row[c] for c in columns) for row in self._rows])

    def normal(self) -> list[Row]:
        """The commonest first. Rare rows go if they look like slips, up to the tolerance."""
        rows = [row for row, _ in self.frames.most_common()]
        table, frames = np.array(rows), np.array([self.frames[row] for row in rows])
        oddness = np.abs(table - frames @ table / frames.sum()).sum(axis=1)
        spare, misread = TOLERANCE * frames.sum(), set()
        for index in np.lexsort([-oddness, frames]):
            row, commoner = rows[index], table[frames >= MUCH_COMMONER * frames[index]]
            if frames[index] > spare:
                break
            one_slip_away = (np.abs(commoner - row).sum(axis=1) <= 2).any()
            if row not in self.lasting and (
                one_slip_away or self._interrupts[row] or frames[index] == 1
            ):
                misread.add(row)
                spare -= frames[index]
        return [row for row in rows if row not in misread]
