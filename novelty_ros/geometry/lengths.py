"""Measures an object's length, which a lesson stores and recognition uses as evidence."""

import math
import zlib
from dataclasses import replace

import cv2
import numpy as np

from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import Length, View
from novelty_ros.types.mask import Mask
from novelty_ros.types.scene import Box3D

CLOSE_UP_SHARE = 0.7
"""An object that spans this share of both sides of a picture was cropped, and has no scale."""
CHECKSUM_STRIDE_PX = 8
"""A frame's checksum is taken of pixels that are this far apart."""


def with_length(view: View, mask: Mask, image: Pixels, box_3d: Box3D | None = None) -> View:
    """Return the view with its object's length. It has none if the frame's edge cuts it off."""
    frame = Box.around(image)
    if not view.cutout or mask.box.count_edges_touching(frame):
        return view
    is_close_up = min(np.divide(mask.box[2:], frame[2:])) > CLOSE_UP_SHARE
    length = Length(
        0.0 if is_close_up else _diameter(mask) / math.sqrt(frame.area),
        math.hypot(box_3d.length, box_3d.width) if box_3d else 0.0,
        zlib.crc32(image[::CHECKSUM_STRIDE_PX, ::CHECKSUM_STRIDE_PX].tobytes()),
    )
    return replace(view, cutout=replace(view.cutout, length=length))


def _diameter(mask: Mask) -> float:
    """Return the largest distance across a mask, in pixels (its Feret diameter)."""
    bitmap = mask.bitmap.astype(np.uint8)
    contours, _ = cv2.findContours(bitmap, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.convexHull(np.vstack(contours))[:, 0]
    return float(np.linalg.norm(hull[:, None] - hull, axis=2).max()) + 1
