"""128 photos of COCO, with their labelled boxes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from novelty_ros.io.datasets import pictures_in
from novelty_ros.io.decoding import decode_file
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box

TUNING = "Crops of `coco128` are part of the learner's [tuning data](methods.md#grouping)."


def load(data: Path) -> Iterator[tuple[Pixels, list[tuple[str, Box]]]]:
    """Yield each photo, with the class and the box of each of its objects."""
    folder = data / "coco128"
    classes = (folder / "classes.txt").read_text().splitlines()
    for path in pictures_in(folder / "images"):
        photo, labels = decode_file(path), folder / "labels" / f"{path.stem}.txt"
        rows = np.array(labels.read_text().split() if labels.exists() else [], float).reshape(-1, 5)
        rows[:, 1:] *= np.tile(photo.shape[1::-1], 2)
        yield photo, [(classes[int(n)], Box(x - w / 2, y - h / 2, w, h)) for n, x, y, w, h in rows]
