"""Pair each image with the detections that another node has made from it."""

from typing import Any

from novelty_ros.types.time import read_stamp

Pair = tuple[Any, Any]
"""An image message, and the detections message with the same header stamp."""


class ExactTimeSync:
    """Pairs messages that have equal header stamps. Either of the two may arrive first."""

    def __init__(self, queue_size: int) -> None:
        self._queue_size = queue_size
        self._images: dict[int, Any] = {}
        self._detections: dict[int, Any] = {}

    def add_image(self, image: Any) -> Pair | None:
        """Buffer an image, and return the pair that it completes, if any."""
        return self._add(image, self._images)

    def add_detections(self, detections: Any) -> Pair | None:
        """Buffer a detections message, and return the pair that it completes, if any."""
        return self._add(detections, self._detections)

    def _add(self, message: Any, queue: dict[int, Any]) -> Pair | None:
        queue[stamp := read_stamp(message.header.stamp)] = message
        pair = None
        if stamp in self._images and stamp in self._detections:
            pair = self._images[stamp], self._detections[stamp]
        for waiting in (self._images, self._detections):
            # The newest frame wins, so messages that arrived before a complete pair are dropped.
            while len(waiting) > self._queue_size or (pair and stamp in waiting):
                del waiting[next(iter(waiting))]
        return pair
