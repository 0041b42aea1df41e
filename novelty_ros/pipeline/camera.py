"""The perception pipeline of one camera: frames in, scenes and views out."""

import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.config.tuning.pipeline import PipelineTuning
from novelty_ros.detection.merge_tracked import TrackedBox
from novelty_ros.detection.region_filter import RegionFilter
from novelty_ros.detection.zones import Zone
from novelty_ros.errors import BrokenFrameError, TooManyBoxesError
from novelty_ros.geometry.lengths import with_length
from novelty_ros.io.frame import Frame, RecordedFrame
from novelty_ros.learning.model import Model
from novelty_ros.models.request import InferenceRequest, InferenceResult
from novelty_ros.pipeline.cuts import CutDetector, Transition
from novelty_ros.pipeline.image_health import CoverDetector, FreezeDetector
from novelty_ros.pipeline.locator import Locator
from novelty_ros.pipeline.track_classifier import TrackClassifier
from novelty_ros.pipeline.unnamed import unnamed_ids
from novelty_ros.tracking.association import associate
from novelty_ros.tracking.fixed_association import associate_fixed
from novelty_ros.tracking.frame_time import FrameCounter, FrameTime
from novelty_ros.tracking.scheduling.changes import ChangeMap, cells_under
from novelty_ros.tracking.scheduling.scheduler import InferenceScheduler
from novelty_ros.tracking.scheduling.thumbnail import coarse_image
from novelty_ros.tracking.track import Track
from novelty_ros.tracking.tracker import Tracker
from novelty_ros.types.arrays import Flags, Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import EmbeddingSpace, Sighting, View
from novelty_ros.types.labels import BACKGROUND
from novelty_ros.types.scene import Blindness, Recognition, Regions, Scene, SceneObject, State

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
    passes information between them.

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
        # Three reasons why a scene may prove nothing.
        self._unusable: Blindness | None = None
        self._doubtful: Blindness | None = None
        self._too_many_found: Blindness | None = None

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
            self._unusable = None if covered and covered.may_be_empty else covered
        except TooManyBoxesError as error:
            boxes, self._unusable = [], Blindness(str(error))
        self._doubtful = self._freeze_detector.update(frame) or covered
        time = self._time_of(frame, coarse)
        self._frame = frame
        usable = None if self._unusable else coarse
        self._record = self._tracker.update(frame, usable, time, [] if self._unusable else boxes)
        self._scheduler.update(frame.image, usable, time, self._tracker.in_view)
        if self._scheduler.is_up_to_date():
            self.last_examined = time.number
        return time.number

    def needs_inference(self) -> bool:
        """Whether the networks should run on the latest frame."""
        return self._scheduler.is_due()

    def request(self) -> InferenceRequest:
        """Return the work that the networks have to do on the latest frame."""
        changed, settled = self._search_scope()
        tracked = [
            TrackedBox(
                track.last.detection,
                track.gallery.latest if self._may_survive_a_miss(track) else None,
                self._scheduler.reusable_view(track),
                self._scheduler.embedded_box(track),
                is_settled=track in settled,
            )
            for track in self._tracker.in_view
        ]
        return InferenceRequest(
            self._frame,
            self._region_filter,
            tracked,
            self._scheduler.needs_detection(),
            self._record,
            self._unusable or self._doubtful,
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
        return self._scene(self._frame, self._unusable or self._doubtful or self._too_many_found)

    def apply(self, request: InferenceRequest, result: InferenceResult) -> tuple[Scene, Sighting]:
        """Rewind the tracks to a request's frame, add its result, and play them forward again."""
        frame, record = request.frame, request.record
        if request.searches:
            self._too_many_found = Blindness(result.refusal) if result.refusal else None
            self.classes = result.classes
            self._changes.record_search(frame.image, request.changed)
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
            labels=Counter(self._classifier.recognise(track.gallery).label for track in views),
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
            {track.id: view for track, view in views.items() if _is_object(track)},
            record.time.number,
            unnamed_ids(scene, Box.around(frame.image), self._tuning.min_unnamed_side),
        )
        self._tracker.catch_up(record)
        self._scheduler.catch_up(self._frame.image, self._tracker.in_view)
        return scene, sighting

    def _time_of(self, frame: Frame, coarse: Pixels) -> FrameTime:
        """Number the next frame. A cut starts a new segment, so that no track continues."""
        transition = Transition.CONTINUOUS
        if not self._unusable:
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

    def _search_scope(self) -> tuple[Flags | None, set[Track]]:
        """Return the cells that a search has to cover, or None for all, and the settled tracks."""
        scheduler = self._scheduler
        changed = self._changes.changed(self._frame.image) if scheduler.has_detected() else None
        if changed is None:
            return None, set()
        scope, settled = changed.copy(), set()
        for track in self._tracker.in_view:
            found = track.last.detection
            cells = cells_under(found, self._record.image_box, changed)
            tolerated = self._tuning.scheduler.changes.max_background_share * found.in_background
            # An object that the last search missed has no score.
            is_valid = found.score and scheduler.reusable_view(track)
            if is_valid and changed[cells].sum() <= tolerated * cells.sum():
                settled.add(track)
            else:
                scope |= cells  # An object is searched for as a whole.
        return scope, settled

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
        model = self.model
        objects: list[SceneObject] = []
        background: list[SceneObject] = []
        newcomers = self._tracker.newcomers()
        for track in self._tracker.in_view:
            if (
                track.confirmed
                and (found := self._object(track, frame, newcomers)).recognition.label != BACKGROUND
            ):
                (objects if _is_object(track) else background).append(found)
        # A label counts as taught once the classifier that names these objects has it.
        naming = model and (model.cutouts if self._settings.regions is Regions.OBJECTS else model)
        recognitions = [found.recognition for found in objects]
        if naming:
            galleries = {track.id: track.gallery for track in self._tracker.in_view}
            recognitions = self._classifier.recognise_together(
                recognitions, [galleries[found.id] for found in objects], naming
            )
        return Scene(
            frame.stamp,
            self.camera,
            self._settings.regions,
            tuple(replace(o, recognition=r) for o, r in zip(objects, recognitions, strict=True)),
            taught=naming.labels if naming else (),
            zones=tuple((zone.name, zone.shape) for zone in self._region_filter.zones),
            fixed_frame=self._settings.fixed_frame,
            attributes=naming.attribute_labels if naming else (),
            examination=self.last_examined,
            has_background=bool(model and model.has_background),
            blind=blind.why if blind else None,
            may_be_empty=bool(blind and blind.may_be_empty),
            background_objects=tuple(found for found in background if found.detected),
            picture=Box.around(frame.image),
            classes=self.classes,
            last_abrupt_change=self._last_transition[Transition.ABRUPT],
            last_cut=self._last_transition[Transition.CUT],
        )

    def _object(self, track: Track, frame: Frame, newcomers: set[int]) -> SceneObject:
        detection = track.last.detection
        # An object that was swapped in must not carry the old label until the next inference.
        swapped = self._scheduler.changed_suddenly(track) and track.has_changed_colour(frame.image)
        moves = self._settings.regions.has_object_boxes
        velocity, speed_error = track.pixel_velocity() if moves else (None, 0.0)
        return SceneObject(
            track.id,
            detection.box,
            Recognition(State.PENDING) if swapped else self._classifier.recognise(track.gallery),
            detection.detected,
            velocity,
            examined=None if swapped else track.gallery.stamp,
            zone=detection.zone,
            location=track.location(),
            pixel_speed_error=speed_error,
            jump=track.jump() if moves else None,
            mask=detection.current_mask,
            is_new=track.id in newcomers,
        )


def _is_object(track: Track) -> bool:
    return track.confirmed and not track.last.detection.in_background


def _measured(view: View, track: Track, image: Pixels) -> View:
    """Return a new view of a track's latest box, with the object's length."""
    if not (mask := track.last.detection.current_mask):
        return view
    return with_length(view, mask, image, track.location().box_3d)


def _guidance(model: Model | None) -> int | None:
    """Return a value that changes whenever a new model would guide the search differently."""
    return model.search_checksum if model else None


@contextmanager
def as_broken_frame() -> Iterator[None]:
    """Turn any error, such as one from a GPU driver, into a BrokenFrameError."""
    try:
        yield
    except BrokenFrameError:
        raise
    except Exception as error:
        raise BrokenFrameError(repr(error)[:200]) from error
