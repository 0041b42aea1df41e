"""JPEG, PNG and the like. The bytes say which: a message's `format` is often wrong."""

import warnings
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from novelty_ros.errors import BrokenFrameError
from novelty_ros.io.decoding.pixel_formats import (
    MAX_FRAME_PIXELS,
    MAX_PHOTO_PIXELS,
    BitDepth,
    as_rgb,
    check_size,
)
from novelty_ros.types.arrays import Pixels

FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP")
JPEG_END = b"\xff\xd9"
IN_COLOUR = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH


def decode_compressed(data: bytes, bits: BitDepth | None = None) -> Pixels:
    """A camera's frame, with its pixels where its boxes and calibration expect them."""
    values = unpacked(data, IN_COLOUR | cv2.IMREAD_IGNORE_ORIENTATION)
    return as_rgb(values, cv2.COLOR_BGR2RGB, bits or BitDepth())


def decode_file(path: Path) -> Pixels:
    """As a viewer shows it: turned as its EXIF says, and on white where it is transparent."""
    try:
        data = path.read_bytes()
        if (picture := _header(data, MAX_PHOTO_PIXELS)).has_transparency_data:
            return _on_white(picture)
        return as_rgb(unpacked(data, IN_COLOUR, MAX_PHOTO_PIXELS), cv2.COLOR_BGR2RGB, BitDepth())
    except (OSError, BrokenFrameError) as error:
        raise BrokenFrameError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def unpacked(data: bytes, flags: int, most_pixels: int = MAX_FRAME_PIXELS) -> NDArray[Any]:
    _header(data, most_pixels)
    try:
        values = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        values = None
    if values is None:
        raise _unreadable(data)
    return values


def _header(data: bytes, most_pixels: int) -> Image.Image:
    """Nothing is decompressed yet, so a small file that unfolds into a huge one costs nothing."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            picture = Image.open(file := BytesIO(data), formats=FORMATS)
    except Image.DecompressionBombError as error:
        raise BrokenFrameError(
            f"it is over {most_pixels // 10**6} megapixels, the limit"
        ) from error
    except Exception as error:  # Each format's reader has errors of its own.
        raise _unreadable(data) from error
    check_size(*picture.size, most_pixels)
    # Some OpenCV releases fill the missing part in with grey, and report nothing.
    if picture.format == "JPEG" and data.find(JPEG_END, file.tell()) < 0:
        raise BrokenFrameError("the JPEG is cut off")
    return picture


def _on_white(picture: Image.Image) -> Pixels:
    try:
        upright = (ImageOps.exif_transpose(picture) or picture).convert("RGBA")
    except (SyntaxError, ValueError) as error:
        raise BrokenFrameError(f"it is damaged: {error}") from error
    paper = Image.new("RGBA", upright.size, "white")
    return np.array(Image.alpha_composite(paper, upright).convert("RGB"))


def _unreadable(data: bytes) -> BrokenFrameError:
    return BrokenFrameError(f"its {len(data)} bytes are not a readable picture")
