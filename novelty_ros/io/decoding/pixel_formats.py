"""From a picture's numbers to 8-bit RGB."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.errors import BrokenFrameError
from novelty_ros.types.arrays import Pixels

MAX_FRAME_PIXELS, MAX_PHOTO_PIXELS = 50_000_000, 130_000_000
MAX_SIDE = 2**15 - 2
"""OpenCV warps nothing longer."""


class BitDepth:
    """Cameras put 10, 12 or 14 bits into 16, which would come out black if taken as 16.

    The highest value so far tells which. It is never forgotten, so a dark frame stays dark.
    """

    def __init__(self) -> None:
        self._highest = 0

    def to_eight(self, values: NDArray[Any]) -> NDArray[Any]:
        self._highest = max(self._highest, int(values.max()))
        bits = next(bits for bits in (10, 12, 14, 16) if self._highest < 2**bits)
        return np.asarray(values >> (bits - 8))


def check_size(width: int, height: int, most: int = MAX_FRAME_PIXELS) -> None:
    if not width or not height:
        raise BrokenFrameError("the frame is empty")
    if width * height > most or max(width, height) > MAX_SIDE:
        raise BrokenFrameError(
            f"it is {width}x{height}; the limit is {most // 10**6} megapixels, {MAX_SIDE} a side"
        )


def as_rgb(values: NDArray[Any], conversion: int | None, bits: BitDepth) -> Pixels:
    if values.dtype.kind != "u" or values.itemsize > 2:
        raise BrokenFrameError(f"its pixels are {values.dtype}, not 8- or 16-bit")
    pixels = np.ascontiguousarray(
        bits.to_eight(values) if values.itemsize == 2 else values, np.uint8
    )
    try:
        return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion))
    except cv2.error as error:
        raise BrokenFrameError(f"its size does not suit its encoding: {error.err}") from error
