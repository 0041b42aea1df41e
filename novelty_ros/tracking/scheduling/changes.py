"""Keeps track of which parts of a camera's view have changed since they were last searched."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.config.tuning.scheduling import ChangeTuning
from novelty_ros.tracking.scheduling.thumbnail import coarse_size
from novelty_ros.types.arrays import Flags, Pixels
from novelty_ros.types.box import Box


class ChangeMap:
    """Compares each frame with what was last searched, in cells of a coarse image.

    A shift of the whole picture is no change, since the tracker moves the objects with it.
    """

    def __init__(self, tuning: ChangeTuning = ChangeTuning()) -> None:
        self._tuning = tuning
        self._searched: Pixels | None = None
        """A few samples for each cell, so that they can be shifted by a part of a cell."""

    def reset(self) -> None:
        """Have the next search cover the whole frame."""
        self._searched = None

    def changed(self, image: Pixels) -> Flags | None:
        """Return the cells that need a search, or None if all do."""
        samples = self._sample(image)
        if self._searched is None or self._searched.shape != samples.shape:
            return None
        differs, _ = self._compare(self._searched, samples)
        kernel = np.ones((2 * self._tuning.margin_cells + 1,) * 2, np.uint8)
        return np.asarray(cv2.dilate(differs.astype(np.uint8), kernel) > 0)

    def record_search(self, image: Pixels, changed: Flags | None) -> None:
        """Note that these cells were searched.

        While the camera is still, the other cells keep adding up their slow changes.
        """
        samples, searched = self._sample(image), self._searched
        if changed is None:
            self._searched = samples
        elif searched is not None and searched.shape == samples.shape:
            _, has_shifted = self._compare(searched, samples)
            side = self._tuning.samples_per_cell
            is_new = has_shifted | changed.repeat(side, 0).repeat(side, 1)
            self._searched = np.where(is_new[..., None], samples, searched)

    def _compare(self, searched: Pixels, samples: Pixels) -> tuple[Flags, bool]:
        """Return the cells that differ, and whether a shift of the picture explains the others."""
        in_place = self._differences(searched, samples)
        if not in_place.any():
            return in_place, False
        greys = [
            cv2.cvtColor(one, cv2.COLOR_RGB2GRAY).astype(np.float32) for one in (searched, samples)
        ]
        shift, _ = cv2.phaseCorrelate(greys[0], greys[1])
        motion, size = np.column_stack([np.eye(2), shift]), samples.shape[1::-1]
        shifted = cv2.warpAffine(searched, motion, size, borderMode=cv2.BORDER_REPLICATE)
        differs = self._differences(shifted, samples)
        if differs.sum() > self._tuning.max_unexplained_share * in_place.sum():
            return in_place, False
        seen = cv2.warpAffine(np.full_like(searched, 255), motion, size, flags=cv2.INTER_NEAREST)
        return differs | self._differences(seen, 255), True

    def _differences(self, before: NDArray[Any], after: Pixels | int) -> Flags:
        scale = 1 / self._tuning.samples_per_cell
        change = np.subtract(before, after, dtype=np.float32)
        means = cv2.resize(change, None, None, scale, scale, cv2.INTER_AREA)
        return np.asarray((np.abs(means) > self._tuning.noise_level).any(axis=2))

    def _sample(self, image: Pixels) -> Pixels:
        cells = coarse_size(image, self._tuning.side_cells)
        return np.asarray(cv2.resize(image, [self._tuning.samples_per_cell * n for n in cells]))


def cells_of(box: Box, image: Box, cells: Flags) -> tuple[slice, slice]:
    """Return the rows and columns of a coarse map of an image that a box touches."""
    x, y = cells.shape[1] / image.width, cells.shape[0] / image.height
    rows = slice(max(int(box.top * y), 0), int(np.ceil(box.bottom * y)))
    return rows, slice(max(int(box.left * x), 0), int(np.ceil(box.right * x)))
