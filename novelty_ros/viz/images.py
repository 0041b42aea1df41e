"""Make a picture small enough to send or keep."""

import cv2
import numpy as np

from novelty_ros.types.arrays import Pixels

QUALITY = 85


def within(image: Pixels, longest_side: int) -> Pixels:
    if (scale := longest_side / max(image.shape[:2])) >= 1:
        return image
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def to_jpeg(image: Pixels) -> bytes:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()
