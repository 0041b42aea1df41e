"""The one path from a camera's bytes to RGB pixels, live and in replay alike."""

from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.errors import BrokenFrameError
from novelty_ros.scene import Floats, Pixels

# By encoding: the values a pixel, the bytes a value, and OpenCV's conversion to RGB.
LAYOUTS: dict[str, tuple[int, int, int | None]] = {
    f"{name}{8 * size}": (channels, size, conversion)
    for size in (1, 2)
    for name, channels, conversion in [
        ("rgb", 3, None),
        ("bgr", 3, cv2.COLOR_BGR2RGB),
        ("rgba", 4, cv2.COLOR_RGBA2RGB),
        ("bgra", 4, cv2.COLOR_BGRA2RGB),
        ("mono", 1, cv2.COLOR_GRAY2RGB),
        # ROS names a Bayer pattern from its first row, and these constants from its second.
        ("bayer_rggb", 1, cv2.COLOR_BayerBG2RGB),
        ("bayer_bggr", 1, cv2.COLOR_BayerRG2RGB),
        ("bayer_gbrg", 1, cv2.COLOR_BayerGR2RGB),
        ("bayer_grbg", 1, cv2.COLOR_BayerGB2RGB),
    ]
}
LAYOUTS |= dict.fromkeys(["yuv422", "uyvy"], (2, 1, cv2.COLOR_YUV2RGB_UYVY))
LAYOUTS |= dict.fromkeys(["yuv422_yuy2", "yuyv"], (2, 1, cv2.COLOR_YUV2RGB_YUY2))
LAYOUTS |= {"8UC1": LAYOUTS["mono8"], "8UC3": LAYOUTS["bgr8"], "8UC4": LAYOUTS["bgra8"]}
LAYOUTS |= {"16UC1": LAYOUTS["mono16"], "16UC3": LAYOUTS["bgr16"], "16UC4": LAYOUTS["bgra16"]}

DEPTH_LAYOUTS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
"""By encoding: the type of a value, and the metres that 1 stands for."""
DEPTH_HEADER = np.dtype([("format", "<i4"), ("a", "<f4"), ("b", "<f4")])

JPEG_START, JPEG_SCAN, JPEG_END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"


class ImageMessage(Protocol):
    """A sensor_msgs/Image, from rclpy or from a bag."""

    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: Any


def decode_message(message: Any) -> Pixels:
    """Decode a sensor_msgs/Image or CompressedImage. Depth comes out as shades of grey."""
    raw = hasattr(message, "encoding")
    if message.encoding == "32FC1" if raw else "compressedDepth" in message.format:
        millimetres = np.nan_to_num(1000 * decode_depth(message)).round().clip(0, 2**16 - 1)
        return _as_rgb(millimetres.astype(np.uint16), cv2.COLOR_GRAY2RGB)
    return _decode_raw(message) if raw else decode_compressed(bytes(message.data))


def is_depth(message: Any) -> bool:
    if hasattr(message, "encoding"):
        return message.encoding in ("16UC1", "32FC1")
    return "compressedDepth" in message.format or message.format.startswith("16UC1")


def decode_depth(message: Any) -> Floats:
    """Metres, and NaN for no reading, from an Image or a compressedDepth CompressedImage."""
    encoding = message.encoding if hasattr(message, "step") else message.format.partition(";")[0]
    if encoding not in DEPTH_LAYOUTS or not (hasattr(message, "step") or is_depth(message)):
        raise BrokenFrameError(f"the depth is {encoding[:40]!r}; use 16UC1 or 32FC1")
    kind, unit = DEPTH_LAYOUTS[encoding]
    if hasattr(message, "step"):
        values = _values(message, 1, kind)[..., 0]
    else:
        data = bytes(message.data)
        header = b"" if "compressedDepth" in message.format else bytes(DEPTH_HEADER.itemsize)
        values = _unpacked_depth(header + data, inverted=kind == "f4")
    metres = values.astype(np.float32) * np.float32(unit)
    # Some cameras mark "too far" with the largest number that they can write.
    metres[~((values > 0) & (values < 2**16 - 1))] = np.nan
    return metres


def _unpacked_depth(data: bytes, *, inverted: bool) -> NDArray[Any]:
    packed = np.frombuffer(data[DEPTH_HEADER.itemsize :], np.uint8)
    values = cv2.imdecode(packed, cv2.IMREAD_UNCHANGED) if packed.size else None
    if values is None or values.ndim != 2:
        raise BrokenFrameError("the compressedDepth holds no readable PNG")
    if not inverted:
        return values
    header = np.frombuffer(data, DEPTH_HEADER, 1)[0]
    with np.errstate(all="ignore"):
        return np.where(values > 0, header["a"] / (values - header["b"]), 0)


def decode_file(path: Path) -> Pixels:
    try:
        return decode_compressed(path.read_bytes())
    except (OSError, BrokenFrameError) as error:
        raise BrokenFrameError(f"{path}: {getattr(error, 'strerror', error)}") from error


def decode_compressed(data: bytes) -> Pixels:
    """Decode JPEG, PNG or the like. The bytes say which: a message's `format` is often wrong."""
    # Some OpenCV releases fill the missing part in with grey, and report nothing.
    if data.startswith(JPEG_START) and JPEG_END not in data[data.find(JPEG_SCAN) :]:
        raise BrokenFrameError("the JPEG is cut off")
    try:
        bgr = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        bgr = None
    if bgr is None:
        raise BrokenFrameError(f"its {len(data)} bytes are not a readable picture")
    return _as_rgb(bgr, cv2.COLOR_BGR2RGB)


def _decode_raw(image: ImageMessage) -> Pixels:
    if image.encoding not in LAYOUTS:
        raise BrokenFrameError(
            f"the encoding {image.encoding[:40]!r} is not a colour, mono, Bayer or YUV 4:2:2 one"
        )
    channels, size, conversion = LAYOUTS[image.encoding]
    return _as_rgb(_values(image, channels, f"u{size}"), conversion)


def _values(image: ImageMessage, channels: int, kind: str) -> NDArray[Any]:
    row_bytes = image.width * channels * np.dtype(kind).itemsize
    if not image.width or not image.height:
        raise BrokenFrameError("the frame is empty")
    if image.step < row_bytes:
        raise BrokenFrameError(f"the step is {image.step}, but a row needs {row_bytes} bytes")
    if len(image.data) < (needed := image.height * image.step):
        raise BrokenFrameError(f"the frame has {len(image.data)} bytes, but needs {needed}")
    rows = np.frombuffer(image.data, np.uint8, needed).reshape(image.height, image.step)
    values = rows[:, :row_bytes].view(f"{'>' if image.is_bigendian else '<'}{kind}")
    return values.reshape(image.height, image.width, channels)


def _as_rgb(values: NDArray[Any], conversion: int | None) -> Pixels:
    if values.dtype.kind != "u":
        raise BrokenFrameError(f"its pixels are {values.dtype}, not 8- or 16-bit")
    if values.itemsize == 2:
        # Cameras put 10, 12 or 14 bits into 16, which would come out black if taken as 16.
        bits = next(bits for bits in (10, 12, 14, 16) if int(values.max()) < 2**bits)
        values = values >> (bits - 8)
    pixels = np.ascontiguousarray(values, np.uint8)
    try:
        return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion))
    except cv2.error as error:
        raise BrokenFrameError(f"its size does not suit its encoding: {error.err}") from error
