"""Trays of real objects, cut out of ETH-80's photographs and pasted on a drawn surface."""

import re

import cv2
import numpy as np

from novelty_ros.io.decoding import decode_file
from novelty_ros.types.box import Box

WIDTH, HEIGHT = 1280, 720
SHARES = (0.005, 0.03)
"""Of the image, that an object's box covers."""


def eth80(data, tuning):
    """Each object's pictures, by kind. Defaults are chosen on the objects numbered 3 and 5."""
    kinds = {}
    for folder in sorted((data / "eth80").iterdir()):
        kind, number = re.fullmatch(r"([a-z]+)(\d+)", folder.name).groups()
        if (number in ("3", "5")) == tuning:
            kinds.setdefault(kind, []).append(sorted(folder.iterdir()))
    return kinds


def outline(picture):
    """White on black."""
    masks = picture.parents[2] / "eth80_masks" / picture.parent.name
    return decode_file(masks / f"{picture.stem}.png")[..., 0]


def cut_out(picture):
    """RGBA, cropped to the object."""
    mask = cv2.erode(outline(picture), np.ones((3, 3)))
    left, top, width, height = cv2.boundingRect(np.uint8(mask > 127))
    return np.dstack([decode_file(picture), mask])[top : top + height, left : left + width]


def surface(random):
    """A dull colour, unevenly lit, with a grain."""
    colour = random.uniform(70, 210) + random.uniform(-25, 25, 3)
    light = cv2.resize(random.uniform(0.85, 1.1, (3, 4)), (WIDTH, HEIGHT), interpolation=2)
    grain = cv2.resize(random.normal(0, 3, (HEIGHT // 2, WIDTH // 16)), (WIDTH, HEIGHT))
    return np.clip(light[..., None] * colour + grain[..., None], 0, 255).astype(np.uint8)


def paste(image, piece, box):
    left, top, width, height = map(int, box)
    piece = cv2.resize(piece, (width, height), interpolation=cv2.INTER_AREA)
    window, opacity = image[top : top + height, left : left + width], piece[..., 3:] / 255
    window[:] = opacity * piece[..., :3] + (1 - opacity) * window


def tray(pictures, random, image=None):
    """The image, and a box for each picture. Objects lie anywhere, but not on each other."""
    image, boxes = surface(random) if image is None else image.copy(), []
    for piece in map(cut_out, pictures):
        scale = np.sqrt(random.uniform(*SHARES) * WIDTH * HEIGHT / piece[..., 0].size)
        height, width = np.round(scale * np.array(piece.shape[:2]))
        box = None
        while box is None or any(box.within(other).area for other in boxes):
            corner = random.integers(5, [WIDTH - width - 5, HEIGHT - height - 5])
            box = Box(*map(float, corner), width, height)
        paste(image, piece, box)
        boxes.append(box)
    return image, boxes
