"""Keeps track of which parts of a camera's view have changed since they were last searched."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.config.tuning.scheduling import ChangeTuning
from novelty_ros.tracking.scheduling.thumbnail import coarse_size
from novelty_ros.tracking.track import Track
from novelty_ros.types.arrays import Doubles, Flags, Floats, Pixels
from novelty_ros.types.box import Box, Detection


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

    def changed(self, image: Pixels, unchanged: Sequence[Detection] = ()) -> Flags | None:
        """Return the cells that need a search, or None if all do.

        `unchanged` are the objects whose thumbnails show no change. Their highlights may flicker.
        """
        tuning, samples = self._tuning, self._sample(image)
        if self._searched is None or self._searched.shape != samples.shape:
            return None
        on_objects = np.zeros(coarse_size(image, tuning.side_cells)[::-1], bool)
        for found in unchanged:
            on_objects |= _cells_under(found, Box.around(image), on_objects)
        contrast_share = np.where(on_objects, tuning.object_contrast_share, tuning.contrast_share)
        differs, _ = self._compare(self._searched, samples, contrast_share)
        kernel = np.ones((2 * tuning.margin_cells + 1,) * 2, np.uint8)
        return np.asarray(cv2.dilate(differs.astype(np.uint8), kernel) > 0)

    def search_scope(
        self, image: Pixels, tracks: Sequence[Track], keeps_outline: Callable[[Track], bool]
    ) -> tuple[Flags | None, set[Track]]:
        """Return the cells that a search has to cover, or None for all, and the settled tracks."""
        # An object that the last search missed has no score.
        valid = {t: t.last.detection for t in tracks if t.last.detection.score and keeps_outline(t)}
        unchanged = [found for found in valid.values() if not found.in_background]
        if (changed := self.changed(image, unchanged)) is None:
            return None, set()
        scope, settled = changed.copy(), set()
        for track in tracks:
            found = track.last.detection
            cells = _cells_under(found, Box.around(image), changed)
            tolerated = self._tuning.max_background_share * found.in_background
            if track in valid and changed[cells].sum() <= tolerated * cells.sum():
                settled.add(track)
            else:
                scope |= cells  # An object is searched for as a whole.
        return scope, settled

    def record_search(self, image: Pixels, changed: Flags | None) -> None:
        """Note that these cells were searched.

        While the camera is still, the other cells keep adding up their slow changes.
        """
        samples, searched = self._sample(image), self._searched
        if changed is None:
            self._searched = samples
        elif searched is not None and searched.shape == samples.shape:
            _, has_shifted = self._compare(searched, samples, self._tuning.contrast_share)
            side = self._tuning.samples_per_cell
            is_new = has_shifted | changed.repeat(side, 0).repeat(side, 1)
            # The others take on the present lighting, or there would be a seam between the two.
            gains = self._gains(self._cell_means(searched), self._cell_means(samples), changed)
            relit = cv2.multiply(searched, cv2.resize(gains, samples.shape[1::-1]), dtype=cv2.CV_8U)
            self._searched = np.where(is_new[..., None], samples, relit)

    def _compare(
        self, searched: Pixels, samples: Pixels, contrast_share: Doubles | float
    ) -> tuple[Flags, bool]:
        """Return the cells that differ, and whether a shift of the picture explains the others."""
        in_place = self._differences(searched, samples, contrast_share)
        if not in_place.any():
            return in_place, False
        greys = [
            cv2.cvtColor(one, cv2.COLOR_RGB2GRAY).astype(np.float32) for one in (searched, samples)
        ]
        shift, _ = cv2.phaseCorrelate(greys[0], greys[1])
        motion, size = np.column_stack([np.eye(2), shift]), samples.shape[1::-1]
        shifted = cv2.warpAffine(searched, motion, size, borderMode=cv2.BORDER_REPLICATE)
        differs = self._differences(shifted, samples, contrast_share)
        if differs.sum() > self._tuning.max_unexplained_share * in_place.sum():
            return in_place, False
        seen = cv2.warpAffine(
            np.ones(size[::-1], np.float32), motion, size, flags=cv2.INTER_NEAREST
        )
        return differs | (self._cell_means(seen) < 1), True

    def _differences(
        self, before: NDArray[Any], after: Pixels, contrast_share: Doubles | float
    ) -> Flags:
        """Return the cells that differ by more than a soft shadow or a new exposure explains.

        Edges and highlights flicker more than a plain surface does, so a cell may also differ by
        `contrast_share` of the contrast that it has in both images.
        """
        old, new = self._cell_means(before), self._cell_means(after)
        relit = old * self._gains(old, new, ignored=np.zeros(old.shape[:2], bool))
        differences = np.minimum(np.abs(new - old).max(axis=2), np.abs(new - relit).max(axis=2))
        contrast = np.minimum(_local_contrast(old), _local_contrast(new))
        return np.asarray(differences > self._tuning.noise_level + contrast_share * contrast)

    def _gains(self, old: Floats, new: Floats, ignored: Flags) -> Floats:
        """Return the smooth factor by which the lighting has changed in each cell and channel."""
        limit, sigma = self._tuning.max_gain, self._tuning.lighting_sigma_cells
        ratios = np.clip((new + 1) / (old + 1), 1 / limit, limit)
        weights = np.where(ignored[..., None], 1e-3, np.ones_like(ratios))
        total, count = (cv2.GaussianBlur(x, (0, 0), sigma) for x in (weights * ratios, weights))
        return np.asarray(total / count, np.float32)

    def _cell_means(self, samples: NDArray[Any]) -> Floats:
        scale = 1 / self._tuning.samples_per_cell
        return np.asarray(cv2.resize(samples, None, None, scale, scale, cv2.INTER_AREA), np.float32)

    def _sample(self, image: Pixels) -> Pixels:
        cells = coarse_size(image, self._tuning.side_cells)
        return np.asarray(cv2.resize(image, [self._tuning.samples_per_cell * n for n in cells]))


def _local_contrast(cells: Floats) -> Floats:
    """Return the range of grey levels among each cell and its neighbours, (rows, columns)."""
    ranges = cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.asarray(ranges.max(axis=2), np.float32)


def cells_of(box: Box, image: Box, cells: Flags) -> tuple[slice, slice]:
    """Return the rows and columns of a coarse map of an image that a box touches."""
    x, y = cells.shape[1] / image.width, cells.shape[0] / image.height
    rows = slice(max(int(box.top * y), 0), int(np.ceil(box.bottom * y)))
    return rows, slice(max(int(box.left * x), 0), int(np.ceil(box.right * x)))


def _cells_under(detection: Detection, image: Box, cells: Flags) -> Flags:
    """Return which cells of a coarse map of an image an object's mask touches, or else its box."""
    under = np.zeros_like(cells)
    place = under[cells_of(detection.box, image, cells)]
    place[:] = True
    if detection.mask and place.size:
        bitmap = detection.mask.bitmap.astype(np.float32)
        place[:] = cv2.resize(bitmap, place.shape[::-1], interpolation=cv2.INTER_AREA) > 0
    return under
