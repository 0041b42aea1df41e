"""Compares a window's patches with the lessons, to say where the segmenter should be prompted.

Every map here has one value for each patch. A `coverage` is the share of each patch in a mask.
"""

from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from novelty_ros.config.tuning.search import HeatTuning
from novelty_ros.detection.lighting import looks_like_lighting
from novelty_ros.detection.spots import find_spots
from novelty_ros.learning.patch_bank import PatchBank
from novelty_ros.types.arrays import Flags, Floats, Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import unit_length
from novelty_ros.types.mask import Mask

NEIGHBOURS = np.ones((3, 3), np.uint8)


class HeatMap:
    """How much each patch of a window resembles each label, the background and the border."""

    def __init__(
        self, pixels: Pixels, features: Floats, bank: PatchBank, tuning: HeatTuning
    ) -> None:
        """`features` is the window's patch map, (rows, columns, PATCH_DIMENSIONS)."""
        self._features, self._bank, self._tuning = features, bank, tuning
        shape, patches = features.shape[:2], features.reshape(-1, features.shape[2])
        self.background_similarity = bank.background_similarity(patches).reshape(shape)
        """The similarity to the taught background. It is high for any thing of a common kind."""
        on_border = np.ones(shape, bool)
        on_border[1:-1, 1:-1] = False
        to_border = np.sort(features @ features[on_border].T, axis=2)
        self.border_similarity = to_border[..., -1 - int(tuning.border_share * on_border.sum())]
        """The similarity to the window's border, which mostly shows the table, floor or wall."""
        similarity = bank.label_similarity(patches).reshape(*shape, len(bank.objects))
        self.by_label = (
            similarity - np.maximum(self.background_similarity, self.border_similarity)[..., None]
        )
        """Each label's heat, (rows, columns, labels). It is positive where the label fits best."""
        self.heat = self.by_label.max(axis=2, initial=-1)
        self.best_label = self.by_label.argmax(axis=2) if bank.objects else np.zeros(shape, int)
        self.spots = find_spots(pixels, shape, tuning.spots)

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
            is_hot = self.heat[blob].max() > tuning.min_blob_heat
            if is_hot and blob.sum() >= tuning.min_blob_patches and searched[blob].any():
                width, height = columns.stop - columns.start, rows.stop - rows.start
                yield Box(columns.start, rows.start, width, height)

    def label_priority(self) -> Floats:
        """Return how much each patch deserves a prompt for a taught object. 0 means not at all."""
        smoothed = self.heat + cv2.GaussianBlur(self.heat, (0, 0), 1)
        # Heat spreads to the plain patches around an object, so of those only a peak counts.
        is_peak = smoothed == ndimage.maximum_filter(smoothed, 3)
        wanted = (self.heat > self._tuning.min_heat) & (is_peak | (self.spots.contrast > 0))
        return np.asarray(np.exp(smoothed) * wanted, np.float32)

    def unknown_priority(self) -> Floats:
        """Return the same for an untaught object.

        A patch deserves a prompt if it is not background, and either its feature differs from the
        border's or it has a spot of another colour.
        """
        tuning, distance = self._tuning, self._background_distance
        is_background = (distance < self._bank.tuning.same_thing_distance) | (
            (self.background_similarity > tuning.min_background_similarity)
            & (distance < tuning.max_distance_ratio * np.median(distance))
        )
        wanted = self._unlike_the_surface() & ~is_background
        priority = (
            1 - np.maximum(self.border_similarity, self.background_similarity) + self.spots.contrast
        )
        priority += self.spots.boxes[..., 2] > 0  # A small spot by itself is most likely a part.
        return np.asarray(priority * wanted, np.float32)

    def is_occupied(self) -> Flags:
        """Return where any prompt may be needed. Elsewhere there is only the bare surface."""
        return np.asarray(self._unlike_the_surface() | (self.heat > self._tuning.min_heat), bool)

    def _unlike_the_surface(self) -> Flags:
        is_unlike = self.border_similarity < self._tuning.surface_similarity
        return np.asarray(is_unlike | (self.spots.contrast > 0), bool)

    @cached_property
    def is_known_place(self) -> bool:
        """Whether most of the window shows taught background."""
        return bool(np.median(self.background_similarity) > self._tuning.min_background_similarity)

    def is_background(self, coverage: Floats) -> bool:
        """Return whether a mask shows taught background.

        A very close match is the taught thing itself. A looser one may be that thing from another
        viewpoint, or another thing of its kind. A new viewpoint makes the whole window match less
        well, so a distinct object's distance is compared with that of the rest of the window.
        """
        tuning, distance = self._tuning, mean_within(self._background_distance, coverage)
        if distance < self._bank.tuning.same_thing_distance:
            return True
        if mean_within(self.background_similarity, coverage) <= tuning.min_background_similarity:
            return False
        rest = self._background_distance[coverage == 0]
        if not rest.size or self._contrast(coverage) < tuning.min_distinct_contrast:
            return True
        return distance < tuning.max_distance_ratio * float(np.median(rest))

    @cached_property
    def _background_distance(self) -> Floats:
        """The cosine distance to the one nearest patch of the taught background, or 1 with none."""
        patches = self._features.reshape(-1, self._features.shape[2])
        return self._bank.background_distance(patches).reshape(self.heat.shape)

    def completeness(self, coverage: Floats, label: int) -> float:
        """Return the share that a mask covers of the label's hot areas that it lies in."""
        core = (coverage >= coverage.max() / 2) & (self.best_label == label) & (self._blobs > 0)
        areas = np.isin(self._blobs, self._blobs[core])
        return float(np.minimum(2 * coverage[areas], 1).mean()) if areas.any() else 0.0

    def stands_out(self, image: Pixels, mask: Mask, coverage: Floats) -> bool:
        """Return whether a mask is a thing, and not background, a shadow or a patch of light.

        Those have much the same features as their surroundings. Where no background was taught,
        they also resemble the border more than they differ from their surroundings.
        """
        tuning, contrast = self._tuning, self._contrast(coverage)
        if self.is_background(coverage) or contrast < tuning.min_contrast:
            return False
        excess = mean_within(self.border_similarity, coverage) - contrast
        if excess > tuning.max_surface_over_contrast and not self.is_known_place:
            return False
        is_distinct = contrast > tuning.min_lighting_contrast
        return is_distinct or not looks_like_lighting(image, mask, tuning.lighting)

    def salience(self, coverage: Floats) -> float:
        """Return how much of an object a mask shows, in patches.

        Where no background was taught, a mask may include some of the wall or table. So patches
        like the border's hardly count there, and the area is multiplied by the squared contrast.
        """
        if self.is_known_place:
            return float(coverage.sum())
        limits = self._tuning.surface_similarity, self._tuning.sure_surface_similarity
        weights = np.interp(self.border_similarity, limits, (1, 0.05))
        return float((weights * coverage).sum()) * self._contrast(coverage) ** 2

    def _contrast(self, coverage: Floats) -> float:
        """Return the cosine distance between the features in a mask and those around it.

        The patches next to the mask are left out, because they partly describe the object.
        """
        near = cv2.dilate((coverage >= coverage.max() / 4).astype(np.uint8), NEIGHBOURS)
        around = cv2.dilate(near, NEIGHBOURS, iterations=2) > near
        inside = unit_length(np.tensordot(coverage, self._features, 2))
        return 1 - float(inside @ unit_length(self._features[around].sum(axis=0)))


def mean_within(values: Floats, coverage: Floats) -> float:
    """Return the mean of a map over a mask."""
    return float((values * coverage).sum() / coverage.sum())
