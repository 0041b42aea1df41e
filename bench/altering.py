"""ETH-80's pictures as they would be of another colour, or in another light."""

import cv2
import numpy as np
from pasting import outline

from novelty_ros.io.decoding import decode_file

COLOURED = 0.3
"""The median saturation from which an object has a hue to speak of."""


def is_coloured(pictures):
    hsv = [cv2.cvtColor(decode_file(p), cv2.COLOR_RGB2HSV)[outline(p) > 127] for p in pictures]
    return np.median(np.concatenate(hsv)[:, 1]) / 255 >= COLOURED


def twin(picture):
    """The object's hue is turned by 180°. The backdrop's is not, or it would give the twin away."""
    image = decode_file(picture)
    hsv = cv2.cvtColor(image, cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0].astype(int) + 90) % 180
    return np.where(outline(picture)[..., None] > 127, cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), image)


def unchanged(picture):
    return decode_file(picture)


def dimmer(picture):
    return _lit(picture, 0.6)


def brighter(picture):
    return _lit(picture, 1.4)


def warmer(picture):
    return _lit(picture, (1.1, 1, 0.9))


def cooler(picture):
    return _lit(picture, (0.9, 1, 1.1))


def _lit(picture, gain):
    return np.clip(decode_file(picture) * np.array(gain), 0, 255).astype(np.uint8)
