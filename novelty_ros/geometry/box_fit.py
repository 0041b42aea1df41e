"""Fits an oriented 3D box to an object's mask: from depth, or as a flat part on the ground."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial.transform import Rotation

from novelty_ros.config.tuning.geometry import BoxFitTuning, PositionTuning
from novelty_ros.errors import CannotLocateError
from novelty_ros.geometry.camera_model import CameraModel
from novelty_ros.geometry.support_plane import Plane, find_support
from novelty_ros.geometry.viewpoint import Viewpoint, depth_std, required
from novelty_ros.types.arrays import Doubles, Flags, Floats
from novelty_ros.types.box import Box
from novelty_ros.types.mask import Mask, whole_pixels
from novelty_ros.types.scene import Box3D

MEDIAN_FILTER_SIDE = 5
"""The largest median filter that OpenCV has for floats."""


class _Grid(NamedTuple):
    """Evenly spaced pixels on an object and around it."""

    pixels: Doubles
    """The x and y of each, (rows, columns, 2)."""
    inside: Flags
    stride: int
    image: Box

    @classmethod
    def around(cls, mask: Mask, tuning: BoxFitTuning) -> "_Grid":
        image = Box(0, 0, *mask.image_shape[::-1])
        stride = max(int(math.sqrt(mask.area / tuning.points)), 1)
        margin, (left, top, width, height) = tuning.ring_cells * stride, mask.box
        wider = Box(left - margin, top - margin, width + 2 * margin, height + 2 * margin)
        window = whole_pixels(wider, mask.image_shape)
        columns = np.arange(window.left, window.right, stride)
        rows = np.arange(window.top, window.bottom, stride)
        pixels = np.dstack(np.meshgrid(columns, rows)) + 0.5
        return cls(pixels, mask.within(window)[::stride, ::stride], stride, image)


class _Readings(NamedTuple):
    """The depth of an object's cells. Each array has one row for each cell."""

    rays: Doubles
    points: Doubles
    """The smoothed reading, in the optical frame."""
    inner: Doubles
    """The nearest point that is clear of the mask's edge. For most cells that is their own."""
    is_valid: Flags
    """Whether it is the object's. At the edge it may be the background's, or a mix of both."""
    is_smooth: Flags
    """Whether its depth is like that of its neighbours, and so is not on a step."""


def box_from_depth(viewpoint: Viewpoint, mask: Mask, position_tuning: PositionTuning) -> Box3D:
    """Return the box around what the camera sees of an object, down to the surface under it.

    Raises CannotLocateError if too little of the object has depth.
    """
    tuning, pose = position_tuning.box, required(viewpoint.pose)
    grid = _Grid.around(mask, tuning)
    depth = viewpoint.depth_at(grid.pixels, grid.image)
    readings = _read_object(required(viewpoint.camera_model), grid, depth, tuning)
    points, up = readings.points[readings.is_valid], pose[2, :3]

    gaps = distance_transform_edt(~grid.inside)
    ring = np.isfinite(depth) & (tuning.edge_cells < gaps) & (gaps <= tuning.ring_cells)
    step = max(np.count_nonzero(ring) // tuning.points, 1)
    pixels, depths = grid.pixels[ring][::step], _smoothed(depth, np.isfinite(depth))[ring][::step]
    around = viewpoint.camera_points(pixels, depths, grid.image)
    tolerance = depth_std(float(np.median(points[:, 2])), position_tuning)
    if plane := find_support(around, points, up, tolerance, tuning.support):
        return _enclose(_points_above(plane, readings, tuning), plane.normal, pose, tuning, plane)
    return _enclose(points, up, pose, tuning)


def box_on_ground(
    viewpoint: Viewpoint, mask: Mask, ground_height: float, tuning: BoxFitTuning
) -> Box3D | None:
    """Return the flat box around a mask's outline on the ground, if the camera looks down on it."""
    grid, pose = _Grid.around(mask, tuning), required(viewpoint.pose)
    if np.count_nonzero(grid.inside) < tuning.min_points:
        return None
    rays = required(viewpoint.camera_model).rays(grid.pixels[grid.inside], grid.image)
    descents = _descents(rays, up := pose[2, :3])
    is_overhead = descents.mean() >= tuning.min_overhead_angle_rad
    if not is_overhead or descents.min() < tuning.min_view_angle_rad:
        return None
    ground = Plane(-up / (pose[2, 3] - ground_height))
    return _enclose(ground.intersect(rays), up, pose, tuning, ground)


def _read_object(
    camera: CameraModel, grid: _Grid, depth: Floats, tuning: BoxFitTuning
) -> _Readings:
    own = grid.inside & np.isfinite(depth)
    if np.count_nonzero(own) < tuning.min_points:
        raise CannotLocateError("the depth image has a hole there")
    to_edge = distance_transform_edt(grid.inside) * own
    core = to_edge > min(tuning.edge_cells, to_edge.max() / 2)
    to_core, nearest = distance_transform_edt(~core, return_indices=True)

    smoothed = _smoothed(depth, own)
    rays, depths = camera.rays(grid.pixels[own], grid.image), smoothed[own]
    points = rays * depths[:, None]
    numbers = np.cumsum(own).reshape(own.shape) - 1
    inner = points[numbers[tuple(nearest)][own]]
    distance = np.quantile(depths[core[own]], 0.5, method="lower")
    span = distance * np.linalg.norm(np.ptp(rays, axis=0))
    cell = span / np.linalg.norm(np.ptp(np.argwhere(own), axis=0))
    continues = np.abs(depths - inner[:, 2]) <= tuning.max_edge_slope * cell * to_core[own]
    is_near = np.abs(depths - distance) <= tuning.max_depth_spans * span
    steps = cv2.morphologyEx(smoothed, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))[own]
    return _Readings(rays, points, inner, continues & is_near, steps < tuning.min_step_cells * cell)


def _smoothed(depth: Floats, known: Flags) -> Floats:
    """Return the median of the known readings near each cell."""
    rows, columns = distance_transform_edt(~known, return_distances=False, return_indices=True)
    return np.asarray(cv2.medianBlur(depth[rows, columns], MEDIAN_FILTER_SIDE))


def _points_above(plane: Plane, readings: _Readings, tuning: BoxFitTuning) -> Doubles:
    """Return an object's points, with those of its top moved along their rays to one height.

    That removes the depth noise from the top's outline, which is all that a thin part has.
    """
    rays, points, inner, is_valid, is_smooth = readings
    heights, noise = plane.heights(points), tuning.noise_sigmas * plane.noise + tuning.min_noise_m
    highest = np.quantile(heights[is_valid], tuning.top_quantile)
    top = float(np.median(heights[is_valid & (heights >= highest - noise)]))
    is_top = is_valid & (heights >= top - noise)
    is_steep = _descents(rays, plane.normal) > tuning.min_view_angle_rad
    # A mask may include a shadow. Its points are on the surface, or on the step down to it.
    is_shadow = heights < min(2 * noise, top - 2 * noise)
    is_side = is_valid & ~is_top & (heights > 2 * noise) & (is_smooth | ~is_steep)
    # A low reading may be from the upper rim of a side, and would be moved out of the object.
    level = top - tuning.moved_sigmas * plane.noise - tuning.min_noise_m
    trusted = np.where(is_valid, heights, plane.heights(inner))
    is_moved = is_steep & ~is_shadow & (trusted >= level)
    is_kept = is_side | (is_top & ~is_steep)
    return np.vstack([plane.intersect(rays[is_moved], max(top, 0)), points[is_kept]])


def _descents(rays: Doubles, up: Doubles) -> Doubles:
    """Return the angle by which each ray points down, in radians."""
    return np.asarray(np.arcsin(np.clip(-rays @ up / np.linalg.norm(rays, axis=1), -1, 1)))


def _enclose(
    points: Doubles, up: Doubles, pose: Doubles, tuning: BoxFitTuning, floor: Plane | None = None
) -> Box3D:
    """Return the box about `up` that has the shortest perimeter. Its base is on `floor`, if given.

    The smallest area would not do: if only two sides are seen, a box along the diagonal ties.
    `points` and `up` are in the optical frame.
    """
    first = np.cross(up, np.eye(3)[np.abs(up).argmin()])
    first /= np.linalg.norm(first)
    angles = np.linspace(0, np.pi, 2 * tuning.yaw_steps, endpoint=False)
    directions = np.outer(np.cos(angles), first) + np.outer(np.sin(angles), np.cross(up, first))
    extents = np.ptp(_bounds(points, directions, tuning), axis=0).reshape(2, -1)
    best = extents.sum(axis=0).argmin()
    along = directions.reshape(2, -1, 3)[extents[:, best].argmax(), best]
    along *= np.copysign(1, pose[0, :3] @ along)  # The yaw is then within a quarter turn of 0.

    axes = np.stack([along, np.cross(up, along), up])
    low, high = _bounds(points, axes, tuning)
    if floor:
        low[2] = -1 / np.linalg.norm(floor.coefficients)
    nearest = np.clip(0, low, high)  # The box's nearest point to the camera, which is at 0.
    if np.abs(nearest[::2]).max() < math.tan(tuning.min_view_angle_rad) * abs(nearest[1]):
        # Only its front is seen, so it is taken to be as deep as it is wide.
        back = nearest[1] + math.copysign(high[0] - low[0], nearest[1])
        low[1], high[1] = sorted([nearest[1], back])
    centre = pose[:3, :3] @ ((low + high) / 2 @ axes) + pose[:3, 3]
    length, width, height = np.maximum(high - low, 0).tolist()
    orientation = Rotation.from_matrix(pose[:3, :3] @ axes.T).as_quat()
    return Box3D(tuple(centre.tolist()), length, width, height, tuple(orientation.tolist()))


def _bounds(points: Doubles, directions: Doubles, tuning: BoxFitTuning) -> Doubles:
    """Return how far the points reach along each direction, without outliers, (2, directions)."""
    outliers = int(tuning.outlier_share * len(points))
    ordered = np.sort((directions @ points.T).astype(np.float32), axis=1)
    return np.asarray(ordered[:, [outliers, -1 - outliers]].T, np.float64)
