"""The obvious node: the same weights and boxes, in eager float32 torch, and all on every frame."""

import torch

from novelty_ros.config.settings import DEFAULT_BACKBONE, DEFAULT_DETECTOR
from novelty_ros.learning.model import recognise
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.detector import Detector
from novelty_ros.replay.timing import StageTimer


class Plain:
    """It follows nothing and checks no rule, which only makes it faster."""

    def __init__(self, model, *, searches, device="cpu"):
        self.stages, self._model = StageTimer(), model
        self._backbone = Backbone(DEFAULT_BACKBONE, device, torch.float32)
        self._detector = Detector(DEFAULT_DETECTOR, device, torch.float32) if searches else None
        if self._detector:
            self.stages.watch("find objects", self._detector, "find")
        self.stages.watch("embed", self._backbone, "embed")
        self.stages.watch("all, with decoding", self, "labels")

    def labels(self, recorded):
        """By box."""
        image = recorded.decode()
        found = self._detector.find(image) if self._detector else recorded.detections
        boxes = [detection.box for detection in found if not detection.doubtful]
        embeddings = self._backbone.embed(image, boxes) if boxes else ()
        return {b: recognise(self._model, e).label for b, e in zip(boxes, embeddings, strict=True)}
