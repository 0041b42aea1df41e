"""ETH-80: 80 objects of 8 kinds from 41 views each, also in other colours and other light."""

import re
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from novelty_ros.io.decoding import decode_file
from novelty_ros.types.arrays import Pixels

FOLDERS = "eth80", "eth80_masks"
TUNING_NUMBERS = "3", "5"
"""The product's defaults are chosen on the objects with these numbers, and reported on the rest."""
SIDE_VIEW = 25
MIN_SATURATION = 0.3
"""The median saturation from which an object counts as coloured."""

Views = list[Path]
"""The pictures of one object."""
Kinds = dict[str, list[Views]]


def load(data: Path, *, tuning: bool = False) -> Kinds:
    """Return the objects of each kind: the 64 reported ones, or the 16 tuning ones."""
    kinds: Kinds = {}
    for folder in sorted((data / "eth80").iterdir()):
        ((kind, number),) = re.findall(r"([a-z]+)(\d+)", folder.name)
        if (number in TUNING_NUMBERS) == tuning:
            kinds.setdefault(kind, []).append(sorted(folder.iterdir()))
    return kinds


def objects_of(kinds: Kinds) -> list[Views]:
    """Return the objects of all kinds."""
    return [views for kind in kinds.values() for views in kind]


def name_of(picture: Path) -> str:
    """Return the name of the object in a picture, such as `cup4`."""
    return picture.parent.name


def side_view(views: Views) -> Path:
    """Return the view that is used where an object is shown from one side only."""
    return views[SIDE_VIEW % len(views)]


def mask_of(picture: Path) -> Pixels:
    """Return the object's mask, white on black, with shape (height, width)."""
    masks = picture.parents[2] / "eth80_masks" / name_of(picture)
    return decode_file(masks / f"{picture.stem}.png")[..., 0]


def cut_out(picture: Path) -> Pixels:
    """Return the object as an RGBA image that is cropped to its mask."""
    mask = cv2.erode(mask_of(picture), np.ones((3, 3)))
    left, top, width, height = cv2.boundingRect((mask > 127).astype(np.uint8))
    return np.dstack([decode_file(picture), mask])[top : top + height, left : left + width]


def is_coloured(views: Views) -> bool:
    """Return whether an object is saturated enough to have a hue."""
    hsv = [cv2.cvtColor(decode_file(p), cv2.COLOR_RGB2HSV)[mask_of(p) > 127] for p in views]
    return bool(np.median(np.concatenate(hsv)[:, 1]) / 255 >= MIN_SATURATION)


def twin(picture: Path) -> Pixels:
    """Turn the object's hue by 180°. The backdrop keeps its hue, or it would reveal the twin."""
    image = decode_file(picture)
    hsv = cv2.cvtColor(image, cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0].astype(int) + 90) % 180
    return np.where(mask_of(picture)[..., None] > 127, cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), image)


def dimmer(picture: Path) -> Pixels:
    """Return the picture at 0.6 times the brightness."""
    return _with_gain(picture, 0.6)


def brighter(picture: Path) -> Pixels:
    """Return the picture at 1.4 times the brightness."""
    return _with_gain(picture, 1.4)


def warmer(picture: Path) -> Pixels:
    """Return the picture with 10% more red and 10% less blue."""
    return _with_gain(picture, (1.1, 1, 0.9))


def cooler(picture: Path) -> Pixels:
    """Return the picture with 10% less red and 10% more blue."""
    return _with_gain(picture, (0.9, 1, 1.1))


def _with_gain(picture: Path, gain: ArrayLike) -> Pixels:
    return np.asarray(np.clip(decode_file(picture) * np.array(gain), 0, 255), np.uint8)
