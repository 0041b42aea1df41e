"""Photos of a table with a few things on it, which the search finds quickly."""

import cv2
import numpy as np

from novelty_ros.types.box import Box

PLACES = {"red": Box(50, 50, 60, 60), "green": Box(190, 60, 80, 40), "blue": Box(120, 150, 70, 60)}


def table(*things):
    """Return 320 by 240 pixels with a red disc, an egg like it, a green bar or a blue triangle."""
    grain = np.random.default_rng(0).normal(0, 12, (240, 40, 1)).astype(np.float32)
    image = (cv2.resize(grain, (320, 240))[..., None] + (170, 150, 120)).astype(np.uint8)
    if "red" in things:
        cv2.circle(image, (80, 80), 30, (200, 30, 30), -1)
        cv2.circle(image, (70, 70), 8, (250, 220, 220), -1)
    if "egg" in things:
        cv2.ellipse(image, (80, 80), (36, 24), 0, 0, 360, (200, 30, 30), -1)
        image[72:90:8, 62:98] = 250, 220, 220
    if "green" in things:
        cv2.rectangle(image, (190, 60), (270, 100), (20, 150, 50), -1)
        image[66:94, 198:266:12] = 0
    if "blue" in things:
        cv2.fillPoly(image, [np.array([[120, 210], [190, 210], [155, 150]])], (30, 50, 200))
        cv2.line(image, (140, 200), (170, 200), (255, 255, 255), 3)
    return image
