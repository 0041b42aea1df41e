"""Pictures of an object without the other things that its box shows."""

import cv2
import numpy as np

from novelty_ros.detection.cropping import crop_window
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box

SMALLER = 0.6
WORKING_SIDE = 128
RIM = 7
"""Pixels that are surely background. The crop's margin is a little wider."""
GREYS = (90, 150, 210)
LEAST_OBJECT = 0.1


def occluding_boxes(box: Box, others: list[Box], image: Pixels) -> list[Box]:
    """The objects to paint out of a box's crop, or a table or a hand would be named after its mug.

    That is those which are smaller, or whole where this one is cut off.
    """
    whole, (rows, columns) = Box.around(image), crop_window(box, image)
    crop = Box(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
    cut_off = box.sides_on_edge_of(whole) > 0

    def is_in_front(other: Box) -> bool:
        is_held = cut_off and not other.sides_on_edge_of(whole)
        return (other.within(box) if is_held else other).area < SMALLER * box.area

    return [other for other in others if other.within(crop).area and is_in_front(other)]


def on_plain_grey(photo: Pixels, box: Box) -> Pixels | None:
    """The box's crop, with its background replaced by GrabCut. None if that leaves too little.

    A class taught from photos otherwise takes in their backdrop, and is lost on the robot's table.
    """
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
