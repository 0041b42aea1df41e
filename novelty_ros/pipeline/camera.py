"""The perception pipeline of one camera: frames in, scenes and views out."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.config.tuning.pipeline import PipelineTuning
from novelty_ros.detection.merge_tracked import TrackedBox
from novelty_ros.detection.region_filter import RegionFilter
from novelty_ros.detection.zones import Zone
from novelty_ros.errors import BrokenFrameError, TooManyBoxesError, as_broken_frame
from novelty_ros.geometry.lengths import with_length
from novelty_ros.io.frame import Frame, RecordedFrame
from novelty_ros.learning.model import Model
from novelty_ros.models.request import InferenceRequest, InferenceResult
from novelty_ros.pipeline.cuts import CutDetector, Transition
from novelty_ros.pipeline.image_health import CoverDetector, FreezeDetector
from novelty_ros.pipeline.locator import Locator
from novelty_ros.pipeline.scene_builder import SceneBuilder, is_object
from novelty_ros.pipeline.track_classifier import TrackClassifier
from novelty_ros.pipeline.unnamed import unnamed_ids
from novelty_ros.tracking.association import associate
from novelty_ros.tracking.fixed_association import associate_fixed
from novelty_ros.tracking.frame_time import FrameCounter, FrameTime
from novelty_ros.tracking.scheduling.changes import ChangeMap
from novelty_ros.tracking.scheduling.scheduler import InferenceScheduler
from novelty_ros.tracking.scheduling.thumbnail import coarse_image
from novelty_ros.tracking.track import Track
from novelty_ros.tracking.tracker import Tracker
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import EmbeddingSpace, Sighting, View
from novelty_ros.types.scene import Blindness, Regions, Scene, State

InferenceOutcome = Callable[[], InferenceResult]
"""Returns the result of a request, or raises the error that the engine raised."""


class CameraPipeline:
    """Tracks one camera's objects in every frame, and asks for inference when that is needed.

    It runs no network itself. A runner drives it, inline or with a worker thread:

        pipeline.receive(frame)  # Fast: decode the frame, and track its boxes.
        if pipeline.needs_inference():
            request = pipeline.request()
            pipeline.complete(request, lambda: engine.run([request])[0])  # Slow.
        scene = pipeline.scene()

    The tracker, the scheduler and the classifier each own their state, and only this class
    passes information between them. `SceneBuilder` reads all three.

    There is one error policy. Whatever goes wrong with a frame, `receive` or `complete` raises
    BrokenFrameError, and the pipeline is ready for the next frame.
    """

    def __init__(
        self,
        camera: str,
        settings: PerceptionSettings,
        space: EmbeddingSpace,
        ids: Iterator[int],
        zones: Sequence[Zone] = (),
        tuning: PipelineTuning = PipelineTuning(),
    ) -> None:
        """`space` is the backbone's. Cameras that share `ids` never give out the same id."""
        self.camera = camera
        self.run = secrets.token_hex(8)
        """Tells this pipeline's ids from those of any other."""
        self.last_examined = 0
        """The number of the latest frame that was examined, or that showed nothing new."""
        self.classes: tuple[str, ...] = ()
        """Every class that the source of the boxes can give. Empty if that is not known."""
        self._settings, self._space, self._tuning = settings, space, tuning
        self._region_filter = RegionFilter(settings, zones, tuning.external_source, tuning.position)
        self._counter = FrameCounter(tuning.frame_time)
        self._classifier = classifier = TrackClassifier(tuning.classifier)
        locator = Locator(
            settings, lambda track: classifier.recognise(track.gallery).label, tuning.position
        )
        association = associate if settings.regions.has_object_boxes else associate_fixed
        self._tracker = Tracker(ids, space.radius, association, locator.locate, tuning.tracker)
        self._scheduler = InferenceScheduler(
            has_detector=settings.regions is Regions.OBJECTS, tuning=tuning.scheduler
        )
        self._changes = ChangeMap(tuning.scheduler.changes)
        self._cut_detector = CutDetector(tuning.cuts)
        self._last_transition = dict.fromkeys(Transition, 0)
        """The number of the latest frame that followed the one before in each way."""
        self._cover_detector = CoverDetector(tuning.image_health)
        self._freeze_detector = FreezeDetector(settings.frozen_after, tuning.image_health)
        self._blindness: Blindness | None = None
        """Why the latest frame cannot be trusted, if it cannot."""
        self._too_many_found: Blindness | None = None
        """Set if the latest search found more objects than a scene may have."""
        self._scenes = SceneBuilder(
            camera, settings, zones, self._tracker, self._scheduler, classifier
        )

    @property
    def model(self) -> Model | None:
        """The learner's model. A new one applies from the next scene on."""
        return self._classifier.model

    @model.setter
    def model(self, model: Model | None) -> None:
        if _guidance(model) != _guidance(self.model):
            self._changes.reset()
            self._scheduler.search_again()
        self._classifier.model = model

    def receive(self, recorded: RecordedFrame) -> tuple[Frame, int]:
        """Decode the next frame and move the tracks on to it. Return the frame and its number."""
        with as_broken_frame():
            frame = recorded.decoded()
            return frame, self.step(frame)

    def step(self, frame: Frame) -> int:
        """Move the tracks on to a decoded frame, and return its number."""
        coarse = coarse_image(frame.image, self._tuning.scheduler.coarse_image_side)
        covered = self._cover_detector.update(coarse)
        try:
            boxes = self._region_filter.boxes(frame)
            unusable = None if covered and covered.may_be_empty else covered
        except TooManyBoxesError as error:
            boxes, unusable = [], Blindness(str(error))
        frozen = self._freeze_detector.update(frame)
        self._frame, self._blindness = frame, unusable or frozen or covered
        usable = None if unusable else coarse
        time = self._time_of(frame, usable)
        self._record = self._tracker.update(frame, usable, time, [] if unusable else boxes)
        self._scheduler.update(frame.image, usable, time, self._tracker.in_view)
        if self._scheduler.is_up_to_date():
            self.last_examined = time.number
        return time.number

    def needs_inference(self) -> bool:
        """Whether the networks should run on the latest frame."""
        return self._scheduler.is_due()

    def request(self) -> InferenceRequest:
        """Return the work that the networks have to do on the latest frame."""
        changed, settled = None, set[Track]()
        if self._scheduler.has_detected():
            changed, settled = self._changes.search_scope(
                self._frame.image, self._tracker.in_view, self._scheduler.keeps_outline
            )
        tracked = [
            TrackedBox(
                track.last.detection,
                track.gallery.latest if self._may_survive_a_miss(track) else None,
                self._scheduler.reusable_view(track),
                self._scheduler.embedded_box(track),
                is_settled=track in settled,
                cutout=view.cutout if (view := self._scheduler.last_view(track)) else None,
            )
            for track in self._tracker.in_view
        ]
        return InferenceRequest(
            self._frame,
            self._region_filter,
            tracked,
            self._scheduler.needs_detection(),
            self._record,
            self._blindness,
            self.model,
            changed,
        )

    def complete(
        self, request: InferenceRequest, outcome: InferenceOutcome
    ) -> tuple[Scene, Sighting]:
        """Apply the result of a request, however late. Return the scene and views of its frame.

        If the inference has failed, every track ends, so that no object keeps a stale label.
        """
        try:
            with as_broken_frame():
                return self.apply(request, outcome())
        except BrokenFrameError:
            self._tracker.reset()
            self._scheduler.reset(self._tracker.in_view)
            raise

    def scene(self) -> Scene | None:
        """Return the scene of the latest frame. None while the detector has yet to run.

        After a start, a gap or a blind frame there are no tracks, and an empty scene would be
        wrong.
        """
        if self._record.observations is None and not self._scheduler.has_detected():
            return None
        return self._scene(self._frame, self._blindness or self._too_many_found)

    def apply(self, request: InferenceRequest, result: InferenceResult) -> tuple[Scene, Sighting]:
        """Rewind the tracks to a request's frame, add its result, and play them forward again."""
        frame, record = request.frame, request.record
        if request.searches:
            self._too_many_found = Blindness(result.refusal) if result.refusal else None
            self.classes = result.classes
            self._changes.record_search(frame.image, request.changed)
            self._classifier.record_search(request.model)
        if record.observations is None:
            detections = [detection for detection, _ in result.found]
            self._tracker.set_detections(
                record, frame.image, detections, propagated=not request.detect
            )
        embeddings = np.array([view.embedding for _, view in result.found])
        tracks = self._tracker.rewind(record, embeddings)
        reused = {tracked.view for tracked in request.tracked if tracked.view}
        views = {
            track: view if view in reused else _measured(view, track, frame.image)
            for track, (_, view) in zip(tracks, result.found, strict=True)
        }
        uncertain = self._update_galleries(views, record.time.stamp)
        self._scheduler.record_inference(
            frame.image,
            record.time,
            views,
            reused=reused,
            uncertain=uncertain,
            labels={track: self._classifier.recognise(track.gallery).label for track in views},
            detected=request.detect,
        )
        if result.refusal or _guidance(request.model) != _guidance(self.model):
            self._changes.reset()
        if _guidance(request.model) != _guidance(self.model):
            self._scheduler.search_again()
        if request.detect or self._settings.regions is not Regions.OBJECTS:
            self.last_examined = max(self.last_examined, record.time.number)
        scene = self._scene(frame, request.blind or self._too_many_found)
        sighting = Sighting(
            scene.stamp,
            self.camera,
            self.run,
            self._space,
            {track.id: view for track, view in views.items() if is_object(track)},
            record.time.number,
            unnamed_ids(scene, Box.around(frame.image), self._tuning.min_unnamed_side),
        )
        self._tracker.catch_up(record)
        self._scheduler.catch_up(self._frame.image, self._tracker.in_view)
        return scene, sighting

    def _time_of(self, frame: Frame, coarse: Pixels | None) -> FrameTime:
        """Number the next frame. A cut starts a new segment, so that no track continues."""
        transition = Transition.CONTINUOUS
        if coarse is not None:
            transition = self._cut_detector.update(coarse, is_photo=frame.is_photo)
        time = self._counter.next(
            frame.stamp, frame.image.shape, is_cut=transition is Transition.CUT
        )
        self._last_transition[transition] = time.number
        if transition is Transition.CUT:
            self._changes.reset()
        elif transition is Transition.ABRUPT and frame.is_photo:
            self._scheduler.search_again()
        return time

    def _update_galleries(self, views: Mapping[Track, View], stamp: int) -> set[Track]:
        """Add the new embeddings to their tracks. Return the tracks that need a second look."""
        scheduler, uncertain = self._scheduler, set()
        for track, view in views.items():
            previous_view = scheduler.last_view(track)
            if previous_view is view:
                track.gallery.mark_valid(stamp, still=scheduler.is_still(track))
                continue
            before = self._classifier.recognise(track.gallery)
            changed = scheduler.has_changed(track)
            track.add_view(view, changed=changed)
            after = self._classifier.recognise(track.gallery)
            unexplained = after.label != before.label and previous_view is not None and not changed
            is_stranger = after.state is State.UNKNOWN and before.state is not State.UNKNOWN
            if unexplained or is_stranger or self._classifier.is_ambiguous(track.gallery):
                uncertain.add(track)
        return uncertain

    def _may_survive_a_miss(self, track: Track) -> bool:
        return track.recently_detected and not self._scheduler.changed_suddenly(track)

    def _scene(self, frame: Frame, blind: Blindness | None) -> Scene:
        return self._scenes.build(
            frame, blind, self.last_examined, self.classes, self._last_transition
        )


def _measured(view: View, track: Track, image: Pixels) -> View:
    """Return a new view of a track's latest box, with the object's length."""
    if not (mask := track.last.detection.current_mask):
        return view
    return with_length(view, mask, image, track.location().box_3d)


def _guidance(model: Model | None) -> int | None:
    """Return a value that changes whenever a new model would guide the search differently."""
    return model.search_checksum if model else None
