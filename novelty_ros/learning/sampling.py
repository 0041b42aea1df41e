"""Choose typical and varied rows among unit-length vectors, (rows, dimensions)."""

from collections.abc import Sequence

import numpy as np

from novelty_ros.types.arrays import Floats


def medoid(rows: Floats) -> int:
    """Return the index of the most typical row, which is the one nearest to the mean."""
    return int((rows @ rows.mean(axis=0)).argmax())


def farthest_point_sample(
    rows: Floats, first: Sequence[int], count: int, min_distance: float = 0
) -> list[int]:
    """Return up to `count` indices: `first`, and then each time the farthest row from those chosen.

    The sampling stops early if every other row is within `min_distance` of a chosen one.
    """
    chosen = list(first)
    similarity = (rows @ rows[chosen].T).max(axis=1, initial=-np.inf)
    while len(chosen) < min(count, len(rows)):
        similarity = np.maximum(similarity, rows @ rows[chosen[-1]])
        similarity[chosen] = np.inf
        farthest = int(similarity.argmin())
        if (
            min_distance
            and np.linalg.norm(rows[chosen] - rows[farthest], axis=1).min() < min_distance
        ):
            break
        chosen.append(farthest)
    return chosen
