"""Convert masks to the fields of novelty_ros/Mask, and back."""

from array import array
from typing import Any

import numpy as np

from novelty_ros.io.decoding.pixel_formats import MAX_PHOTO_PIXELS
from novelty_ros.io.messages import Fields
from novelty_ros.types.mask import Mask


def mask_fields(mask: Mask | None) -> Fields:
    """Return the fields of a novelty_ros/Mask. With no mask, all of them keep their defaults."""
    if mask is None:
        return {}
    (height, width), pixels = mask.bitmap.shape, mask.bitmap.ravel()
    changes = np.flatnonzero(np.diff(pixels, prepend=False))
    runs = np.diff(changes, prepend=0, append=pixels.size)
    return {
        "image_height": int(mask.image_shape[0]),
        "image_width": int(mask.image_shape[1]),
        "left": int(mask.left),
        "top": int(mask.top),
        "width": width,
        "height": height,
        "runs": array("I", runs.astype(np.uint32).tobytes()),
    }


def read_mask(message: Any) -> Mask | None:
    """Convert a novelty_ros/Mask message. Return None if it is empty, or contradicts itself.

    The rules need no mask, so a wrong one must not keep them from judging the scene.
    """
    width, height, runs = message.width, message.height, np.asarray(message.runs, np.int64)
    if (
        not 0 < width * height == runs.sum()
        or message.left + width > message.image_width
        or message.top + height > message.image_height
        or message.image_width * message.image_height > MAX_PHOTO_PIXELS
    ):
        return None
    bitmap = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
    return Mask(bitmap, message.left, message.top, (message.image_height, message.image_width))
