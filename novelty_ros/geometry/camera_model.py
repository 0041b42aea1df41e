"""Which way each pixel looks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from novelty_ros.errors import CannotLocateError
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.box import Box

COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8,), "equidistant": (4,)}
"""How many each distortion model may have."""
MAX_ROUNDS = 20
CLOSE_ENOUGH = 0.01
"""Pixels."""


def info_topic(image_topic: str) -> str:
    """By ROS's convention, a camera's calibration is published beside its images."""
    namespace, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{namespace}{slash}camera_info"


@dataclass(frozen=True, eq=False)
class CameraModel:
    window: Box
    """The part of the calibrated sensor that images show, at whatever resolution."""
    matrix: Doubles
    model: str
    distortion: Doubles
    rectification: Doubles

    @classmethod
    def of(
        cls,
        window: Box,
        matrix: Sequence[float],
        model: str = "plumb_bob",
        distortion: Sequence[float] = (),
        rectification: Sequence[float] = (),
    ) -> "CameraModel":
        """From CameraInfo's numbers, with matrices row by row."""
        k, d = np.reshape(matrix, (3, 3)).astype(float), np.array(distortion, float)
        r = np.reshape(rectification, (3, 3)) if np.any(rectification) else np.eye(3)
        numbers = np.r_[k.ravel(), d, r.ravel()]
        if not np.isfinite(numbers).all() or min(k[0, 0], k[1, 1], *window[2:]) <= 0:
            raise CannotLocateError("the camera is not calibrated: its focal length or size is 0")
        if model == "equidistant" and not d[4:].any():
            d = np.r_[d, np.zeros(4)][:4]  # Some drivers pad it to five.
        elif not d.any():
            model, d = "plumb_bob", np.zeros(5)
        if len(d) not in COEFFICIENTS.get(model, ()):
            raise CannotLocateError(
                f"the distortion model {model[:40]!r} with {len(d)} coefficients is not one of "
                + ", ".join(COEFFICIENTS)
            )
        return cls(window, k, model, d, r)

    @classmethod
    def from_info(cls, info: Any, image_topic: str) -> "CameraModel":
        """From a sensor_msgs/CameraInfo. As everywhere in ROS, `image_rect` has no distortion."""
        k, d, r, p = (getattr(info, n if hasattr(info, n) else n.upper()) for n in "kdrp")  # ROS 1
        roi = info.roi
        window = Box(roi.x_offset, roi.y_offset, roi.width or info.width, roi.height or info.height)
        if "image_rect" in image_topic and p[0]:
            return cls.of(window, np.reshape(p, (3, 4))[:, :3].ravel().tolist(), rectification=r)
        return cls.of(window, k, info.distortion_model, d)

    def rays(self, pixels: Doubles, image: Box) -> Doubles:
        """For (n, 2) points of an image, (n, 3) directions in the optical frame, with z = 1."""
        scale = np.divide(self.window[2:], image[2:])
        if not np.isclose(scale[0], scale[1], rtol=0.02):
            raise CannotLocateError(
                f"the image is {image.width:g}x{image.height:g}, but the calibration is for "
                f"{self.window.width:g}x{self.window.height:g}"
            )
        # Boxes count from a pixel's corner, and calibrations from its centre.
        rays = self._undistorted(pixels * scale + self.window[:2] - 0.5) @ self.rectification
        return np.asarray(rays / rays[:, 2:])

    def _undistorted(self, points: Doubles) -> Doubles:
        """OpenCV's inverse stops short on a wide lens, so it is corrected until it is exact."""
        model: Any = cv2.fisheye if self.model == "equidistant" else cv2
        aim, unmoved = points[:, None], np.zeros(3)
        for _ in range(MAX_ROUNDS):
            flat = model.undistortPoints(aim, self.matrix, self.distortion)[:, 0]
            rays = np.c_[flat, np.ones(len(flat))]
            shown = model.projectPoints(
                rays[:, None], unmoved, unmoved, self.matrix, self.distortion
            )
            if np.abs(miss := points[:, None] - shown[0]).max() < CLOSE_ENOUGH:
                return np.asarray(rays)
            aim = aim + miss
        raise CannotLocateError("its box is beyond what the calibration covers")
