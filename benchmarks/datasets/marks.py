"""Draws small flaws on the objects of good pictures. Sizes are fractions of the object's side."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.arrays import pick
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.mask import Mask

SCRATCH_LENGTH, SCRATCH_WIDTH, SPOT_DIAMETER = 0.2, 0.01, 0.06
DARK, LIGHT, INKS = (25, 25, 30), (225, 225, 220), [(30, 60, 170), (40, 130, 50)]


def with_mark(image: Pixels, mask: Mask, kind: str, random: Generator) -> tuple[Pixels, Box]:
    """Return the picture with a "scratch" or a "spot" somewhere on an object, and the mark's box.

    A scratch is dark on a light place, and light on a dark one. A spot may also be blue or green.
    """
    on_object, side = mask.to_array().astype(np.uint8), math.sqrt(mask.area)
    depth = cv2.distanceTransform(on_object, cv2.DIST_L2, 3)
    y, x = random.choice(np.argwhere(depth > 0.3 * depth.max())).tolist()
    colour, alpha = DARK if image[y, x].mean() > 100 else LIGHT, np.zeros_like(on_object)
    if kind == "spot":
        colour = pick([colour, *INKS], random)
        cv2.circle(alpha, (x, y), round(SPOT_DIAMETER * side / 2), (255,), cv2.FILLED, cv2.LINE_AA)
    else:
        angle, reach = random.uniform(0, math.pi), SCRATCH_LENGTH * side / 2
        across, down = round(reach * math.cos(angle)), round(reach * math.sin(angle))
        ends = (x - across, y - down), (x + across, y + down)
        cv2.line(alpha, *ends, (255,), max(round(SCRATCH_WIDTH * side), 1), cv2.LINE_AA)
    opacity = cv2.GaussianBlur(alpha * on_object, (0, 0), 0.6)[..., None] / 255
    marked = image + opacity * (np.array(colour) - image)
    return marked.astype(np.uint8), Box(*cv2.boundingRect(alpha))
