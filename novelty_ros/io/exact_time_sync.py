"""Bring each image together with the detections that another node made from it."""

from collections.abc import Callable
from typing import Any

from novelty_ros.types.time import read_stamp

MAX_WAITING = 90
"""Of each sort: a detector may lag three seconds behind a 30 Hz camera."""


class ExactTimeSync:
    """Pairs messages by equal header stamps. Either half may arrive first."""

    def __init__(self, on_pair: Callable[[Any, Any], None], *, has_detector: bool) -> None:
        """With no detector, each image goes on at once, with None for its boxes."""
        self._on_pair, self._has_detector = on_pair, has_detector
        self._images: dict[int, Any] = {}
        self._boxes: dict[int, Any] = {}

    def add_image(self, image: Any) -> None:
        if self._has_detector:
            self._add(image, self._images)
        else:
            self._on_pair(image, None)

    def add_boxes(self, boxes: Any) -> None:
        self._add(boxes, self._boxes)

    def _add(self, message: Any, to: dict[int, Any]) -> None:
        to[stamp := read_stamp(message.header.stamp)] = message
        pair = None
        if stamp in self._images and stamp in self._boxes:
            pair = self._images[stamp], self._boxes[stamp]
        for waiting in (self._images, self._boxes):
            # The newest frame wins: whatever arrived before a pair is given up.
            while len(waiting) > MAX_WAITING or (pair and stamp in waiting):
                del waiting[next(iter(waiting))]
        if pair:
            self._on_pair(*pair)
