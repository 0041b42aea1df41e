"""Keeps track of which parts of a camera's view have changed since they were last searched."""

import cv2
import numpy as np

from novelty_ros.config.tuning.scheduling import ChangeTuning
from novelty_ros.types.arrays import Flags, Pixels
from novelty_ros.types.box import Box


class ChangeMap:
    """Compares coarse images with the one whose cells were each last searched."""

    def __init__(self, tuning: ChangeTuning = ChangeTuning()) -> None:
        self._tuning = tuning
        self._searched: Pixels | None = None

    def reset(self) -> None:
        """Have the next search cover the whole frame."""
        self._searched = None

    def changed(self, coarse: Pixels) -> Flags | None:
        """Return the cells that need a search, or None if all do."""
        if self._searched is None or self._searched.shape != coarse.shape:
            return None
        differs = cv2.absdiff(self._searched, coarse).max(axis=2) > self._tuning.noise_level
        kernel = np.ones((2 * self._tuning.margin_cells + 1,) * 2, np.uint8)
        return np.asarray(cv2.dilate(differs.astype(np.uint8), kernel) > 0)

    def record_search(self, coarse: Pixels, changed: Flags | None) -> None:
        """Note that these cells were searched. The others keep adding up their slow changes."""
        if changed is None:
            self._searched = coarse
        elif self._searched is not None and self._searched.shape == coarse.shape:
            self._searched = np.where(changed[..., None], coarse, self._searched)


def cells_of(box: Box, image: Box, cells: Flags) -> tuple[slice, slice]:
    """Return the rows and columns of a coarse map of an image that a box touches."""
    x, y = cells.shape[1] / image.width, cells.shape[0] / image.height
    rows = slice(max(int(box.top * y), 0), int(np.ceil(box.bottom * y)))
    return rows, slice(max(int(box.left * x), 0), int(np.ceil(box.right * x)))
