"""Photos of a round plate with a ring and four bolts, good or with a flaw, on a plain table."""

import cv2
import numpy as np

from novelty_ros.types.box import Box

CENTRE, RADIUS = (160, 120), 70
SCRATCH = Box(146, 108, 28, 16)


def plate(seed, flaw=None):
    """Each seed turns the plate differently, and has other noise."""
    random = np.random.default_rng(seed)
    image = np.full((240, 320, 3), (70, 80, 90), np.uint8)
    cv2.circle(image, CENTRE, RADIUS, (215, 180, 90), -1, cv2.LINE_AA)
    cv2.circle(image, CENTRE, 36, (160, 120, 50), 3, cv2.LINE_AA)
    for angle in random.uniform(0, np.pi) + np.arange(4) * np.pi / 2:
        bolt = np.add(CENTRE, 52 * np.array([np.cos(angle), np.sin(angle)])).round().astype(int)
        cv2.circle(image, bolt.tolist(), 6, (120, 85, 30), -1, cv2.LINE_AA)
    if flaw == "scratch":
        corners = (SCRATCH.left, SCRATCH.top), (SCRATCH.right, SCRATCH.bottom)
        cv2.line(image, *corners, (60, 45, 30), 1, cv2.LINE_AA)
    return (image + random.normal(0, 3, image.shape)).astype(np.uint8)
