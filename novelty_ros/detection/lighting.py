"""Tells shadows and patches of light from objects, by the colours in and around a mask."""

import cv2
import numpy as np

from novelty_ros.config.tuning.search import LightingTuning
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.mask import Mask, whole_pixels


def looks_like_lighting(image: Pixels, mask: Mask, tuning: LightingTuning) -> bool:
    """Return whether a mask shows the surface around it, only darker or lighter.

    Light scales the three channels by about the same factor, and adds no texture.
    """
    band = max(round(tuning.band_share * mask.area**0.5), 1)
    left, top, width, height = mask.box
    grown = Box(left - 3 * band, top - 3 * band, width + 6 * band, height + 6 * band)
    window = whole_pixels(grown, image.shape)
    pixels = image[int(window.top) : int(window.bottom), int(window.left) : int(window.right)]
    bitmap, kernel = mask.within(window).astype(np.uint8), np.ones((2 * band + 1,) * 2, np.uint8)
    near = cv2.dilate(bitmap, kernel)
    inside, around = pixels[cv2.erode(bitmap, kernel) > 0], pixels[cv2.dilate(near, kernel) > near]
    if not (len(inside) and len(around)):
        return False
    inner, outer = (np.quantile(p + 1.0, [0.15, 0.5, 0.85], axis=0) for p in (inside, around))
    gains = inner[1] / outer[1]
    return bool(
        tuning.min_gain < gains.mean() < tuning.max_gain
        and gains.max() < tuning.max_tint * gains.min()
        and (inner[2] / inner[0]).max() < tuning.max_unevenness
    )
