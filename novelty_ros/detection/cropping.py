"""Defines how a box is cropped, which is the same for teaching and for recognition.

The box is grown by a margin, clipped to the frame, and stretched to the backbone's square input.
Nothing inside the box is cut away.
"""

import math

import cv2
import numpy as np

from novelty_ros.config.tuning.models import EmbeddingTuning
from novelty_ros.errors import BrokenFrameError
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.viz.images import to_jpeg

JPEG_QUALITY = 95
"""The quality of a stored crop, from 0 to 100."""
MAX_ASPECT = 4
"""The largest ratio of a stored crop's long side to its short side."""


def check_box(box: Box, image: Pixels) -> None:
    """Raise BrokenFrameError if the box shows nothing of the image.

    Silently dropping such a box would make every count of objects too low.
    """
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


def crop_window(
    box: Box, image: Pixels, margin: float = EmbeddingTuning.crop_margin
) -> tuple[slice, slice]:
    """Return the rows and the columns of the crop around a visible box.

    `margin` is added on each side, as a fraction of the box's width or height.
    """

    def span(start: float, length: float, limit: int) -> slice:
        low, high = start - margin * length, start + (1 + margin) * length
        return slice(math.floor(max(low, 0)), math.ceil(min(high, limit)))

    return span(box.top, box.height, image.shape[0]), span(box.left, box.width, image.shape[1])


def crop_box(box: Box, image: Pixels, margin: float) -> Box:
    """Return the same area as `crop_window`, as a box of whole pixels."""
    rows, columns = crop_window(box, image, margin)
    return Box(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)


def crop_jpeg(crop: Pixels, short_side: int) -> bytes:
    """Encode a crop for the store, with its own aspect ratio and large enough to embed again."""
    scale = short_side / min(crop.shape[:2])
    height, width = np.minimum(np.multiply(crop.shape[:2], scale), MAX_ASPECT * short_side)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    resized = cv2.resize(crop, (round(width), round(height)), interpolation=method)
    return to_jpeg(np.asarray(resized), JPEG_QUALITY)
