"""The plain node: the same weights and boxes as ours, with no work saved."""

from itertools import count

import torch

from novelty_ros.config.settings import DEFAULT_BACKBONE, PerceptionSettings
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.learning.model import Model, recognise
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.detector import Detector
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.models.weights import load_network
from novelty_ros.models.window import SearchNetworks
from novelty_ros.pipeline.single_picture import find_objects
from novelty_ros.types.box import Box


class EagerBackbone(Backbone):
    """The backbone as timm runs it in float32, with no packed weights."""

    def __init__(self, name: str, device: str) -> None:
        super().__init__(name, device, torch.float32)
        self._module = load_network(name).module.to(self.device)


class PlainNode:
    """Runs the networks on every frame, in float32.

    It tracks nothing and checks no rule, which only makes it faster. If it `detects`, it searches
    all of each frame. Otherwise it uses the boxes that come with the frame.
    """

    def __init__(
        self,
        model: Model | None,
        *,
        detects: bool,
        backbone: str = DEFAULT_BACKBONE,
        device: str = "cpu",
    ) -> None:
        self._model, self._settings = model, PerceptionSettings(backbone=backbone, device=device)
        network = EagerBackbone(backbone, device)
        self._engine = InferenceEngine(network)
        if detects:
            detector = Detector(self._settings.detector, device, torch.float32)
            networks = SearchNetworks.load(self._settings, network)
            self._engine = InferenceEngine(network, detector, networks)

    def process(self, frame: RecordedFrame) -> dict[Box, str | None]:
        """Return the label of each box in a frame. An unknown object has None."""
        image = frame.decode()
        if self._engine.networks:
            scene, _ = find_objects(image, self._engine, self._settings, self._model, count(1))
            return {found.box: found.recognition.label for found in scene.objects}
        boxes = [detection.box for detection in frame.detections if not detection.low_confidence]
        embeddings = self._engine.backbone.embed(image, boxes) if boxes else ()
        return {b: recognise(self._model, e).label for b, e in zip(boxes, embeddings, strict=True)}
