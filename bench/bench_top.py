"""A camera over a drawn bench top, on which ETH-80's objects come and go."""

import cv2
import numpy as np
from pasting import cut_out, paste, surface

from novelty_ros.types.box import Box


class BenchTop:
    """Its places are a grid. It is wider than the picture by `margin`, to pan over."""

    def __init__(self, random, size=(640, 480), grid=(3, 2), margin=0):
        self.size, self._grid, self._margin, self.random = size, grid, margin, random
        self._bare = cv2.resize(surface(random), (size[0] + margin, size[1]))
        self._image, self.boxes = self._bare.copy(), {}
        # A sensor's noise, without which a still picture would be a frozen camera.
        self._noise = random.integers(0, 4, (5, size[1], size[0], 3), np.uint8)
        self._frames = 0

    def put(self, place, picture):
        """In place of whatever was there. Returns its box, on the bench top."""
        self.take(place)
        cell = np.divide([self.size[0] - self._margin, self.size[1]], self._grid)
        piece = cut_out(picture)
        sides = np.round(np.array(piece.shape[1::-1]) * min(0.65 * cell / piece.shape[1::-1]))
        centre = (np.array(divmod(place, self._grid[0])[::-1]) + 0.5) * cell + [self._margin, 0]
        self.boxes[place] = Box(*np.round(centre - sides / 2).tolist(), *sides.tolist())
        paste(self._image, piece, self.boxes[place])
        return self.boxes[place]

    def take(self, place):
        if box := self.boxes.pop(place, None):
            window = np.s_[int(box.top) : int(box.bottom), int(box.left) : int(box.right)]
            self._image[window] = self._bare[window]

    def frame(self, pan=0):
        self._frames += 1
        noise = self._noise[self._frames % len(self._noise)]
        return cv2.add(self._image[:, pan : pan + self.size[0]], noise)


def teach_alone(engine, store, pictures, random):
    """Each picture under its object's name, as it looks by itself on a bench top."""
    for picture in pictures:
        top = BenchTop(random, (320, 240), grid=(1, 1))
        box = top.put(0, picture)
        views = engine.backbone.views(top.frame(), [box])
        store.add(picture.parent.name, views, engine.backbone.space, time=0)


def label_at(objects, box):
    """Of pairs of a box and a name, the name of the one that lies there. Empty if none does."""
    return next((name for found, name in objects if found.iou(box) > 0.5), "")
