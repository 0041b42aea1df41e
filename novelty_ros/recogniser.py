"""The Python API: teach, recognise and check rules, with no ROS."""

import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from itertools import count
from os import PathLike, fspath
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from novelty_ros.config.documents import expand_path
from novelty_ros.config.settings import LearnerSettings, MonitorSettings, PerceptionSettings
from novelty_ros.detection.zones import load_zones
from novelty_ros.errors import NoveltyError, as_broken_frame
from novelty_ros.geometry.viewpoint import Viewpoint
from novelty_ros.io.depth_arrays import read_viewpoint
from novelty_ros.io.inputs import open_recording
from novelty_ros.io.pictures import PictureLike, TimedPicture, read_picture, recording_of
from novelty_ros.io.recording import Recording
from novelty_ros.learning.model import Model
from novelty_ros.learning.statistics import ClassStatistics
from novelty_ros.learning.target import Target, checked_place
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.models.steps import finish
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.deriving import derive_missing
from novelty_ros.pipeline.inline import InlineRunner
from novelty_ros.pipeline.inspecting import DamageInspector
from novelty_ros.pipeline.loading import with_weights_of
from novelty_ros.pipeline.monitoring import MonitoringService
from novelty_ros.pipeline.queries import FrameQuery, SeenFrame, answer_now
from novelty_ros.pipeline.single_picture import classify_whole, find_objects
from novelty_ros.pipeline.stream import FrameResult, StreamProcessor
from novelty_ros.pipeline.teaching import TeachingService
from novelty_ros.progress import Reporter, log_warning
from novelty_ros.rules.rule import load_rules
from novelty_ros.store.lessons import Store
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import Sighting, View
from novelty_ros.types.labels import BACKGROUND, checked_label, split_attribute
from novelty_ros.types.scene import Recognition, Regions, Scene, SceneObject
from novelty_ros.types.time import SECOND, MonotonicTime

File = str | PathLike[str]

PERCEPTION_PARAMETERS = {"backbone", "detector", "segmenter", "device"}
LEARNER_PARAMETERS = {"false_alarm_rate", "scorer", "kernel"}


class Recogniser:
    """Learns and recognises objects in pictures and in streams of frames.

    It shares its store with the nodes and the `novelty` command, even while they run. Bad input
    raises NoveltyError, and changes nothing.
    """

    def __init__(self, store: File, **parameters: Any) -> None:
        """Open the store, or create it. `parameters` have the names and defaults of the nodes'."""
        if unknown := parameters.keys() - PERCEPTION_PARAMETERS - LEARNER_PARAMETERS:
            known = ", ".join(sorted(PERCEPTION_PARAMETERS | LEARNER_PARAMETERS))
            raise NoveltyError(f"there is no parameter {min(unknown)!r} here, only {known}")
        self._settings = PerceptionSettings.checked(_select(PERCEPTION_PARAMETERS, parameters))
        learner = LearnerSettings.checked(_select(LEARNER_PARAMETERS, parameters))
        backbone_only = self._settings.model_copy(update={"regions": Regions.FRAME})
        engine = InferenceEngine.load(backbone_only)
        with ExitStack() as stack:
            self._store = stack.enter_context(closing(Store(expand_path(store))))
            space = self._store.space() or engine.backbone.space
            self._engine = with_weights_of(space, engine, backbone_only)
            self._space = self._engine.backbone.space
            self._store.check_space(self._space)
            self._teaching = TeachingService(self._store, learner, time.time)
            stack.pop_all()
        self._ids = count(1)
        self._taught_labels: set[str] = set()
        self._derived_for: ClassStatistics | None = None
        # Keyed by identity, since equal objects of two frames may be dropped at different times.
        self._views: dict[int, tuple[weakref.ref[SceneObject], View]] = {}
        self._streams: weakref.WeakKeyDictionary[MonitoringService, int] = (
            weakref.WeakKeyDictionary()
        )
        """The monitor of each running stream, with the time of its latest frame."""

    def __enter__(self) -> "Recogniser":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the store."""
        self._store.close()

    def teach(
        self,
        label: str,
        example: PictureLike | SceneObject,
        *,
        point: Sequence[float] | None = None,
        box: Sequence[float] | None = None,
        negative: bool = False,
        force: bool = False,
    ) -> int:
        """Learn a picture, or an object from `find` or `stream`. Return the lesson's number.

        `point`, (x, y), or `box`, (left, top, width, height), picks one object of a picture. With
        `negative`, the lesson says that the example was given this label by mistake.
        """
        label, target = (
            checked_label(label),
            Target(place=checked_place(point, box), negative=negative),
        )
        if asked := self._teaching.queries(label, target):
            view = self._view_at(asked[0].query, example, needs_scene=negative)
        else:
            view = self._view_of(example)
        result = self._teaching.teach_views(
            label, [view], self._space, force=force, negative=negative
        )
        is_first_value = split_attribute(label) and label not in self._taught_labels
        self._taught_labels.add(label)
        if result.rival or (is_first_value and not negative):
            log_warning(result.message)
        return result.lesson.id

    def teach_background(
        self,
        frames: Iterable[PictureLike | TimedPicture] | PictureLike,
        *,
        seconds: float | None = None,
        fps: float | None = None,
    ) -> int:
        """Learn a scene as background, apart from its known objects. Return the lesson's number.

        `frames` is one picture or several. With `seconds`, it is anything that `stream` takes, and
        a few frames from that much of its start are learned.
        """
        if seconds is not None:
            asked = self._teaching.queries(BACKGROUND, Target(seconds=seconds))
            images = _frames_at([one.delay_s for one in asked], _recording(frames, fps))
        elif isinstance(frames, str | PathLike | np.ndarray):
            images = [read_picture(frames)]
        else:
            images = [frame.decode() for frame in recording_of(frames, fps or 1).frames]
        answers = []
        for image in images:
            frame = SeenFrame(image, self._find(image)[0])
            query = self._teaching.background_query()
            answers.append(answer_now(query, frame, self._detecting_engine))
        return self._teaching.teach_background(answers).lesson.id

    def classify(self, picture: PictureLike) -> Recognition:
        """Recognise the whole picture as one object. One that shows nothing is unknown."""
        recognition, blind = classify_whole(
            read_picture(picture), self._engine, self._refresh_model(self._engine)
        )
        if blind:
            log_warning(f"the picture is called unknown, since {blind}")
        return recognition

    def find(
        self,
        picture: PictureLike,
        *,
        damage: bool = True,
        depth: ArrayLike | None = None,
        camera_matrix: ArrayLike | None = None,
        pose: ArrayLike | None = None,
    ) -> list[SceneObject]:
        """Return each object that is not background. The first call loads more networks.

        `damage=False` saves the time that it takes to inspect the known objects for damage.
        With an aligned `depth` image and the 3 x 3 `camera_matrix`, objects are located in metres:
        in the camera's optical frame, or in the frame to which the 4 x 4 `pose` takes its points.
        """
        image = read_picture(picture)
        scene, sighting = self._find(image, read_viewpoint(image, depth, camera_matrix, pose))
        if scene.blind:
            raise NoveltyError(f"nothing can be recognised, since {scene.blind}")
        if damage:
            with as_broken_frame():
                scene = finish(self._inspector.inspect_scene(scene, image, self._teaching.model))
        self._remember_views(scene, sighting)
        return list(scene.objects)

    def stream(
        self,
        frames: Iterable[PictureLike | TimedPicture] | File,
        *,
        rules: File | None = None,
        fps: float | None = None,
        regions: str = Regions.OBJECTS,
        zones: File | None = None,
        timeout: float = MonitorSettings().timeout,
        damage: bool = False,
    ) -> Iterator[FrameResult]:
        """Track the objects through one camera's frames, and yield each frame's scene and verdicts.

        `frames` gives pictures at the rate `fps`, or pairs (seconds, picture). It may also be the
        name of a video, a bag or a folder. A frame that cannot be used is skipped, but many in a
        row raise NoveltyError. `timeout` is the monitor's parameter. With `damage`, the objects at
        rest are inspected for damage even if no rule needs that.
        """
        if not all(isinstance(file, str | PathLike | None) for file in (rules, zones)):
            raise NoveltyError("give `rules` and `zones` as the names of files")
        settings = PerceptionSettings.checked(
            self._settings.model_dump() | {"regions": regions, "zones": fspath(zones or "")}
        )
        settings.check_together()
        if settings.regions is Regions.DETECTIONS:
            raise NoveltyError("a stream has no detections; use regions objects, zones or frame")
        monitor = MonitorSettings.checked({"timeout": timeout})
        monitoring = MonitoringService(load_rules(expand_path(rules)) if rules else [], monitor)
        recording = _recording(frames, fps)
        camera = recording.camera
        camera_zones = load_zones(settings.zones, [camera])[camera]
        pipeline = CameraPipeline(camera, settings, self._space, self._ids, camera_zones)
        engine = self._detecting_engine if settings.regions is Regions.OBJECTS else self._engine
        processor = StreamProcessor(InlineRunner(pipeline, engine), self._teaching, monitoring)
        processor.shows_damage = damage
        if settings.regions is Regions.OBJECTS:
            processor.inspector = self._inspector

        def results() -> Iterator[FrameResult]:
            self._refresh_model(engine)
            for result in processor.results(recording):
                self._remember_views(result.scene, processor.sighting)
                self._streams[monitoring] = result.arrival
                yield result
                self._refresh_model(engine)

        return results()

    def reset_counts(self, rule: str = "") -> None:
        """Start the count of one `crossing` rule, or of all, again in the running streams."""
        refusals = []
        for monitoring, now in (streams := list(self._streams.items())):
            try:
                monitoring.monitor.reset_counts(now, rule)
            except NoveltyError as refusal:
                refusals.append(refusal)
        if len(refusals) == len(streams):
            raise refusals[0] if refusals else NoveltyError("no stream is running")

    @cached_property
    def _detecting_engine(self) -> InferenceEngine:
        return self._engine.with_search(self._settings)

    @cached_property
    def _inspector(self) -> DamageInspector:
        return DamageInspector(self._detecting_engine)

    def _refresh_model(self, engine: InferenceEngine) -> Model | None:
        """Bring the model up to date with the store, for use with this engine, and return it."""
        self._teaching.refresh()
        self._store.check_space(self._space)
        if engine.lessons and self._derived_for is not self._teaching.learner.statistics:
            derive_missing(self._store, engine, time.time, Reporter())
            self._teaching.refresh()
            self._derived_for = self._teaching.learner.statistics
        self._teaching.calibrate()
        return self._teaching.model

    def _find(self, image: Pixels, viewpoint: Viewpoint = Viewpoint()) -> tuple[Scene, Sighting]:
        engine = self._detecting_engine
        model = self._refresh_model(engine)
        return find_objects(image, engine, self._settings, model, self._ids, viewpoint)

    def _view_at(
        self, query: FrameQuery, example: PictureLike | SceneObject, *, needs_scene: bool
    ) -> View:
        if isinstance(example, SceneObject):
            raise NoveltyError("a point or a box goes with a picture, and not with an object")
        image = read_picture(example)
        scene, sighting = self._find(image) if needs_scene else (None, None)
        answer = answer_now(query, SeenFrame(image, scene), self._detecting_engine)
        view = sighting.views[answer.found[0]] if sighting and answer.found else answer.view
        assert view
        return view

    def _remember_views(self, scene: Scene, sighting: Sighting | None) -> None:
        """Keep each object's view for `teach`, for as long as the caller keeps the object."""
        for found in scene.objects:
            # A pending object has changed since its last view, which may show something else.
            if sighting and found.examined is not None and (view := sighting.views.get(found.id)):
                self._views[id(found)] = weakref.ref(found), view
                weakref.finalize(found, self._views.pop, id(found))

    def _view_of(self, example: PictureLike | SceneObject) -> View:
        if not isinstance(example, SceneObject):
            picture = read_picture(example)
            return self._engine.backbone.views(picture, [Box.around(picture)])[0]
        for original, view in reversed(list(self._views.values())):
            if original() == example:  # A copy of an object is as good as the object.
                return view
        raise NoveltyError("that object was not found by this recogniser, or is still pending")


def _recording(frames: Iterable[Any] | File, fps: float | None) -> Recording:
    if isinstance(frames, str | PathLike):
        return open_recording(expand_path(frames), fps=fps)
    return recording_of(frames, fps)


def _frames_at(times: list[float], recording: Recording) -> list[Pixels]:
    """Return the first frame at or after each of the times, in seconds, and read no further."""
    clock, images = MonotonicTime(), []
    for frame in recording.frames:
        elapsed = clock.elapsed(frame.arrival) / SECOND
        if len(later := [time for time in times if time > elapsed + 1e-6]) < len(times):
            images.append(frame.decode())
        if not (times := later):
            break
    return images


def _select(names: set[str], parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name in names}
