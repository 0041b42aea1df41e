from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from samples import encoded

from novelty_ros.errors import BrokenFrameError
from novelty_ros.perception.decoding import decode_message

COLOUR = (200, 100, 30)
RGB = np.full((6, 8, 3), COLOUR, np.uint8)
NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


def raw(values, encoding, padding=0, **changes):
    rows = [row.tobytes() + b"\xff" * padding for row in values]
    height, width = values.shape[:2]
    fields = {"height": height, "width": width, "step": len(rows[0]), "data": b"".join(rows)}
    fields["is_bigendian"] = values.dtype.byteorder == ">"
    return SimpleNamespace(encoding=encoding, **fields | changes)


def compressed(data, text="jpeg"):
    return SimpleNamespace(format=text, data=data)


def mosaic(pattern):
    return np.tile(np.uint8([COLOUR["rgb".index(c)] for c in pattern]).reshape(2, 2), (3, 4))


def yuv(order):
    # COLOUR under ITU-R BT.601, in studio range.
    values = {"y": 121, "u": 82, "v": 177}
    return np.tile(np.uint8([values[c] for c in order]).reshape(2, 2), (6, 4, 1))


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("rgb8", RGB),
        ("bgr8", RGB[..., ::-1]),
        ("8UC3", RGB[..., ::-1]),
        ("rgba8", np.dstack([RGB, RGB[..., 0]])),
        ("bgra8", np.dstack([RGB[..., ::-1], RGB[..., 0]])),
        ("rgb16", RGB.astype("<u2") << 8),
        ("rgb16", (RGB.astype("u2") << 8).astype(">u2")),
        ("rgb16", RGB.astype("<u2") << 4),
        ("yuv422", yuv("uyvy")),
        ("yuv422_yuy2", yuv("yuyv")),
        *[(f"bayer_{pattern}8", mosaic(pattern)) for pattern in ("rggb", "bggr", "gbrg", "grbg")],
    ],
)
def test_every_encoding_gives_the_same_colour(encoding, values, padding):
    np.testing.assert_allclose(decode_message(raw(values, encoding, padding)), RGB, atol=2)


def test_padded_rows_are_not_sheared():
    grey = NOISE[..., 0]
    assert (decode_message(raw(grey, "mono8", padding=3)) == grey[..., None]).all()


def test_a_compressed_image_is_read_from_its_bytes():
    assert (decode_message(compressed(encoded(NOISE, ".png"), "jpeg")) == NOISE).all()


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw(RGB, "rgb8", height=7), "has 144 bytes, but needs 168"),
        (raw(RGB, "rgb8", step=8), "a row needs 24"),
        (raw(RGB, "rgb8", width=0), "empty"),
        (raw(RGB, "64FC2"), "encoding '64FC2'"),
        (raw(yuv("uyvy")[:, :7], "yuv422"), "does not suit its encoding"),
        (compressed(b""), "not a readable picture"),
        (compressed(b"hello"), "not a readable picture"),
        (compressed(encoded(NOISE, ".jpg")[:-400]), "cut off"),
        (compressed(b"", "16UC1; compressedDepth png"), "no readable PNG"),
        (compressed(cv2.imencode(".tiff", RGB.astype("f4"))[1].tobytes()), "float32"),
    ],
)
def test_a_broken_frame_names_its_cause(message, cause):
    with pytest.raises(BrokenFrameError, match=cause):
        decode_message(message)
