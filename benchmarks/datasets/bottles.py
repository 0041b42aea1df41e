"""A fixed camera's clip in which a hand removes and returns three bottles."""

from pathlib import Path

import numpy as np

FOLDER = "bottles"
CLIP, COUNTS = f"{FOLDER}/bottles.mp4", f"{FOLDER}/counts.csv"
POINTS = (92, 230), (316, 230), (540, 230)
"""A pixel on each bottle, at the start of the clip."""


def counts(data: Path) -> dict[int, int]:
    """Return the number of bottles in each frame that shows no hand. Frames count from 0."""
    stretches = np.loadtxt(data / COUNTS, int, delimiter=",", skiprows=1, ndmin=2).tolist()
    return {frame: count for first, last, count in stretches for frame in range(first, last + 1)}
