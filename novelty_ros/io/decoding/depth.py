"""Depth images, in metres."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.errors import BrokenFrameError
from novelty_ros.io.decoding.compressed import unpacked
from novelty_ros.io.decoding.raw import values_of
from novelty_ros.types.arrays import Floats

LAYOUTS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
"""By encoding: the type of a value, and the metres that 1 stands for."""
HEADER = np.dtype([("format", "<i4"), ("a", "<f4"), ("b", "<f4")])
"""Of compressedDepth, before its PNG."""


def is_depth(message: Any) -> bool:
    if hasattr(message, "encoding"):
        return message.encoding in ("16UC1", "32FC1")
    return "compressedDepth" in message.format or message.format.startswith("16UC1")


def decode_depth(message: Any) -> Floats:
    """NaN for no reading. From an Image, or a CompressedImage that holds a PNG."""
    raw = hasattr(message, "encoding")
    encoding = message.encoding if raw else message.format.partition(";")[0]
    if encoding not in LAYOUTS or not (raw or is_depth(message)):
        raise BrokenFrameError(f"the depth is {encoding[:40]!r}; use 16UC1 or 32FC1")
    kind, unit = LAYOUTS[encoding]
    values = values_of(message, 1, kind)[..., 0] if raw else _unpacked(message, kind == "f4")
    with np.errstate(all="ignore"):
        metres = values.astype(np.float32) * np.float32(unit)
    # Some cameras mark "too far" with the largest number that they can write.
    metres[~((values > 0) & (values < 2**16 - 1))] = np.nan
    return metres


def _unpacked(message: Any, inverted: bool) -> NDArray[Any]:
    data, start = bytes(message.data), HEADER.itemsize * ("compressedDepth" in message.format)
    try:
        values = unpacked(data[start:], cv2.IMREAD_UNCHANGED)
    except BrokenFrameError as error:
        raise BrokenFrameError(f"the depth holds no readable PNG: {error}") from error
    if values.ndim != 2 or values.dtype != np.uint16:
        raise BrokenFrameError("the depth's picture is not 16-bit grey; compress it as PNG")
    if not inverted:
        return values
    header = np.frombuffer(data, HEADER, 1)[0]
    with np.errstate(all="ignore"):
        return np.where(values > 0, header["a"] / (values - header["b"]), 0)
