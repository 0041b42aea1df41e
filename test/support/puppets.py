"""A perceiver on drawn frames, with embeddings made up, so that following is tested by itself."""

from dataclasses import dataclass, field, replace
from itertools import count

import cv2
import numpy as np
from samples import SPACE, ns, view

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.io.frame import Frame
from novelty_ros.models.request import InferenceResult
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import View

WALL = cv2.resize(np.random.default_rng(0).integers(90, 160, (20, 200, 3), np.uint8), (2000, 200))
PAINTS = [(220, 40, 40), (40, 40, 220), (40, 200, 40)]


@dataclass
class Puppet:
    left: float
    thing: int = 0
    score: float = 0.0
    seen: View = field(default=None)

    def __post_init__(self):
        self.seen = self.seen or view(self.thing)
        self.detection = Detection(Box(self.left, 80, 30, 40), "part", self.score)


def frame(at, puppets, pan=0):
    image = WALL[:, pan : pan + 640].copy()
    for puppet in puppets:
        left = round(puppet.left)
        image[80:120, max(left, 0) : left + 30] = PAINTS[puppet.thing]
        image[90:110:6, max(left + 8, 0) : left + 22] = 255
        image[90:110, max(left + 14, 0) : left + 17] = 0
    return Frame(ns(at), image, tuple(puppet.detection for puppet in puppets))


class Theatre:
    def __init__(self, zones=(), **settings):
        settings = PerceptionSettings(**{"regions": "detections"} | settings)
        self.pipeline = CameraPipeline("front", settings, SPACE, count(1), zones)

    def show(self, at, *puppets, pan=0):
        """The fast step alone. Returns a function that examines this frame later."""
        self.pipeline.step(frame(at, puppets, pan))
        request = self.pipeline.request()
        request = replace(request, detect=request.record.observations is None)
        found = request.record.observations
        boxes = [p.detection for p in puppets] if found is None else [s.detection for s in found]
        views = [replace(puppet.seen) for puppet in puppets]
        return lambda: (
            self.pipeline.apply(request, InferenceResult(list(zip(boxes, views, strict=False))))[
                0
            ].objects
        )

    def play(self, at, *puppets, pan=0):
        """Show a frame and examine it. Returns its objects."""
        return self.show(at, *puppets, pan=pan)()

    def ids(self, at, *puppets, pan=0):
        return [found.id for found in self.play(at, *puppets, pan=pan)]

    @property
    def objects(self):
        return self.pipeline.scene().objects
