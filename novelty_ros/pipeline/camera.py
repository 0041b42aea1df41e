"""One camera's perception: a fast step for every frame, and a slow job that may run elsewhere.

perceiver.step(frame)                                  # fast: follow the boxes
if perceiver.is_due():
    job = perceiver.job()
    perceiver.absorb(job, *examiner.examine([job]))    # slow, and safe on another thread
scene = perceiver.scene()
"""

import secrets
from collections.abc import Iterator, Sequence

import numpy as np

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.detection.region_filter import RegionFilter
from novelty_ros.detection.zones import Zone
from novelty_ros.errors import TooManyBoxesError
from novelty_ros.io.frame import Frame
from novelty_ros.learning.model import Model
from novelty_ros.models.request import InferenceRequest, InferenceResult, TrackedBox
from novelty_ros.pipeline.image_health import FreezeDetector, why_featureless
from novelty_ros.pipeline.locator import Locator
from novelty_ros.pipeline.unnamed import unnamed_ids
from novelty_ros.tracking.association import match
from novelty_ros.tracking.fixed_association import match_in_place
from novelty_ros.tracking.frame_time import FrameCounter
from novelty_ros.tracking.scheduling.scheduler import InferenceScheduler
from novelty_ros.tracking.scheduling.thumbnail import coarse_image
from novelty_ros.tracking.track import Track
from novelty_ros.tracking.tracker import Tracker
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import EmbeddingSpace, Sighting
from novelty_ros.types.labels import BACKGROUND
from novelty_ros.types.scene import Recognition, Regions, Scene, SceneObject, State


class CameraPipeline:
    def __init__(
        self,
        camera: str,
        settings: PerceptionSettings,
        space: EmbeddingSpace,
        ids: Iterator[int],
        zones: Sequence[Zone] = (),
    ) -> None:
        """`space` is the backbone's. Cameras that share `ids` never give out the same one."""
        self.camera, self.run, self._space = camera, secrets.token_hex(8), space
        self.examination = 0
        """The number of the latest frame that was examined, or that showed nothing new."""
        self._settings = settings
        self._locator = Locator(settings)
        self._region_filter = RegionFilter(settings, zones)
        self._counter = FrameCounter()
        matcher = match if settings.regions.move else match_in_place
        self._tracker = Tracker(ids, space.radius, matcher, self._locator.locate)
        self._scheduler = InferenceScheduler(searches=settings.regions is Regions.OBJECTS)
        self._freezing = FreezeDetector(settings.frozen_after)
        self._unseeing: str | None = None
        self._frozen: str | None = None
        self._overwhelmed: str | None = None

    @property
    def model(self) -> Model | None:
        return self._locator.model

    @model.setter
    def model(self, model: Model | None) -> None:
        self._locator.model = model

    def step(self, frame: Frame) -> int:
        """Move on to a frame, and return its number. Its objects stay as they were last found."""
        cells = coarse_image(frame.image)
        try:
            boxes, self._unseeing = self._region_filter.boxes(frame), why_featureless(cells)
        except TooManyBoxesError as error:
            boxes, self._unseeing = [], str(error)
        self._frozen = self._freezing.why(frame)
        time = self._counter.next(frame.stamp, frame.image.shape)
        self._frame = frame
        self._moment = self._tracker.step(frame, time, [] if self._unseeing else boxes)
        self._scheduler.see(
            frame.image, None if self._unseeing else cells, time, self._tracker.in_view
        )
        if self._scheduler.is_clear():
            self.examination = time.number
        return time.number

    def is_due(self) -> bool:
        """Whether the latest frame is worth a job."""
        return self._scheduler.is_due()

    def request(self) -> InferenceRequest:
        """The slow work on the latest frame."""
        followed = [
            TrackedBox(
                track.last.detection,
                track.gallery.latest if self._may_be_overlooked(track) else None,
                self._scheduler.still_good(track),
                self._scheduler.framing(track),
            )
            for track in self._tracker.in_view
        ]
        return InferenceRequest(
            self._frame,
            self._moment,
            self._region_filter,
            followed,
            self._scheduler.must_search(),
            self._unseeing or self._frozen,
        )

    def complete(
        self, request: InferenceRequest, examination: InferenceResult
    ) -> tuple[Scene, Sighting]:
        """Take in a job's result, however late. Return its frame's scene and views."""
        if request.searches:
            self._overwhelmed = examination.refusal
        if request.record.observations is None:
            request.record.see(
                request.frame,
                [found for found, _ in examination.found],
                carried=not request.searches,
            )
        views = [view for _, view in examination.found]
        tracks = self._tracker.rewind(request.record, np.array([view.embedding for view in views]))
        self._scheduler.examined(request, dict(zip(tracks, views, strict=True)), self.model)
        if request.searches or self._settings.regions is not Regions.OBJECTS:
            self.examination = max(self.examination, request.record.time.number)
        scene = self._scene(request.frame, request.blind or self._overwhelmed)
        by_id = {t.id: view for t, view in zip(tracks, views, strict=True) if t.confirmed}
        self._tracker.catch_up(request.record)
        self._scheduler.catch_up(self._frame.image, self._tracker.in_view)
        number, unknown = request.record.time.number, unnamed_ids(scene, request.frame.image)
        return scene, Sighting(
            scene.stamp, self.camera, self.run, self._space, by_id, number, unknown
        )

    def reset(self) -> None:
        """After a job has failed, nothing is taken to be what it once was."""
        self._tracker.forget()
        self._scheduler.forget(self._tracker.in_view)

    def scene(self) -> Scene | None:
        """The latest frame, under the latest model. None until its like has been searched."""
        if self._moment.observations is None and not self._scheduler.has_searched():
            return None
        return self._scene(self._frame, self._unseeing or self._frozen or self._overwhelmed)

    def _may_be_overlooked(self, track: Track) -> bool:
        return track.found_lately and not self._scheduler.is_jolted(track)

    def _scene(self, frame: Frame, blind: str | None) -> Scene:
        objects = [self._object(track, frame) for track in self._tracker.in_view if track.confirmed]
        return Scene(
            frame.stamp,
            self.camera,
            self._settings.regions,
            tuple(found for found in objects if found.recognition.label != BACKGROUND),
            taught=self.model.labels if self.model else (),
            zones=tuple((zone.name, Box(*zone.box)) for zone in self._region_filter.zones),
            fixed_frame=self._settings.fixed_frame,
            attributes=self.model.attribute_labels if self.model else (),
            examination=self.examination,
            has_background=bool(self.model and len(self.model.background)),
            blind=blind,
        )

    def _object(self, track: Track, frame: Frame) -> SceneObject:
        detection, recognition = track.last.detection, track.gallery.recognition(self.model)
        # So that what is swapped in does not wear the old label until the next examination.
        changed = self._scheduler.is_jolted(track) and track.has_changed(frame.image)
        moves = self._settings.regions.move
        velocity, error = track.pixel_velocity() if moves else (None, 0.0)
        return SceneObject(
            track.id,
            detection.box,
            Recognition(State.PENDING) if changed else recognition,
            detection.detected,
            velocity,
            examined=None if changed else track.gallery.stamp,
            zone=detection.zone,
            location=track.location(),
            pixel_speed_error=error,
            jump=track.jump() if moves else None,
        )
