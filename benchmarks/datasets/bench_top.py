"""A camera over a drawn bench top, on which ETH-80's objects come and go."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.datasets import eth80
from benchmarks.datasets.pasting import paste, surface
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.store.lessons import Store
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Scene, SceneObject

FPS = 30


class BenchTop:
    """A surface with a grid of numbered places, (columns, rows), for one object each.

    It is `margin` pixels wider than the camera's image, so that the camera can pan.
    """

    def __init__(
        self,
        random: Generator,
        size: tuple[int, int] = (640, 480),
        grid: tuple[int, int] = (3, 2),
        margin: int = 0,
    ) -> None:
        self.places = grid[0] * grid[1]
        self.boxes: dict[int, Box] = {}
        """The box of the object at each occupied place, in the bench top's pixels."""
        self._size, self._grid, self._margin = size, grid, margin
        self._bare = np.asarray(cv2.resize(surface(random), (size[0] + margin, size[1])), np.uint8)
        self._image = self._bare.copy()
        # Without sensor noise, a still picture would count as a frozen camera.
        self._noise = random.integers(0, 4, (5, size[1], size[0], 3), np.uint8)
        self._frames = 0

    def put(self, place: int, picture: Path) -> Box:
        """Replace whatever is at a place with an ETH-80 view, and return its box."""
        self.take(place)
        cell = np.divide([self._size[0] - self._margin, self._size[1]], self._grid)
        piece = eth80.cut_out(picture)
        sides = np.round(np.array(piece.shape[1::-1]) * min(0.65 * cell / piece.shape[1::-1]))
        centre = (np.array(divmod(place, self._grid[0])[::-1]) + 0.5) * cell + [self._margin, 0]
        self.boxes[place] = Box(*np.round(centre - sides / 2).tolist(), *sides.tolist())
        paste(self._image, piece, self.boxes[place])
        return self.boxes[place]

    def take(self, place: int) -> None:
        """Remove the object at a place, if there is one."""
        if box := self.boxes.pop(place, None):
            window = np.s_[int(box.top) : int(box.bottom), int(box.left) : int(box.right)]
            self._image[window] = self._bare[window]

    def pan_at(self, frame: int) -> int:
        """Return the offset of a camera that pans to and fro by 2 pixels a frame."""
        return abs(2 * frame % (2 * self._margin) - self._margin) if self._margin else 0

    def frame(self, pan: int = 0) -> Pixels:
        """Return the camera's next image, `pan` pixels from the left edge."""
        self._frames += 1
        noise = self._noise[self._frames % len(self._noise)]
        return np.asarray(cv2.add(self._image[:, pan : pan + self._size[0]], noise), np.uint8)


def teach_alone(
    engine: InferenceEngine, store: Store, pictures: Iterable[Path], random: Generator
) -> None:
    """Teach each picture under its object's name, as it looks by itself on a bench top."""
    assert engine.lessons
    for picture in pictures:
        top = BenchTop(random, (320, 240), grid=(1, 1))
        box = top.put(0, picture)
        pointed = engine.lessons.pointed(top.frame(), box)
        assert pointed
        store.add(eth80.name_of(picture), [pointed[1]], engine.backbone.space, 0)


def object_at(scene: Scene, box: Box, pan: int = 0) -> SceneObject | None:
    """Return the scene's object that lies at a box of the bench top, if there is one."""
    in_image = box._replace(left=box.left - pan)
    return next((found for found in scene.objects if found.box.iou(in_image) > 0.5), None)
