"""Describes an object's surface by DINOv2's patch features, and compares it with good ones.

As in AnomalyDINO (Damm et al. 2025), a patch is anomalous if no patch of a good example is near
it. The object is aligned with the axes and put on grey, and its features are averaged over four
quarter turns. So they depend little on its rotation, its size or what it lies on.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.config.tuning.damage import SurfaceTuning
from novelty_ros.geometry.rotated_rect import RotatedRect
from novelty_ros.models.steps import Steps
from novelty_ros.types.arrays import Doubles, Flags, Floats, Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import unit_length
from novelty_ros.types.mask import Mask

PatchMap = Callable[[Pixels, int], Floats]
"""`PatchNetwork.patch_map`."""


@dataclass(frozen=True, eq=False)
class Surface:
    """The patches of one object, on a grid that is turned to fit it."""

    compared: Flags
    """Which cells of the grid are in the object's convex hull, (rows, columns)."""
    on_object: Flags
    """Which of them are on the object itself."""
    features: NDArray[np.float16]
    """The features of the compared cells, row by row, (patches, PATCH_DIMENSIONS)."""
    to_crop: Doubles
    """The affine map from the grid's x and y to fractions of the crop's sides, (2, 3)."""

    @property
    def elongation(self) -> float:
        """The object's length over its width."""
        return float(max(self.on_object.shape) / min(self.on_object.shape))

    def box_around(self, cells: Flags, window: Box) -> Box:
        """Return the image's box around some cells. `window` is the part that the crop shows."""
        corners = np.argwhere(cells)[:, None, ::-1] + np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
        in_crop = corners.reshape(-1, 2) @ self.to_crop[:, :2].T + self.to_crop[:, 2]
        points = np.round(in_crop.clip(0, 1) * window[2:] + window[:2])
        return Box(*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist())


def describe_surface(
    crop: Pixels, mask: Mask, patch_map: PatchMap, tuning: SurfaceTuning
) -> Steps[Surface]:
    """Return the surface of the object in a crop.

    Narrow gaps in the mask are filled, since the segmenter often leaves out a crack or a stain.
    Wide ones turn grey, but they are compared too: that is how a missing piece shows.
    """
    hull = mask.convex_hull().to_array().astype(np.uint8)
    transform, grid = _fit_grid(hull, tuning)
    size = grid[0] * tuning.patch_px, grid[1] * tuning.patch_px
    aligned = cv2.warpAffine(crop, transform, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    solid = mask.closed(round(tuning.gap_radius * math.sqrt(mask.area))).to_array()
    alpha, in_hull = (cv2.warpAffine(a.astype(np.float32), transform, size) for a in (solid, hull))
    backdrop = np.array(tuning.backdrop, np.float32)
    on_grey = (backdrop + alpha[..., None] * (aligned - backdrop)).astype(np.uint8)

    turns = []
    for turn in range(4):
        turned = np.ascontiguousarray(np.rot90(on_grey, turn))
        turns.append(np.rot90(patch_map(turned, math.prod(grid)), -turn))
        yield
    compared = _covered_cells(in_hull, grid, tuning)
    on_object = compared & _covered_cells(alpha, grid, tuning)
    features = unit_length(np.mean(turns, axis=0)[compared]).astype(np.float16)
    to_crop = cv2.invertAffineTransform(transform) * [tuning.patch_px, tuning.patch_px, 1]
    return Surface(compared, on_object, features, to_crop / [[crop.shape[1]], [crop.shape[0]]])


def distance_map(surface: Surface, good: Sequence[Surface], tuning: SurfaceTuning) -> Floats:
    """Return each cell's smoothed distance to the nearest good patch. It is NaN if not compared."""
    own, compared = surface.features.astype(np.float32), surface.compared
    nearest = [(own @ other.features.astype(np.float32).T).max(axis=1) for other in good]
    distances = np.zeros(compared.shape, np.float32)
    distances[compared] = np.maximum(1 - np.max(nearest, axis=0), 0)
    total, weight = (
        cv2.GaussianBlur(plane, (0, 0), tuning.smoothing_patches)
        for plane in (distances, compared.astype(np.float32))
    )
    return np.asarray(total / np.where(compared, weight, np.nan), np.float32)


def _covered_cells(alpha: NDArray[Any], grid: tuple[int, int], tuning: SurfaceTuning) -> Flags:
    """Return the cells that a mask covers. An object thinner than a cell has its fullest ones."""
    coverage = cv2.resize(alpha, grid, interpolation=cv2.INTER_AREA)
    return np.asarray(coverage >= tuning.min_coverage * coverage.max())


def _fit_grid(hull: Pixels, tuning: SurfaceTuning) -> tuple[Doubles, tuple[int, int]]:
    """Return the affine map of a crop onto the object's grid, and the grid's columns and rows."""
    tight = RotatedRect.around(hull)
    sides = tight.sides + 2 * tuning.margin * math.sqrt(tight.sides.prod())
    cells = np.maximum(np.round(sides * math.sqrt(tuning.patches / sides.prod())), 1)
    transform = tight._replace(sides=sides).transform_to(tuning.patch_px * cells)
    return transform, (int(cells[0]), int(cells[1]))
