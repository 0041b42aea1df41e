"""Draws a plain surface, and pastes cut-out objects into pictures."""

import cv2
import numpy as np
from numpy.random import Generator

from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box

WIDTH, HEIGHT = 1280, 720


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
