"""One picture, in every encoding that a camera may send."""

import base64
import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from samples import encoded, learned
from std_msgs.msg import Header

from novelty_ros.io.decoding import decode_message
from novelty_ros.ros.support.messages import image_message
from novelty_ros.types.box import Box

BT601 = np.array([[65.5, 128.6, 25], [-37.8, -74.2, 112], [112, -93.8, -18.2]]) / 255


def layouts(rgb):
    """Return the rows of 8-bit values by encoding: those that have a 16-bit form, and the rest."""
    height, width, _ = rgb.shape
    alpha, grey = np.full((height, width), 255, np.uint8), cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    plain = {"rgb": rgb, "bgr": rgb[..., ::-1], "mono": grey}
    plain |= {f"{order}a": np.dstack([plain[order], alpha]) for order in ("rgb", "bgr")}
    for pattern in ("rggb", "bggr", "gbrg", "grbg"):
        colours = np.reshape(["rgb".index(c) for c in pattern], (2, 2, 1))
        chosen = np.tile(colours, (height // 2, width // 2, 1))
        plain[f"bayer_{pattern}"] = np.take_along_axis(rgb, chosen, 2)
    y, u, v = np.moveaxis(np.round(rgb @ BT601.T + [16, 128, 128]).astype(np.uint8), 2, 0)
    both = np.dstack([u[:, ::2], v[:, ::2]])
    uv, vu = both.reshape(height, -1), both[..., ::-1].reshape(height, -1)
    video = dict.fromkeys(["yuv422", "uyvy"], np.dstack([uv, y]))
    video |= dict.fromkeys(["yuv422_yuy2", "yuyv"], np.dstack([y, uv]))
    video |= {"nv12": np.vstack([y, uv[::2]]), "nv21": np.vstack([y, vu[::2]])}
    video |= {"nv24": np.vstack([y, np.dstack([u, v]).reshape(-1, width)])}
    return plain, video | {"8UC1": grey, "8UC3": plain["bgr"], "8UC4": plain["bgra"]}


def raw(shape, encoding, values, padding=0, big=False):
    values = values.astype(values.dtype.newbyteorder(">" if big else "<"))
    rows = np.pad(
        np.ascontiguousarray(values).reshape(len(values), -1).view(np.uint8), [(0, 0), (0, padding)]
    )
    fields = {
        "height": shape[0],
        "width": shape[1],
        "step": rows.shape[1],
        "is_bigendian": int(big),
    }
    return SimpleNamespace(encoding=encoding, data=rows.tobytes(), **fields)


def all_encodings(rgb, **layout):
    plain, others = layouts(rgb)
    for name, values in plain.items():
        yield f"{name}8", raw(rgb.shape, f"{name}8", values, **layout)
        for bits in (10, 12, 16):
            wide = (values.astype(np.uint32) * (2**bits - 1) // 255).astype(np.uint16)
            yield f"{name}16, {bits} bits", raw(rgb.shape, f"{name}16", wide, **layout)
    for name, values in others.items():
        padding = {"padding": 0} if name == "nv24" else {}
        yield name, raw(rgb.shape, name, values, **layout | padding)
    for name, image in [("jpg", rgb), ("png", rgb), ("png", rgb * np.uint16(257))]:
        yield (
            f"{name} {image.dtype}",
            SimpleNamespace(format="wrong", data=encoded(image, f".{name}")),
        )


def is_grey(name):
    return name.startswith(("mono", "8UC1"))


@pytest.mark.parametrize("layout", [{}, {"padding": 6}, {"big": True}, {"padding": 3, "big": True}])
def test_the_colours_are_the_same(box, layout):
    picture = box[0]
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[..., None]
    for name, message in all_encodings(picture, **layout):
        error = decode_message(message).astype(float) - (grey if is_grey(name) else picture)
        assert np.abs(error).mean() < 3, name  # Bayer loses fine detail.


def test_the_label_is_the_same(backbone, cup, box):
    def views(image):
        return backbone.views(image, [Box.around(image)])

    model = learned([("flask", *views(cup[0])), ("box", *views(box[0]))], backbone.space)
    forms = {name: decode_message(message) for name, message in all_encodings(cup[20])}
    distinct = {image.tobytes(): name for name, image in forms.items()}.values()
    labels = {name: model.recognise(views(forms[name])[0].embedding).label for name in distinct}
    assert labels == dict.fromkeys(distinct, "flask")


@pytest.mark.parametrize("changes", [{"height": 720}, {"step": 960}])
def test_nv12_is_read_however_the_driver_counts_its_rows(box, changes):
    message = raw(box[0].shape, "nv12", layouts(box[0])[1]["nv12"])
    assert (
        decode_message(SimpleNamespace(**vars(message) | changes)) == decode_message(message)
    ).all()


def test_cv_bridge_reads_what_we_read_and_what_we_publish(debian, box):
    debian("python3/dist-packages/cv_bridge", "python3-cv-bridge")
    picture = np.ascontiguousarray(box[0][40:160, 400:560])
    # cv_bridge supports no other YUV encoding, and assumes that all 16 bits are used.
    known = ("8", "16 bits", "yuv422")
    forms = {
        name: message
        for name, message in all_encodings(picture)
        if name.endswith(known) and hasattr(message, "step")
    }
    forms["ours"] = image_message(picture, Header())
    keys = ("height", "width", "step", "encoding", "is_bigendian")
    requests = [
        {key: getattr(message, key) for key in keys}
        | {"data": base64.b64encode(message.data).decode()}
        for message in forms.values()
    ]
    reference = [
        "/usr/bin/python3",
        "-I",
        Path(__file__).parents[1] / "support/cv_bridge_reference.py",
    ]
    lines = subprocess.check_output(
        reference, input=json.dumps(requests), text=True, env={}
    ).split()
    assert len(lines) == 20
    for (name, message), line in zip(forms.items(), lines, strict=True):
        expected = np.frombuffer(base64.b64decode(line), np.uint8).reshape(picture.shape)
        np.testing.assert_allclose(
            decode_message(message), expected.astype(int), atol=2, err_msg=name
        )
    assert (expected == picture).all()
