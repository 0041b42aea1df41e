"""Bring each frame together with the detections that another node made from it."""

from typing import Generic, TypeVar

Image = TypeVar("Image")
Boxes = TypeVar("Boxes")

MAX_WAITING = 90
"""Of each sort: a detector may lag three seconds behind a 30 Hz camera."""


class Pairing(Generic[Image, Boxes]):
    """Pairs by equal stamps. Either half may arrive first."""

    def __init__(self) -> None:
        self._images: dict[int, Image] = {}
        self._boxes: dict[int, Boxes] = {}

    def add_image(self, stamp: int, image: Image) -> tuple[Image, Boxes] | None:
        self._images[stamp] = image
        return self._pair(stamp)

    def add_boxes(self, stamp: int, boxes: Boxes) -> tuple[Image, Boxes] | None:
        self._boxes[stamp] = boxes
        return self._pair(stamp)

    def _pair(self, stamp: int) -> tuple[Image, Boxes] | None:
        pair = None
        if stamp in self._images and stamp in self._boxes:
            pair = self._images[stamp], self._boxes[stamp]
        for waiting in (self._images, self._boxes):
            # The newest frame wins: whatever arrived before a pair is given up.
            while len(waiting) > MAX_WAITING or (pair and stamp in waiting):
                del waiting[next(iter(waiting))]
        return pair
