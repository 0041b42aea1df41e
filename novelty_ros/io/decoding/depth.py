"""Decode depth images to metres."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.errors import BrokenFrameError
from novelty_ros.io.decoding.compressed import decompress
from novelty_ros.io.decoding.raw import pixel_values
from novelty_ros.io.decoding.rvl import decode_rvl
from novelty_ros.types.arrays import Floats

LAYOUTS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
"""The NumPy type of a value and its unit in metres, for each encoding."""
HEADER = np.dtype([("format", "<i4"), ("a", "<f4"), ("b", "<f4")])
"""The header of a compressedDepth message's data. Inverse depth is a / (value - b)."""


def is_depth(message: Any) -> bool:
    """Return whether the encoding of an Image or a CompressedImage marks it as depth."""
    if hasattr(message, "encoding"):
        return message.encoding in ("16UC1", "32FC1")
    return "compressedDepth" in message.format or message.format.startswith(("16UC1", "32FC1"))


def decode_depth(message: Any) -> Floats:
    """Return the depth in metres, (height, width), with NaN where there is no reading.

    The message is an Image, or a CompressedImage that holds PNG or RVL data.
    """
    is_raw = hasattr(message, "encoding")
    encoding = message.encoding if is_raw else message.format.partition(";")[0]
    if encoding not in LAYOUTS or not (is_raw or is_depth(message)):
        raise BrokenFrameError(f"the depth is {encoding[:40]!r}; use 16UC1 or 32FC1")
    dtype, unit = LAYOUTS[encoding]
    if is_raw:
        values = pixel_values(message, 1, dtype)[..., 0]
    else:
        values = _decompress_depth(message, is_inverse_depth=dtype == "f4")
    return to_metres(values, unit)


def to_metres(values: NDArray[Any], unit: float) -> Floats:
    """Return a depth image's values in metres, with NaN for those that are no reading."""
    with np.errstate(all="ignore"):
        metres = values.astype(np.float32) * np.float32(unit)
    # Some cameras mark "too far" with the largest number that they can write.
    metres[~((values > 0) & (values < 2**16 - 1))] = np.nan
    return metres


def _decompress_depth(message: Any, is_inverse_depth: bool) -> NDArray[Any]:
    data, has_header = bytes(message.data), "compressedDepth" in message.format
    if is_inverse_depth and not has_header:
        raise BrokenFrameError("32FC1 depth is not read from /compressed; use /compressedDepth")
    decode = decode_rvl if "compressedDepth rvl" in message.format else _decode_png
    values = decode(data[HEADER.itemsize * has_header :])
    if not is_inverse_depth:
        return values
    header = np.frombuffer(data, HEADER, 1)[0]
    with np.errstate(all="ignore"):
        return np.where(values > 0, header["a"] / (values - header["b"]), 0)


def _decode_png(data: bytes) -> NDArray[np.uint16]:
    try:
        values = decompress(data, cv2.IMREAD_UNCHANGED)
    except BrokenFrameError as error:
        raise BrokenFrameError(f"the depth holds no readable PNG: {error}") from error
    if values.ndim != 2 or values.dtype != np.uint16:
        raise BrokenFrameError("the depth's picture is not 16-bit grey; compress it as PNG")
    return values
