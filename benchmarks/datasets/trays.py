"""Trays of real objects, which are cut out of ETH-80's photos and pasted on a drawn surface."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.arrays import shuffled
from benchmarks.datasets import eth80
from benchmarks.datasets.images import save_image
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box

WIDTH, HEIGHT = 1280, 720
AREA_SHARES = (0.005, 0.03)
"""The smallest and the largest share of the image that an object's box covers."""


def surface(random: Generator) -> Pixels:
    """Draw a surface with a dull colour, uneven light and a grain."""
    colour = random.uniform(70, 210) + random.uniform(-25, 25, 3)
    light = cv2.resize(
        random.uniform(0.85, 1.1, (3, 4)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
    )
    grain = cv2.resize(random.normal(0, 3, (HEIGHT // 2, WIDTH // 16)), (WIDTH, HEIGHT))
    return np.asarray(np.clip(light[..., None] * colour + grain[..., None], 0, 255), np.uint8)


def paste(image: Pixels, piece: Pixels, box: Box) -> None:
    """Stretch an RGBA piece to a box, and blend it into the image."""
    left, top, width, height = map(int, box)
    resized = cv2.resize(piece, (width, height), interpolation=cv2.INTER_AREA)
    window, opacity = image[top : top + height, left : left + width], resized[..., 3:] / 255
    window[:] = opacity * resized[..., :3] + (1 - opacity) * window


def tray(pictures: Iterable[Path], random: Generator) -> tuple[Pixels, list[Box]]:
    """Return a tray and each object's box. Objects lie anywhere, but not on each other."""
    image = surface(random)
    boxes: list[Box] = []
    for piece in map(eth80.cut_out, pictures):
        scale = np.sqrt(random.uniform(*AREA_SHARES) * WIDTH * HEIGHT / piece[..., 0].size)
        height, width = np.round(scale * np.array(piece.shape[:2]))
        box = None
        while box is None or any(box.intersection(other).area for other in boxes):
            left, top = random.integers(5, [WIDTH - width - 5, HEIGHT - height - 5])
            box = Box(float(left), float(top), width, height)
        paste(image, piece, box)
        boxes.append(box)
    return image, boxes


def write_lessons(
    folder: Path, views: eth80.Views, count: int, random: Generator, *, on_trays: bool = True
) -> eth80.Views:
    """Write `count` random views of an object into a folder, and return the other views.

    Each view is pasted on a tray of its own, or else is copied with ETH-80's backdrop.
    """
    folder.mkdir(parents=True)
    views = shuffled(views, random)
    for picture in views[:count]:
        if on_trays:
            save_image(folder / picture.name, tray([picture], random)[0])
        else:
            (folder / picture.name).write_bytes(picture.read_bytes())
    return views[count:]
