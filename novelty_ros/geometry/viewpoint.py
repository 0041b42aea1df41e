"""Where a box of one frame lies in the world: from depth, or from where it meets the ground."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from novelty_ros.errors import CannotLocateError
from novelty_ros.geometry.camera_model import CameraModel
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.box import Box

Value = TypeVar("Value")

GRID = 24
"""Depth is read at this many points a side, over the middle of a box."""
MIDDLE = 0.6
LEAST_VALID = 0.3
"""With more holes than this leaves, the readings are likely those of what is behind the object."""
NEAREST_SHARE = 0.2
"""The object is the nearest surface that has this share of the readings."""
FLATTEST_RAY = 0.03
"""The slope below which a ray meets the ground too far away to say where."""


@dataclass(frozen=True)
class Missing:
    why: str


@dataclass(frozen=True, eq=False)
class Place:
    """In metres, in the fixed frame."""

    position: Doubles
    covariance: Doubles
    width: float
    height: float
    on_ground: bool


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """What it takes to locate the objects of one frame. Each part may be missing, for a reason."""

    lens: CameraModel | Missing = Missing("there is no camera calibration")
    pose: Doubles | Missing = Missing("the camera's pose is not known")
    """(4, 4), from the optical frame to the fixed frame."""
    depth: Floats | Missing = Missing("there is no depth image")
    """Metres along the optical axis, aligned with the image, and NaN where there is no reading."""

    def distance(self, box: Box, image: Box) -> float:
        """The depth of the object in a box, and not that of the background around it."""
        depth = _present(self.depth)
        scale = np.divide(depth.shape[::-1], image[2:])
        if not np.isclose(scale[0], scale[1], rtol=0.02):
            raise CannotLocateError("the depth image has other proportions than the image")
        box = box.within(image)
        spread = np.linspace(-MIDDLE / 2, MIDDLE / 2, GRID)[:, None]
        columns, rows = ((box.centre + spread * box[2:]) * scale).astype(int).T
        readings = depth[np.ix_(rows.clip(0, len(depth) - 1), columns)]
        readings = np.sort(readings[np.isfinite(readings)])
        if len(readings) < LEAST_VALID * GRID**2:
            raise CannotLocateError("the depth image has a hole there")
        near = readings[int(NEAREST_SHARE * len(readings))]
        return float(np.median(readings[np.abs(readings - near) <= _thickness(near)]))

    def from_depth(self, box: Box, image: Box) -> Place:
        """The middle of the surface that faces the camera."""
        depth = self.distance(box, image)
        box = box.within(image)
        centre, across, down = self._rays(box.centre, image)
        pose = _present(self.pose)
        errors = np.stack(
            [
                depth * across * _pixel_error(box.width),
                depth * down * _pixel_error(box.height),
                centre * _depth_error(depth),
            ]
        )
        errors = errors @ pose[:3, :3].T
        width, height = depth * np.linalg.norm([across, down], axis=1) * box[2:]
        position = pose[:3, :3] @ (depth * centre) + pose[:3, 3]
        return Place(position, errors.T @ errors, float(width), float(height), on_ground=False)

    def from_ground(self, box: Box, image: Box, ground_height: float) -> Place:
        """Where the middle of the box's lower edge meets a level ground."""
        foot, across, down = self._rays((box.centre[0], box.bottom), image)
        pose = _present(self.pose)
        if box.bottom >= image.bottom - 1:
            raise CannotLocateError("where it meets the ground is out of the picture")
        rays = np.stack([foot, foot + across, foot + down]) @ pose[:3, :3].T
        above = pose[2, 3] - ground_height
        if above <= 0:
            raise CannotLocateError(
                "the camera is not above the ground; check fixed_frame and ground_height"
            )
        if (rays[:, 2] > -FLATTEST_RAY).any():
            raise CannotLocateError("its box does not meet the ground below the horizon")
        depths = above / -rays[:, 2]
        points = pose[:3, 3] + depths[:, None] * rays
        errors = (points[1:] - points[0]) * [[_pixel_error(box.width)], [_pixel_error(box.height)]]
        width, height = depths[0] * np.linalg.norm([across, down], axis=1) * box[2:]
        return Place(points[0], errors.T @ errors, float(width), float(height), on_ground=True)

    def _rays(self, pixel: tuple[float, float], image: Box) -> Doubles:
        """The pixel's ray, and how that changes over one pixel across and one down."""
        rays = _present(self.lens).rays(np.add(pixel, [[0, 0], [1, 0], [0, 1]]), image)
        rays[1:] -= rays[0]
        return rays


def _present(part: Value | Missing) -> Value:
    if isinstance(part, Missing):
        raise CannotLocateError(part.why)
    return part


def _pixel_error(length: float) -> float:
    """The standard deviation of a box's centre or edge."""
    return 1 + 0.02 * length


def _depth_error(depth: float) -> float:
    """The standard deviation of a stereo camera's depth, which grows with its square."""
    return 0.005 + 0.003 * depth**2


def _thickness(depth: float) -> float:
    """How far apart two readings of one object may be."""
    return 0.05 * depth + 4 * _depth_error(depth)
