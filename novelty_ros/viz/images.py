"""Shrink and compress images, so that they are small enough to send or store."""

import cv2
import numpy as np

from novelty_ros.types.arrays import Pixels

JPEG_QUALITY = 85
"""The quality of encoded images, on OpenCV's scale from 0 to 100."""


def shrink_to_fit(image: Pixels, longest_side: int) -> Pixels:
    """Return the image shrunk to at most `longest_side` pixels, or itself if it already fits."""
    if (scale := longest_side / max(image.shape[:2])) >= 1:
        return image
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def to_jpeg(image: Pixels, quality: int = JPEG_QUALITY) -> bytes:
    """Encode an RGB image as JPEG."""
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
