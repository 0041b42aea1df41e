"""Removes other things from an object's crop: occluding objects, or a photo's background."""

from collections.abc import Sequence

import cv2
import numpy as np

from novelty_ros.config.tuning.detection import CutoutTuning, OcclusionTuning
from novelty_ros.detection.cropping import crop_window
from novelty_ros.geometry.overlap import pairwise_overlap, select_per_row
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box


def find_occluders(
    boxes: Sequence[Box], image: Pixels, margin: float, tuning: OcclusionTuning
) -> list[list[Box]]:
    """Return, for each of a frame's boxes, the other boxes that are painted out of its crop.

    Otherwise a table or a hand would be named after the mug on it. An occluder reaches into the
    crop and is clearly smaller than the box. If the box is cut off by the image's edge and the
    other box is not, as with a hand that holds something, only their intersection has to be small.

    `margin` is the crop's margin, as for `crop_window`.
    """
    if len(boxes) < 2:
        return [[] for _ in boxes]
    image_box = Box.around(image)
    crops = [_crop_box(box, image, margin) for box in boxes]
    reaches_crop = pairwise_overlap(crops, boxes).intersection > 0
    clipped = np.array([box.count_edges_touching(image_box) > 0 for box in boxes])
    overlap = pairwise_overlap(boxes, boxes)
    areas = np.where(np.outer(clipped, ~clipped), overlap.intersection, overlap.other_areas)
    return select_per_row(boxes, reaches_crop & (areas < tuning.max_area_ratio * overlap.areas))


def on_plain_grey(photo: Pixels, box: Box, margin: float, tuning: CutoutTuning) -> Pixels | None:
    """Return the box's crop with a grey background, or None if GrabCut leaves too little of it.

    Otherwise a class that is taught from photos learns their backdrop, and is not recognised on
    the robot's table. `margin` is the crop's margin, as for `crop_window`.
    """
    side, border = tuning.working_side, tuning.border_px
    window = crop_window(box, photo, margin)
    crop = cv2.resize(photo[window], (side, side), interpolation=cv2.INTER_AREA)
    mask = np.zeros((side, side), np.uint8)
    inside = (border, border, side - 2 * border, side - 2 * border)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.setRNGSeed(0)  # The same photo has to give the same picture, or it would count twice.
    cv2.grabCut(crop, mask, inside, *models, tuning.iterations, cv2.GC_INIT_WITH_RECT)
    background = mask % 2 == 0  # GC_BGD and GC_PR_BGD are the even values.
    if 1 - background.mean() < tuning.min_foreground_fraction:
        return None
    crop[background] = tuning.background_greys[int(crop.sum()) % len(tuning.background_greys)]
    return np.asarray(crop, np.uint8)


def _crop_box(box: Box, image: Pixels, margin: float) -> Box:
    rows, columns = crop_window(box, image, margin)
    return Box(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
