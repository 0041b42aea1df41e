"""The camera model, which turns pixels into rays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from novelty_ros.errors import CannotLocateError
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.box import Box

PINHOLE_COEFFICIENTS = (4, 5, 8, 12, 14)
"""OpenCV tells its pinhole models apart by these lengths. Drivers use ROS's two names for any."""
COEFFICIENTS = {
    "plumb_bob": PINHOLE_COEFFICIENTS,
    "rational_polynomial": PINHOLE_COEFFICIENTS,
    "equidistant": (4,),
}
"""The numbers of coefficients that each distortion model may have."""
TRANSPORTS = ("compressedDepth", "compressed", "ffmpeg", "foxglove")
"""The names that image_transport adds to an image topic, from the most exact to the least."""
ASPECT_TOLERANCE = 0.02
"""The fraction by which an image's aspect ratio may differ from its calibration's or depth's."""
MAX_ITERATIONS = 20
"""The limit on the iterations that invert the distortion."""
MAX_REPROJECTION_ERROR = 0.01
"""The error in pixels below which that inversion has converged."""


def base_topic(image_topic: str) -> str:
    """Return an image topic without the name of its transport, such as /compressed."""
    base, _, last = image_topic.rpartition("/")
    return base if base and last in TRANSPORTS else image_topic


def info_topic(image_topic: str) -> str:
    """Return the CameraInfo topic, which by ROS's convention is beside the image topic."""
    namespace, slash, _ = base_topic(image_topic).rpartition("/")
    return f"{namespace}{slash}camera_info"


@dataclass(frozen=True, eq=False)
class CameraModel:
    """The intrinsic calibration of a pinhole or fisheye camera."""

    window: Box
    """The part of the calibrated sensor that images show, at whatever resolution."""
    matrix: Doubles
    """The intrinsic matrix K, (3, 3)."""
    model: str
    """The name of the distortion model, as in CameraInfo."""
    distortion: Doubles
    rectification: Doubles
    """The rotation from the optical frame to the rectified frame, (3, 3)."""

    @classmethod
    def of(
        cls,
        window: Box,
        matrix: Sequence[float],
        model: str = "plumb_bob",
        distortion: Sequence[float] = (),
        rectification: Sequence[float] = (),
    ) -> "CameraModel":
        """Return the model for CameraInfo's numbers, with the matrices in row-major order.

        Raises CannotLocateError if they are not a usable calibration.
        """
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
        """Return the model for a sensor_msgs/CameraInfo.

        As everywhere in ROS, the images on an `image_rect` topic have no distortion.
        """
        k, d, r, p = (getattr(info, n if hasattr(info, n) else n.upper()) for n in "kdrp")  # ROS 1
        roi = info.roi
        window = Box(roi.x_offset, roi.y_offset, roi.width or info.width, roi.height or info.height)
        if "image_rect" in image_topic and p[0]:
            return cls.of(window, np.reshape(p, (3, 4))[:, :3].ravel().tolist(), rectification=r)
        return cls.of(window, k, info.distortion_model, d)

    def rays(self, pixels: Doubles, image: Box) -> Doubles:
        """Return the directions, (n, 3) with z = 1 in the optical frame, of (n, 2) image points."""
        scale = np.divide(self.window[2:], image[2:])
        if not np.isclose(scale[0], scale[1], rtol=ASPECT_TOLERANCE):
            raise CannotLocateError(
                f"the image is {image.width:g}x{image.height:g}, but the calibration is for "
                f"{self.window.width:g}x{self.window.height:g}"
            )
        # Boxes count from a pixel's corner, and calibrations from its centre.
        rays = self._undistorted(pixels * scale + self.window[:2] - 0.5) @ self.rectification
        return np.asarray(rays / rays[:, 2:])

    def _undistorted(self, points: Doubles) -> Doubles:
        """Return the points' rays. OpenCV's inverse is inexact on wide lenses, so iterate it."""
        if self.model != "equidistant" and not self.distortion.any():
            return np.asarray(np.c_[points, np.ones(len(points))] @ np.linalg.inv(self.matrix).T)
        model: Any = cv2.fisheye if self.model == "equidistant" else cv2
        target, zero = points[:, None], np.zeros(3)
        for _ in range(MAX_ITERATIONS):
            normalised = model.undistortPoints(target, self.matrix, self.distortion)[:, 0]
            rays = np.c_[normalised, np.ones(len(normalised))]
            projected = model.projectPoints(rays[:, None], zero, zero, self.matrix, self.distortion)
            if np.abs(error := points[:, None] - projected[0]).max() < MAX_REPROJECTION_ERROR:
                return np.asarray(rays)
            target = target + error
        raise CannotLocateError("its box is beyond what the calibration covers")
