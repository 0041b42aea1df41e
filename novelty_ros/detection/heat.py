"""Compares a window's patches with the lessons, to say where the segmenter should be prompted.

Every map here has one value for each patch. A `coverage` is the share of each patch in a mask.
"""

from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from novelty_ros.config.tuning.search import HeatTuning
from novelty_ros.learning.patch_bank import PatchBank
from novelty_ros.types.arrays import Flags, Floats, Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import unit_length

NEIGHBOURS = np.ones((3, 3), bool)
SAMPLES_PER_PATCH = 4
"""Number of points along each side of a patch at which its colour is compared with its surround."""


class HeatMap:
    """How much each patch of a window resembles each label, the background and the border."""

    def __init__(
        self, pixels: Pixels, features: Floats, bank: PatchBank, tuning: HeatTuning
    ) -> None:
        """`features` is the window's patch map, (rows, columns, PATCH_DIMENSIONS)."""
        self._features, self._tuning = features, tuning
        shape, patches = features.shape[:2], features.reshape(-1, features.shape[2])
        self.familiarity = bank.background_similarity(patches).reshape(shape)
        """The similarity to the taught background."""
        on_border = np.ones(shape, bool)
        on_border[1:-1, 1:-1] = False
        to_border = np.sort(features @ features[on_border].T, axis=2)
        self.surface = to_border[..., -1 - int(tuning.border_share * on_border.sum())]
        """The similarity to the window's border, which mostly shows the table, floor or wall."""
        similarity = bank.label_similarity(patches).reshape(*shape, len(bank.objects))
        self.by_label = similarity - np.maximum(self.familiarity, self.surface)[..., None]
        """Each label's heat, (rows, columns, labels). It is positive where the label fits best."""
        self.heat = self.by_label.max(axis=2, initial=-1)
        self.best_label = self.by_label.argmax(axis=2) if bank.objects else np.zeros(shape, int)
        self._spots, self.points = _colour_spots(pixels, shape, tuning)
        """The best point for a prompt in each patch, as x and y in patches, (rows, columns, 2)."""

    @cached_property
    def _blobs(self) -> np.ndarray[tuple[int, ...], np.dtype[np.intp]]:
        """Number the connected areas in which one label is hottest. The other patches are 0."""
        blobs = np.zeros(self.heat.shape, np.intp)
        for label in np.unique(self.best_label[self.heat > 0]):
            numbers, _ = ndimage.label((self.best_label == label) & (self.heat > 0), NEIGHBOURS)
            blobs = np.where(numbers, numbers + blobs.max(), blobs)
        return blobs

    def hot_boxes(self, searched: Flags) -> Iterator[Box]:
        """Yield the box around each hot area that has a searched patch, in units of patches."""
        for number, (rows, columns) in enumerate(ndimage.find_objects(self._blobs), start=1):
            blob, tuning = self._blobs == number, self._tuning
            is_clear = self.heat[blob].max() > tuning.min_blob_heat
            if is_clear and blob.sum() >= tuning.min_blob_patches and searched[blob].any():
                width, height = columns.stop - columns.start, rows.stop - rows.start
                yield Box(columns.start, rows.start, width, height)

    def label_priority(self) -> Floats:
        """Return how much each patch deserves a prompt for a taught object. 0 means not at all."""
        smoothed = self.heat + cv2.GaussianBlur(self.heat, (0, 0), 1)
        return np.where(self.heat > self._tuning.min_heat, smoothed + 4, 0)

    def unknown_priority(self) -> Floats:
        """Return the same for an untaught object.

        A patch deserves a prompt if it is not background, and either its feature differs from the
        border's or it has a spot of another colour.
        """
        stands_out = (self._spots > 0) | (self.surface < self._tuning.surface_similarity)
        wanted = stands_out & (self.familiarity < self._tuning.familiar_similarity)
        priority = 1 - np.maximum(self.surface, self.familiarity) + self._spots
        return np.asarray(priority * wanted, np.float32)

    @cached_property
    def is_known_place(self) -> bool:
        """Whether most of the window shows taught background."""
        return bool(np.median(self.familiarity) > self._tuning.familiar_similarity)

    def is_familiar(self, coverage: Floats) -> bool:
        """Return whether a mask shows taught background."""
        return mean_within(self.familiarity, coverage) > self._tuning.familiar_similarity

    def completeness(self, coverage: Floats, label: int) -> float:
        """Return the share that a mask covers of the label's hot areas that it lies in."""
        core = (coverage >= coverage.max() / 2) & (self.best_label == label) & (self._blobs > 0)
        areas = np.isin(self._blobs, self._blobs[core])
        return float(np.minimum(2 * coverage[areas], 1).mean()) if areas.any() else 0.0

    def contrast(self, coverage: Floats) -> float:
        """Return the cosine distance between the features in a mask and those around it.

        The patches next to the mask are left out, because they partly describe the object.
        """
        near = ndimage.binary_dilation(coverage >= coverage.max() / 4, NEIGHBOURS)
        around = ndimage.binary_dilation(near, NEIGHBOURS, iterations=2) & ~near
        inside = unit_length(np.tensordot(coverage, self._features, 2))
        return 1 - float(inside @ unit_length(self._features[around].sum(axis=0)))


def mean_within(values: Floats, coverage: Floats) -> float:
    """Return the mean of a map over a mask."""
    return float((values * coverage).sum() / coverage.sum())


def _colour_spots(
    pixels: Pixels, shape: tuple[int, ...], tuning: HeatTuning
) -> tuple[Floats, Floats]:
    """Find the point of each patch that differs most from the median colour around it.

    Return its contrast from 0 to 1, and its position. A plain patch has 0 and its centre.
    """
    (rows, columns), n = shape, SAMPLES_PER_PATCH
    small = cv2.resize(pixels, (columns * n, rows * n), interpolation=cv2.INTER_AREA)
    differences = cv2.absdiff(small, cv2.medianBlur(small, tuning.spot_surround_patches * n + 1))
    smoothed = cv2.GaussianBlur(differences.max(axis=2), (3, 3), 0)
    samples = smoothed.reshape(rows, n, columns, n).swapaxes(1, 2).reshape(rows, columns, n * n)
    contrast, best = samples.max(axis=2), samples.argmax(axis=2)
    has_spot = contrast > tuning.min_spot_contrast
    offsets = np.where(has_spot[..., None], (np.dstack([best % n, best // n]) + 0.5) / n, 0.5)
    points = np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) + offsets
    return (contrast * has_spot / 255).astype(np.float32), points.astype(np.float32)
