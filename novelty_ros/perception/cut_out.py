"""An object without the background that it was photographed on.

A class taught from photos otherwise takes in their backdrop, and is lost on the robot's own table.
"""

import cv2
import numpy as np

from novelty_ros.perception.cropping import crop_window
from novelty_ros.scene import Box, Pixels

WORKING_SIDE = 128
RIM = 7
"""Pixels that are surely background. The crop's margin is a little wider."""
GREYS = (90, 150, 210)
LEAST_OBJECT = 0.1


def on_plain_grey(photo: Pixels, box: Box) -> Pixels | None:
    """The box's crop, with its background replaced by GrabCut. None if that leaves too little."""
    size = (WORKING_SIDE, WORKING_SIDE)
    crop = cv2.resize(photo[crop_window(box, photo)], size, interpolation=cv2.INTER_AREA)
    classes, inside = np.zeros(size, np.uint8), (RIM, RIM, *(side - 2 * RIM for side in size))
    cv2.setRNGSeed(0)  # The same photo has to give the same picture, or it would count twice.
    cv2.grabCut(
        crop, classes, inside, np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_RECT
    )
    background = classes % 2 == 0
    if 1 - background.mean() < LEAST_OBJECT:
        return None
    crop[background] = GREYS[int(crop.sum()) % len(GREYS)]
    return np.asarray(crop, np.uint8)
