"""One live camera within the threaded runner: which frame is examined, and when scenes go out."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol, TypeGuard

from novelty_ros.config.tuning.pipeline import RunnerTuning
from novelty_ros.errors import BrokenFrameError
from novelty_ros.geometry.viewpoint import Viewpoint
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.models.request import InferenceRequest
from novelty_ros.pipeline.camera import CameraPipeline, InferenceOutcome
from novelty_ros.pipeline.live_damage import LiveDamage
from novelty_ros.pipeline.recent_frames import RecentFrames
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.embeddings import Sighting
from novelty_ros.types.scene import Scene


class PendingInference(NamedTuple):
    """A request, and the function that takes its outcome."""

    request: InferenceRequest
    complete: Callable[[InferenceOutcome], None]


class LiveScene(NamedTuple):
    """A scene that is ready to be published, with its frame."""

    scene: Scene
    image: Pixels
    frame_id: str
    arrival: float
    """When its frame arrived, on the runner's clock."""
    age: float
    """Seconds since the frame arrived that its recognitions rest on."""
    viewpoint: Viewpoint = Viewpoint()


class CameraListener(Protocol):
    """Receives the output of one live camera."""

    def on_frame(self, camera: str, run: str, number: int) -> None:
        """A frame has arrived, and its views may follow."""

    def on_scene(self, output: LiveScene) -> None:
        """A frame's scene is ready."""

    def on_sighting(self, sighting: Sighting) -> None:
        """The networks have run on a frame."""

    def on_broken_frame(self, error: BrokenFrameError, *, announced: bool) -> None:
        """A frame had to be skipped. `announced` says whether `on_frame` was called for it."""


class _Arrival(NamedTuple):
    number: int
    image: Pixels
    frame_id: str
    time: float
    viewpoint: Viewpoint


class LiveCamera:
    """Gives out each frame's scene at once, unless that frame needs inference.

    Such a scene waits for the result, or for the next frame if that comes sooner. So a slow or
    triggered camera gets each frame's own answer. The scenes of a camera that streams faster than
    the networks run do not wait, because the next frame would always come first.
    """

    def __init__(
        self,
        pipeline: CameraPipeline,
        listener: CameraListener,
        clock: Callable[[], float],
        tuning: RunnerTuning,
    ) -> None:
        self.pipeline = pipeline
        self.damage = LiveDamage()
        self.sighting: Sighting | None = None
        """The views of the latest examined frame. None if the camera was blind."""
        self.frames = RecentFrames()
        self._listener, self._clock, self._tuning = listener, clock, tuning
        self._latest: _Arrival | None = None
        self._last_requested = self._last_published = 0
        self._examined_frame_time = -math.inf
        self._intervals = deque([math.inf], maxlen=tuning.streaming_frames)
        """The seconds between the latest frames."""
        self._inference_s = 0.0
        """How long the latest request took that had work for the networks."""

    def add_frame(self, recorded: RecordedFrame) -> None:
        """Take in the next frame."""
        now = self._clock()
        self._publish_latest()
        self.damage.start_frame(is_photo=recorded.path is not None)
        try:
            frame, number = self.pipeline.receive(recorded)
        except BrokenFrameError as error:
            self._listener.on_broken_frame(error, announced=False)
            return
        if self._latest:
            self._intervals.append(now - self._latest.time)
        self._latest = _Arrival(number, frame.image, recorded.frame_id, now, frame.viewpoint)
        self.frames.add(number, frame.stamp, frame.image, now)
        self._listener.on_frame(self.pipeline.camera, self.pipeline.run, number)
        self._note_if_examined(self._latest)
        if self._outruns_the_networks() or not self.pipeline.needs_inference():
            self._publish_latest()

    def take_request(self) -> PendingInference | None:
        """Return the request for the newest frame, or None if that needs no inference."""
        if (arrival := self._latest) is None or arrival.number == self._last_requested:
            return None
        is_idle = self._clock() >= arrival.time + self._tuning.idle_inference_s
        if not (is_idle or self.pipeline.needs_inference()):
            self._publish_latest()
            return None
        request, self._last_requested = self.pipeline.request(), arrival.number
        return PendingInference(request, partial(self._complete, request, arrival, self._clock()))

    def _outruns_the_networks(self) -> bool:
        return max(self._intervals) < min(self._inference_s, self._tuning.max_streaming_interval_s)

    def _complete(
        self, request: InferenceRequest, arrival: _Arrival, start: float, outcome: InferenceOutcome
    ) -> None:
        if request.searches or not all(tracked.view for tracked in request.tracked):
            self._inference_s = self._clock() - start
        try:
            scene, sighting = self.pipeline.complete(request, outcome)
        except BrokenFrameError as error:
            self._last_published = max(self._last_published, arrival.number)
            self._listener.on_broken_frame(error, announced=True)
            return
        self._note_if_examined(arrival)
        self.sighting = None if scene.blind else sighting
        self._listener.on_sighting(sighting)
        if self._is_unpublished(arrival):
            self._publish(scene, arrival)

    def _note_if_examined(self, arrival: _Arrival) -> None:
        if self.pipeline.last_examined == arrival.number:
            self._examined_frame_time = arrival.time

    def _publish_latest(self) -> None:
        if self._is_unpublished(self._latest) and (scene := self.pipeline.scene()):
            self._publish(scene, self._latest)

    def _is_unpublished(self, arrival: _Arrival | None) -> TypeGuard[_Arrival]:
        return arrival is not None and arrival.number > self._last_published

    def _publish(self, scene: Scene, arrival: _Arrival) -> None:
        self._last_published = arrival.number
        send = partial(self._send, arrival)
        self.damage.add_scene(scene, arrival.image, self.pipeline.model, send)

    def _send(self, arrival: _Arrival, scene: Scene) -> None:
        age = self._clock() - self._examined_frame_time
        self.frames.set_scene(arrival.number, scene)
        self._listener.on_scene(
            LiveScene(scene, arrival.image, arrival.frame_id, arrival.time, age, arrival.viewpoint)
        )
