"""The plain node: the same weights and boxes as ours, with no work saved."""

import torch

from novelty_ros.config.settings import DEFAULT_BACKBONE, DEFAULT_DETECTOR
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.learning.model import Model, recognise
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.detector import Detector
from novelty_ros.types.box import Box


class PlainNode:
    """Runs the networks on every frame, in eager float32 torch.

    It tracks nothing and checks no rule, which only makes it faster. Unless it `detects`, it uses
    the boxes that come with each frame.
    """

    def __init__(
        self,
        model: Model | None,
        *,
        detects: bool,
        backbone: str = DEFAULT_BACKBONE,
        device: str = "cpu",
    ) -> None:
        self._model = model
        self._backbone = Backbone(backbone, device, torch.float32)
        self._detector = Detector(DEFAULT_DETECTOR, device, torch.float32) if detects else None

    def process(self, frame: RecordedFrame) -> dict[Box, str | None]:
        """Return the label of each box in a frame. An unknown object has None."""
        image = frame.decode()
        found = self._detector.detect(image) if self._detector else frame.detections
        boxes = [detection.box for detection in found if not detection.low_confidence]
        embeddings = self._backbone.embed(image, boxes) if boxes else ()
        return {b: recognise(self._model, e).label for b, e in zip(boxes, embeddings, strict=True)}
