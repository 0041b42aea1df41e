"""Perception's input: images, paired with another node's detections if those are in use."""

import time
from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import CompressedImage, Image
from vision_msgs.msg import Detection2DArray

from novelty_ros.nodes.inlet import Inlet
from novelty_ros.nodes.lifecycle import NoveltyNode
from novelty_ros.nodes.messages import read_stamp
from novelty_ros.nodes.vision import read_detections
from novelty_ros.perception.pairing import Pairing
from novelty_ros.scene import Detection, Regions

SILENT_AFTER = 3.0

OnFrame = Callable[[Any, tuple[Detection, ...]], None]


class CameraInput:
    """Calls `on_frame` with each image message and its detections, while the node is active."""

    def __init__(self, node: NoveltyNode[Any], regions: Regions, on_frame: OnFrame) -> None:
        self._on_frame = on_frame
        self._last_image = self._last_frame = -SILENT_AFTER
        self._pairing: Pairing[Any, Detection2DArray] | None = None
        self._inlets = []
        # A queue of one drops all but the newest frame. A detector needs the frame it chose.
        depth = 1
        if regions is Regions.DETECTIONS:
            self._pairing, depth = Pairing(), 10
            self._inlets.append(Inlet(node, "detections", [Detection2DArray], 1, self._on_boxes))
        self._inlets.insert(
            0, Inlet(node, "image", [Image, CompressedImage], depth, self._on_image)
        )

    def problem(self) -> str | None:
        """Why no frames are coming, if none are."""
        if problems := [inlet.problem for inlet in self._inlets if inlet.problem]:
            return "; ".join(problems)
        if time.monotonic() - self._last_image > SILENT_AFTER:
            return "the camera has a publisher, but no image is arriving"
        if time.monotonic() - self._last_frame > SILENT_AFTER:
            return "no detections match an image; they must carry their image's header stamp"
        return None

    def _on_image(self, image: Any) -> None:
        self._last_image = time.monotonic()
        if self._pairing is None:
            self._deliver(image, Detection2DArray())
        elif pair := self._pairing.add_image(read_stamp(image.header.stamp), image):
            self._deliver(*pair)

    def _on_boxes(self, boxes: Detection2DArray) -> None:
        assert self._pairing is not None
        if pair := self._pairing.add_boxes(read_stamp(boxes.header.stamp), boxes):
            self._deliver(*pair)

    def _deliver(self, image: Any, boxes: Detection2DArray) -> None:
        self._last_frame = time.monotonic()
        self._on_frame(image, read_detections(boxes))
