"""Finds the objects that hide a part of another, so that their motion is not its change."""

from collections.abc import Sequence

import numpy as np

from novelty_ros.config.tuning.detection import OcclusionTuning
from novelty_ros.detection.cropping import crop_box
from novelty_ros.geometry.overlap import pairwise_overlap, select_per_row
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box


def find_occluders(
    boxes: Sequence[Box], image: Pixels, margin: float, tuning: OcclusionTuning
) -> list[list[Box]]:
    """Return, for each of a frame's boxes, the other boxes in which its changes are ignored.

    An occluder reaches into the crop and is clearly smaller than the box. If the box is cut off by
    the image's edge and the other box is not, as with a hand that holds something, only their
    intersection has to be small.

    `margin` is the crop's margin, as for `crop_window`.
    """
    if len(boxes) < 2:
        return [[] for _ in boxes]
    image_box = Box.around(image)
    crops = [crop_box(box, image, margin) for box in boxes]
    reaches_crop = pairwise_overlap(crops, boxes).intersection > 0
    clipped = np.array([box.count_edges_touching(image_box) > 0 for box in boxes])
    overlap = pairwise_overlap(boxes, boxes)
    areas = np.where(np.outer(clipped, ~clipped), overlap.intersection, overlap.other_areas)
    return select_per_row(boxes, reaches_crop & (areas < tuning.max_area_ratio * overlap.areas))
