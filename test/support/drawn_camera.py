"""A camera pipeline on drawn frames with synthetic embeddings, to test tracking by itself."""

from dataclasses import dataclass, field, replace
from itertools import count

import cv2
import numpy as np
from samples import SPACE, ns, view

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.config.tuning.pipeline import PipelineTuning
from novelty_ros.io.frame import Frame
from novelty_ros.models.request import InferenceResult
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import View

WALL = cv2.resize(np.random.default_rng(0).integers(90, 160, (20, 200, 3), np.uint8), (2000, 200))
COLOURS = [(220, 40, 40), (40, 40, 220), (40, 200, 40)]


@dataclass
class Part:
    """A drawn object of 30x40 pixels. `kind` chooses its colour and its default view."""

    left: float
    kind: int = 0
    score: float = 0.0
    view: View = field(default=None)

    def __post_init__(self):
        self.view = self.view or view(self.kind)
        self.detection = Detection(Box(self.left, 80, 30, 40), "part", self.score)


def frame(at, parts, pan=0):
    """Draw the parts on a textured wall, at `at` seconds, with the camera `pan` pixels along."""
    image = WALL[:, pan : pan + 640].copy()
    for part in parts:
        left = round(part.left)
        image[80:120, max(left, 0) : left + 30] = COLOURS[part.kind]
        image[90:110:6, max(left + 8, 0) : left + 22] = 255
        image[90:110, max(left + 14, 0) : left + 17] = 0
    return Frame(ns(at), image, tuple(part.detection for part in parts))


class DrawnCamera:
    """Feeds drawn frames to a pipeline, and answers its requests with the parts' own views."""

    def __init__(self, zones=(), tuning=PipelineTuning(), **settings):
        settings = PerceptionSettings(**{"regions": "detections"} | settings)
        self.pipeline = CameraPipeline("front", settings, SPACE, count(1), zones, tuning)

    def step(self, at, *parts, pan=0):
        """Run only the fast step. Return a function that completes this frame's inference later."""
        self.pipeline.step(frame(at, parts, pan))
        request = self.pipeline.request()
        observations = request.record.observations
        request = replace(request, detect=observations is None)
        boxes = [one.detection for one in (parts if observations is None else observations)]
        views = [replace(part.view) for part in parts]
        result = InferenceResult(list(zip(boxes, views, strict=False)))
        return lambda: self.pipeline.apply(request, result)[0].objects

    def process(self, at, *parts, pan=0):
        """Run the fast step and the inference on a frame. Return its objects."""
        return self.step(at, *parts, pan=pan)()

    def ids(self, at, *parts, pan=0):
        """Process a frame, and return the ids of its objects."""
        return [found.id for found in self.process(at, *parts, pan=pan)]

    @property
    def objects(self):
        """The objects of the latest frame."""
        return self.pipeline.scene().objects
