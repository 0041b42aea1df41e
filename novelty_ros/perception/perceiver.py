"""One camera's perception: a fast step for every frame, and a slow job that may run elsewhere.

perceiver.step(frame)                       # fast: follow the boxes
job = perceiver.job()
perceiver.absorb(job, job.run(backbone))    # `run` is slow, and safe on another thread
scene = perceiver.scene()
"""

from dataclasses import dataclass
from itertools import count
from weakref import WeakKeyDictionary

import numpy as np

from novelty_ros.errors import BrokenFrameError
from novelty_ros.learning.model import Model, recognise
from novelty_ros.perception.backbone import Backbone
from novelty_ros.perception.cropping import check_box
from novelty_ros.perception.tracking import Track, Tracker
from novelty_ros.scene import (
    Box,
    Detection,
    Floats,
    Frame,
    Recognition,
    Regions,
    Scene,
    SceneObject,
    State,
    View,
)

MAX_BOXES = 300
WHOLE_FRAME_DRIFT = 0.5
"""How far a whole frame may move from its first view and keep its id, in backbone radii."""


@dataclass(frozen=True)
class Job:
    """The examination of one frame."""

    frame: Frame
    boxes: dict[Track, Box]

    def run(self, backbone: Backbone) -> list[View]:
        return backbone.views(self.frame.image, list(self.boxes.values()))


@dataclass(frozen=True)
class _Appearance:
    first: Floats
    latest: Floats
    stamp: int


class Perceiver:
    def __init__(self, camera: str, regions: Regions, radius: float, first_id: int = 1) -> None:
        self.camera = camera
        self.model: Model | None = None
        self._regions = regions
        self._radius = radius
        self._ids = count(first_id)
        self._tracker = Tracker(self._ids)
        self._appearances: WeakKeyDictionary[Track, _Appearance] = WeakKeyDictionary()
        self._tracks: list[Track] = []
        self._frame: Frame

    def step(self, frame: Frame) -> None:
        """Move on to a frame. Its objects keep what was last made of them, or are pending."""
        if self._regions is Regions.FRAME:
            detections = [Detection(Box.around(frame.image))]
        else:
            detections = [d for d in frame.detections if d.box[2:] != (0, 0)]  # Some pad the list.
            for detection in detections:
                check_box(detection.box, frame.image)
        if len(detections) > MAX_BOXES:
            raise BrokenFrameError(f"it has {len(detections)} boxes; the limit is {MAX_BOXES}")
        self._tracks = self._tracker.update(detections, frame.stamp)
        self._frame = frame

    def job(self) -> Job:
        """The slow work on the latest frame."""
        return Job(self._frame, {track: track.detection.box for track in self._tracks})

    def absorb(self, job: Job, views: list[View]) -> dict[int, View]:
        """Take in a job's result, however late, and return its views by object id."""
        for track, view in zip(job.boxes, views, strict=True):
            before = self._appearances.get(track)
            first = before.first if before else view.embedding
            if before and self._is_something_else(before, view.embedding):
                track.id, first = next(self._ids), view.embedding
            self._appearances[track] = _Appearance(first, view.embedding, job.frame.stamp)
        return {track.id: view for track, view in zip(job.boxes, views, strict=True)}

    def abandon(self, job: Job) -> None:
        """After a job has failed, its objects are pending and not what they once were."""
        for track in job.boxes:
            self._appearances.pop(track, None)

    def scene(self) -> Scene:
        """The latest frame, under the latest model."""
        objects = tuple(map(self._object, self._tracks))
        taught = self.model.labels if self.model else ()
        return Scene(self._frame.stamp, self.camera, self._regions, objects, taught)

    def _is_something_else(self, before: _Appearance, embedding: Floats) -> bool:
        """Teaching an id learns all its views, so one id must never cover two things."""
        # One thing can give way to the next with no sudden change, so the first view counts too.
        share = WHOLE_FRAME_DRIFT if self._regions is Regions.FRAME else 1
        distances = np.linalg.norm(embedding - [before.first, before.latest], axis=1)
        return bool(distances.max() > share * self._radius)

    def _object(self, track: Track) -> SceneObject:
        seen = self._appearances.get(track)
        return SceneObject(
            track.id,
            track.detection.box,
            recognise(self.model, seen.latest) if seen else Recognition(State.PENDING),
            track.detection.detected,
            pixel_velocity=None if self._regions is Regions.FRAME else track.velocity,
            examined=seen.stamp if seen else None,
        )
