"""Finds the places where a mask has leaked from an object into what lies around it."""

import cv2
import numpy as np

from novelty_ros.config.tuning.damage import LeakTuning
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.mask import Mask, whole_pixels


def has_leaked(mask: Mask, image: Pixels, place: Box, tuning: LeakTuning) -> bool:
    """Return whether a place has a spur or an island of the mask in its surroundings' colour.

    A burr or a corner has the object's colour, and the edges of a crack do not stick out.
    """
    body = _without_spurs(mask, tuning.body_radius)
    in_place = Mask.filling(place, image.shape)
    window = whole_pixels(in_place.dilated(round(max(place[2:]) / 2)).box, image.shape)
    left, top, width, height = map(int, window)
    pixels = image[top : top + height, left : left + width].astype(np.float32)
    inside, in_body = mask.within(window), body.within(window)
    spurs = pixels[inside & ~body.convex_hull().within(window) & in_place.within(window)]
    if inside.all() or not in_body.any():
        return False
    to_outside, to_body = (
        np.linalg.norm(spurs - np.median(pixels[part], axis=0), axis=1)
        for part in (~inside, in_body)
    )
    leaked = np.count_nonzero(to_outside < to_body)
    return bool(leaked > tuning.min_share * in_place.area)


def _without_spurs(mask: Mask, share: float) -> Mask:
    """Return the opening by a disc whose radius is this share of the largest that fits."""
    padded = np.pad(mask.bitmap, 1).astype(np.uint8)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    radius = share * depth.max()
    off_core = (depth < radius).astype(np.uint8)
    opened = cv2.distanceTransform(off_core, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= radius
    return Mask(opened & mask.bitmap, mask.left, mask.top, mask.image_shape)
