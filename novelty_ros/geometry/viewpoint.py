"""Locates a box of one frame in the world: from depth, or from where it meets the ground."""

import math
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from novelty_ros.config.tuning.geometry import PositionTuning
from novelty_ros.errors import CannotLocateError
from novelty_ros.geometry.camera_model import ASPECT_TOLERANCE, CameraModel
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.box import Box
from novelty_ros.types.mask import Mask
from novelty_ros.types.scene import Box3D

Value = TypeVar("Value")


@dataclass(frozen=True)
class Missing:
    """A value that is not available, with a sentence that says why."""

    why: str


@dataclass(frozen=True, eq=False)
class Measurement:
    """An object's position and size as measured in one frame, in metres, in the fixed frame."""

    position: Doubles
    """x, y and z, (3,)."""
    covariance: Doubles
    """The covariance of the position, (3, 3)."""
    width: float
    height: float
    on_ground: bool
    """Whether the position is where the box meets the ground. If not, it comes from depth."""
    steps: Doubles
    """How the position changes if the box moves across by its width, and down by its height."""
    bias: float = 0.0
    """How far the position may be off besides its noise, because a part of the box is hidden."""
    fitted: Box3D | None = None
    """The 3D box that was fitted to the object's mask, if there is one."""

    @property
    def box_3d(self) -> Box3D:
        """The fitted box, or else an upright one that is as deep as it is wide."""
        x, y, z = self.position.tolist()
        centre = x, y, z + self.height / 2 * self.on_ground
        return self.fitted or Box3D(centre, self.width, self.width, self.height)

    def completed(self, visible: Box, whole: Box) -> "Measurement":
        """Return the measurement of the `whole` box, given this one of its `visible` part."""
        if whole == visible:
            return self
        across, down = np.subtract(whole.centre, visible.centre)
        down = whole.bottom - visible.bottom if self.on_ground else down
        shift = np.divide((across, down), visible[2:]) @ self.steps
        width, height = np.divide(whole[2:], visible[2:]) * (self.width, self.height)
        # With depth, the hidden part may be nearer to the camera than the visible one.
        bias = 0.0 if self.on_ground else float(np.linalg.norm(shift))
        return replace(self, position=self.position + shift, width=width, height=height, bias=bias)

    def position_at_height(self, height: float) -> Doubles:
        """Return the position if the box were resized about its centre to this height in metres."""
        if not self.on_ground:
            return self.position
        return np.asarray(self.position + (height / self.height - 1) / 2 * self.steps[1])


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """The calibration, pose and depth image of one frame. Each of them may be missing.

    In the methods, `image` is the box around the whole image. They raise CannotLocateError with
    the reason if there is no answer.
    """

    camera_model: CameraModel | Missing = Missing("there is no camera calibration")
    pose: Doubles | Missing = Missing("the camera's pose is not known")
    """The (4, 4) matrix that takes points from the optical frame to the fixed frame."""
    depth: Floats | Missing = Missing("there is no depth image")
    """Metres along the optical axis, aligned with the image, and NaN where there is no reading."""

    def depth_at(self, pixels: Doubles, image: Box) -> Floats:
        """Return the reading at each of the image points, (..., 2)."""
        depth = required(self.depth)
        scale = np.divide(depth.shape[::-1], image[2:])
        if not math.isclose(scale[0], scale[1], rel_tol=ASPECT_TOLERANCE):
            raise CannotLocateError("the depth image has other proportions than the image")
        cells = (pixels * scale).astype(int).clip(0, np.subtract(depth.shape[::-1], 1))
        return np.asarray(depth[cells[..., 1], cells[..., 0]])

    def points_in(self, mask: Mask) -> tuple[Doubles, NDArray[np.intp]]:
        """Return a mask's points in the fixed frame, (n, 3), and the x and y of their pixels."""
        image, pose = Box(0, 0, *mask.image_shape[::-1]), required(self.pose)
        pixels = np.argwhere(mask.bitmap)[:, ::-1] + (mask.left, mask.top)
        depths = self.depth_at(pixels + 0.5, image)
        pixels, depths = pixels[np.isfinite(depths)], depths[np.isfinite(depths)]
        points = self.camera_points(pixels + 0.5, depths, image)
        return points @ pose[:3, :3].T + pose[:3, 3], pixels

    def camera_points(self, pixels: Doubles, depths: Floats, image: Box) -> Doubles:
        """Return the points in the optical frame, (n, 3), that lie at these pixels and depths."""
        if not len(pixels):
            return np.zeros((0, 3))
        return np.asarray(required(self.camera_model).rays(pixels, image) * depths[:, None])

    def object_depth(
        self, box: Box, image: Box, tuning: PositionTuning, mask: Mask | None = None
    ) -> float:
        """Return the depth in metres of the object in a box, not that of the background.

        With a mask, which is stretched to the box, only the object's own pixels are read.
        """
        places = _places_in_mask(mask, tuning) if mask else _places_in_middle(tuning)
        box = box.intersection(image)
        readings = self.depth_at(box[:2] + places * box[2:], image)
        readings = np.sort(readings[np.isfinite(readings)])
        if len(readings) < max(tuning.min_valid_depth_fraction * len(places), 1):
            raise CannotLocateError("the depth image has a hole there")
        if mask:
            return float(np.median(readings))
        near = readings[int(tuning.nearest_surface_quantile * len(readings))]
        return float(np.median(readings[np.abs(readings - near) <= _thickness(near, tuning)]))

    def locate_from_depth(
        self, box: Box, image: Box, tuning: PositionTuning, mask: Mask | None = None
    ) -> Measurement:
        """Measure the centre of the object's surface that faces the camera."""
        depth = self.object_depth(box, image, tuning, mask)
        box = box.intersection(image)
        centre, across, down = self._ray_and_gradients(box.centre, image)
        pose = required(self.pose)
        errors = np.stack(
            [
                depth * across * _pixel_std(box.width, tuning),
                depth * down * _pixel_std(box.height, tuning),
                centre * depth_std(depth, tuning),
            ]
        )
        errors = errors @ pose[:3, :3].T
        width, height = depth * np.linalg.norm([across, down], axis=1) * box[2:]
        position = pose[:3, :3] @ (depth * centre) + pose[:3, 3]
        steps = depth * np.stack([across * box.width, down * box.height]) @ pose[:3, :3].T
        return Measurement(position, errors.T @ errors, float(width), float(height), False, steps)

    def locate_on_ground(
        self, box: Box, image: Box, ground_height: float, tuning: PositionTuning
    ) -> Measurement:
        """Measure where the middle of the box's lower edge meets a level ground plane."""
        foot, across, down = self._ray_and_gradients((box.centre[0], box.bottom), image)
        pose = required(self.pose)
        if box.bottom >= image.bottom - 1:
            raise CannotLocateError("where it meets the ground is out of the picture")
        rays = np.stack([foot, foot + across, foot + down]) @ pose[:3, :3].T
        camera_height = pose[2, 3] - ground_height
        if camera_height <= 0:
            raise CannotLocateError(
                "the camera is not above the ground; check fixed_frame and ground_height"
            )
        if (rays[:, 2] > -tuning.min_ray_slope).any():
            raise CannotLocateError("its box does not meet the ground below the horizon")
        depths = camera_height / -rays[:, 2]
        points = pose[:3, 3] + depths[:, None] * rays
        errors = (points[1:] - points[0]) * [[_pixel_std(side, tuning)] for side in box[2:]]
        width, height = depths[0] * np.linalg.norm([across, down], axis=1) * box[2:]
        steps = (points[1:] - points[0]) * [[box.width], [box.height]]
        return Measurement(points[0], errors.T @ errors, float(width), float(height), True, steps)

    def _ray_and_gradients(self, pixel: tuple[float, float], image: Box) -> Doubles:
        """Return the pixel's ray, and its change over one pixel across and one down, (3, 3)."""
        rays = required(self.camera_model).rays(np.add(pixel, [[0, 0], [1, 0], [0, 1]]), image)
        rays[1:] -= rays[0]
        return rays


def required(part: Value | Missing) -> Value:
    """Return a part of a viewpoint, or raise CannotLocateError with the reason for its absence."""
    if isinstance(part, Missing):
        raise CannotLocateError(part.why)
    return part


def _places_in_middle(tuning: PositionTuning) -> Doubles:
    """Return a grid of points around a box's centre, as fractions of its sides, (n, 2)."""
    steps = 0.5 + tuning.depth_grid_extent * np.linspace(-0.5, 0.5, tuning.depth_grid_side)
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)


def _places_in_mask(mask: Mask, tuning: PositionTuning) -> Doubles:
    """Return about as many points on a mask, as fractions of its box's sides, (n, 2)."""
    stride = max(int(math.sqrt(mask.area) / tuning.depth_grid_side), 1)
    cells = stride * np.argwhere(mask.bitmap[::stride, ::stride])
    return np.asarray((cells + 0.5) / mask.bitmap.shape)[:, ::-1]


def _pixel_std(side: float, tuning: PositionTuning) -> float:
    """Return the standard deviation of a box's centre or edge, in pixels."""
    return tuning.box_std_px + tuning.box_std_fraction * side


def depth_std(depth: float, tuning: PositionTuning) -> float:
    """Return the standard deviation of a stereo camera's depth, in metres."""
    return tuning.depth_std_m + tuning.depth_std_quadratic * depth**2


def _thickness(depth: float, tuning: PositionTuning) -> float:
    """Return how far apart two depth readings of one object may be, in metres."""
    return tuning.thickness_per_metre * depth + tuning.thickness_sigmas * depth_std(depth, tuning)
