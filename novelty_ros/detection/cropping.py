"""The one crop that teaching and recognition share.

A box grows by a margin, is clipped to the frame, and is stretched to the backbone's square input.
Nothing inside the box is ever cut away.
"""

import math

import cv2
import numpy as np

from novelty_ros.errors import BrokenFrameError
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box

MARGIN = 0.1
"""Added on each side, as a share of the box's width or height."""
CROP_RULE = f"stretched with a {MARGIN:.0%} margin"
JPEG_QUALITY = 95
MAX_ASPECT = 4


def check_box(box: Box, image: Pixels) -> None:
    """Refuse a box that shows nothing. To leave it out would make every count too low."""
    height, width = image.shape[:2]
    if not (
        math.isfinite(sum(box))
        and max(box.width, box.height) > 1
        and max(box.left, 0) < min(box.left + box.width, width)
        and max(box.top, 0) < min(box.top + box.height, height)
    ):
        raise BrokenFrameError(
            f"the box ({', '.join(f'{side:g}' for side in box)}) shows nothing of this "
            f"{width}x{height} image; boxes must be in its pixels"
        )


def crop_window(box: Box, image: Pixels) -> tuple[slice, slice]:
    """The rows and columns that show a visible box."""

    def span(start: float, length: float, limit: int) -> slice:
        low, high = start - MARGIN * length, start + (1 + MARGIN) * length
        return slice(math.floor(max(low, 0)), math.ceil(min(high, limit)))

    return span(box.top, box.height, image.shape[0]), span(box.left, box.width, image.shape[1])


def crop_jpeg(crop: Pixels, short_side: int) -> bytes:
    """The crop as a picture to keep: in its own proportions, and large enough to embed again."""
    scale = short_side / min(crop.shape[:2])
    height, width = np.minimum(np.multiply(crop.shape[:2], scale), MAX_ASPECT * short_side)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    resized = cv2.resize(crop, (round(width), round(height)), interpolation=method)
    bgr = cv2.cvtColor(resized, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
