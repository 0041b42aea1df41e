"""Tell whether a frame continues the one before, by how much of its change motion explains.

All images here are coarse ones, with the shape (rows, columns, 3).
"""

from enum import Enum, auto
from itertools import product

import cv2
import numpy as np

from novelty_ros.config.tuning.pipeline import CutTuning
from novelty_ros.tracking.channels import largest_channel
from novelty_ros.types.arrays import Flags, Floats, Pixels


class Transition(Enum):
    """How a frame follows from the one before."""

    CONTINUOUS = auto()
    """Nothing has changed but by motion, by the light, or by crossing the picture's edge."""
    ABRUPT = auto()
    """Something has appeared, vanished or been replaced in a picture that is otherwise the same."""
    CUT = auto()
    """The frame is unrelated to the one before."""


class CutDetector:
    """Compares each of one camera's frames with the one before."""

    def __init__(self, tuning: CutTuning = CutTuning()) -> None:
        self._tuning = tuning
        self._previous: Floats | None = None
        self._changed_cells = self._moving_frames = 0
        self._has_entered = False
        """Whether something, such as a hand, has crossed the edge and has not come to rest."""

    def update(self, coarse: Pixels, *, is_photo: bool = False) -> Transition:
        """Take in the next frame.

        A photo, which is a file of a folder, is also unrelated if it shows the same place with
        other objects. From a camera, that would more likely be a lamp or a display.
        """
        tuning, before, after = self._tuning, self._previous, coarse.astype(np.float32)
        self._previous = after
        if (
            before is None
            or before.shape != after.shape
            or min(after.shape[:2]) < tuning.block_side
        ):
            return Transition.CONTINUOUS
        changed, earlier_cells = _changed(before, after, tuning), self._changed_cells
        self._changed_cells = int(changed.sum())
        if self._changed_cells < tuning.min_place_cells:
            self._moving_frames, self._has_entered = 0, False
            return Transition.CONTINUOUS
        is_steady = self._moving_frames >= tuning.steady_motion_frames
        transition = Transition.CONTINUOUS
        if not is_steady or self._changed_cells > tuning.surge_ratio * earlier_cells:
            transition = self._compare(before, after, is_photo)
        if transition is Transition.CONTINUOUS:
            self._moving_frames += 1
            self._has_entered |= _touches_edge(changed)
        else:
            self._moving_frames, self._has_entered = 0, False
        return transition

    def _compare(self, before: Floats, after: Floats, is_photo: bool) -> Transition:
        tuning = self._tuning
        is_widespread = _changed(before, after, tuning).mean() >= tuning.min_cut_area
        is_widespread |= _is_grey(before) != _is_grey(after)  # A switch between day and night.
        if _is_camera_shift(before, after, tuning):
            return Transition.CONTINUOUS
        exposed = before * np.median(((after + 1) / (before + 1)).reshape(-1, 3), axis=0)
        if _explains_most(exposed, before, after, tuning):
            before = exposed
        changed = _changed(before, after, tuning)
        if changed.sum() < tuning.min_place_cells:
            return Transition.CONTINUOUS
        # An arm may change the picture in patches, and a camera's picture in many ways at once.
        is_busy = self._has_entered or (not is_photo and (is_widespread or _touches_edge(changed)))
        places = [] if is_busy else _inner_places(changed, tuning)
        residual = np.maximum(
            _match_cost(before, after, tuning), _match_cost(after, before, tuning)
        )
        difference = cv2.blur(np.abs(before - after).mean(axis=2), (tuning.block_side,) * 2)
        if residual[changed].sum() < tuning.max_residual * difference[changed].sum():
            # This is mostly motion. But in photos of a tray, every part lies a little elsewhere.
            limit = tuning.max_place_residual
            places = [
                p for p in places if is_photo and residual[p].sum() > limit * difference[p].sum()
            ]
        elif is_widespread:
            edges, near = (_edges(before), _edges(after)), _grown(changed, 1)
            if _correlation(edges[0][near], edges[1][near]) >= tuning.min_relit_correlation:
                return Transition.CONTINUOUS
            if all(e[near] @ e[near] >= tuning.min_cut_edges * np.square(e).sum() for e in edges):
                return Transition.CUT
        if is_photo and (
            len(places) >= tuning.min_rearranged_places
            or any(
                _holds_object(before, p, tuning) and _holds_object(after, p, tuning) for p in places
            )
        ):
            return Transition.CUT
        return Transition.ABRUPT if places else Transition.CONTINUOUS


def _touches_edge(cells: Flags) -> bool:
    return bool(cells[[0, -1]].any() or cells[:, [0, -1]].any())


def _changed(before: Floats, after: Floats, tuning: CutTuning) -> Flags:
    return largest_channel(cv2.absdiff(before, after)) > tuning.change_level


def _is_grey(image: Floats) -> bool:
    return bool(np.ptp(image, axis=2).max() <= 1)


def _is_camera_shift(before: Floats, after: Floats, tuning: CutTuning) -> bool:
    """Return whether the shift that phase correlation finds explains most of the change."""
    (x, y), _ = cv2.phaseCorrelate(before.mean(axis=2), after.mean(axis=2))
    shift, size = np.array([[1, 0, x], [0, 1, y]]), after.shape[1::-1]
    if max(abs(x), abs(y)) > tuning.max_camera_shift * max(size):
        return False
    moved = cv2.warpAffine(before, shift, size, borderMode=cv2.BORDER_REPLICATE)
    return _explains_most(np.asarray(moved), before, after, tuning)


def _explains_most(corrected: Floats, before: Floats, after: Floats, tuning: CutTuning) -> bool:
    """Return whether a correction of the earlier image removes most of the change."""
    left, whole = (_changed(image, after, tuning).sum() for image in (corrected, before))
    return bool(left <= tuning.max_aligned_share * whole)


def _match_cost(image: Floats, other: Floats, tuning: CutTuning) -> Floats:
    """Return how much each cell's block differs from its best match nearby in `other`.

    The cost is Birchfield and Tomasi's, which a shift by a fraction of a cell does not raise.
    """
    radius, (rows, columns) = tuning.search_radius, image.shape[:2]
    padded = np.pad(other, ((radius, radius), (radius, radius), (0, 0)), mode="edge")
    neighbours = np.ones((3, 3), np.uint8)
    low, high = ((padded + f(padded, neighbours)) / 2 for f in (cv2.erode, cv2.dilate))
    best, to_mean = np.full((rows, columns), np.inf, np.float32), np.full((1, 3), 1 / 3)
    for top, left in product(range(2 * radius + 1), repeat=2):
        window = slice(top, top + rows), slice(left, left + columns)
        cost = cv2.absdiff(image, cv2.min(cv2.max(image, low[window]), high[window]))
        best = np.minimum(best, cv2.blur(cv2.transform(cost, to_mean), (tuning.block_side,) * 2))
    return best


def _edges(image: Floats) -> Floats:
    """Return the magnitude of the brightness gradient in each cell."""
    return np.asarray(np.hypot(*np.gradient(image.mean(axis=2))))


def _correlation(one: Floats, other: Floats) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))


def _grown(cells: Flags, margin: int) -> Flags:
    return np.asarray(
        cv2.dilate(cells.astype(np.uint8), np.ones((2 * margin + 1,) * 2, np.uint8)) > 0
    )


def _inner_places(changed: Flags, tuning: CutTuning) -> list[Flags]:
    """Return each group of changed cells that is clear of the edge, over which a hand comes."""
    count, groups = cv2.connectedComponents(_grown(changed, 1).astype(np.uint8))
    grown = [groups == group for group in range(1, count)]
    places = [changed & cells for cells in grown if not _touches_edge(cells)]
    return [place for place in places if place.sum() >= tuning.min_place_cells]


def _holds_object(image: Floats, place: Flags, tuning: CutTuning) -> bool:
    """Return whether a place stands out from the cells around it."""
    around = _grown(place, tuning.search_radius) & ~_grown(place, 1)
    deviation = largest_channel(np.abs(image - np.median(image[around], axis=0)))
    least = max(tuning.change_level, tuning.min_object_contrast * np.median(deviation[around]))
    return bool(deviation[place].mean() > least)
