"""Drawn road signs, in three colours and three shapes."""

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.datasets.pasting import paste, surface
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box

COLOURS = {"red": (200, 25, 35), "blue": (25, 70, 190), "green": (20, 140, 70)}
CORNERS = {"octagon": 8, "circle": 64, "square": 4}
VARIANTS = [(colour, shape) for colour in COLOURS for shape in CORNERS]
"""Each colour with each shape. The first is the proper stop sign."""


def draw_sign(colour: str, shape: str, random: Generator) -> Pixels:
    """Draw a sign that says STOP on a surface, with a random size, tilt and shade."""
    piece, turn = np.zeros((256, 256, 4), np.uint8), 2 * np.pi / CORNERS[shape]
    angles = turn * (np.arange(CORNERS[shape]) + 0.5)
    outline = np.c_[np.cos(angles), np.sin(angles)] / np.cos(turn / 2)
    paint = np.clip(random.uniform(0.75, 1.2) * np.array(COLOURS[colour]), 0, 255)
    for radius, fill in ((110, (245,) * 3), (102, paint.tolist())):
        cv2.fillPoly(piece, [(128 + radius * outline).astype(np.int32)], (*fill, 255))
    cv2.putText(piece, "STOP", (48, 150), cv2.FONT_HERSHEY_SIMPLEX, 2.1, (245, 245, 245, 255), 8)
    tilt = cv2.getRotationMatrix2D((128, 128), random.uniform(-8, 8), 1)
    height = int(random.integers(160, 360))
    left, top = random.integers(20, [880, 340])
    box = Box(left, top, height * random.uniform(0.75, 1), height)
    paste(
        image := surface(random), np.asarray(cv2.warpAffine(piece, tilt, (256, 256)), np.uint8), box
    )
    return image
