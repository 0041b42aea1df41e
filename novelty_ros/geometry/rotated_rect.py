"""The smallest rotated rectangle around a mask, and the map that aligns it with the axes."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from novelty_ros.types.arrays import Doubles, Pixels


class RotatedRect(NamedTuple):
    """A rectangle at any angle, in pixels."""

    centre: Doubles
    """Its x and y."""
    sides: Doubles
    """Its width and height, before it is rotated."""
    degrees: float

    @classmethod
    def around(cls, bitmap: Pixels) -> "RotatedRect":
        """Return the rectangle of least area that covers a bitmap's non-zero pixels."""
        contours, _ = cv2.findContours(bitmap, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        centre, sides, degrees = cv2.minAreaRect(np.vstack(contours))
        # OpenCV's rectangle passes through the centres of the outermost pixels.
        return cls(np.array(centre), np.add(sides, 1), degrees)

    def transform_to(self, size: ArrayLike) -> Doubles:
        """Return the affine map, (2, 3), with which the rectangle fills a (width, height) image."""
        pixels = np.asarray(size, np.float64)
        transform = np.asarray(
            cv2.getRotationMatrix2D(self.centre.tolist(), self.degrees, 1), np.float64
        )
        transform[:, 2] -= self.centre
        transform *= (pixels / self.sides)[:, None]
        transform[:, 2] += (pixels - 1) / 2
        return transform
