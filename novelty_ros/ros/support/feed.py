"""One camera's frames on their way through the perception node."""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, TypeGuard

from novelty_ros.errors import BrokenFrameError
from novelty_ros.geometry.viewpoint import Viewpoint
from novelty_ros.io.decoding import BitDepth, decode_message
from novelty_ros.io.frame import Frame
from novelty_ros.models.request import InferenceRequest, InferenceResult
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.model_subscriber import ModelSubscriber
from novelty_ros.ros.support.scene_publisher import ScenePublisher
from novelty_ros.ros.support.sighting_publisher import SightingPublisher
from novelty_ros.types.box import Detection
from novelty_ros.types.embeddings import Sighting
from novelty_ros.types.scene import Scene
from novelty_ros.types.time import read_stamp

LAST_AFTER = 0.3
"""Seconds. A frame that none has followed by then is examined, due or not: a lesson may need it."""

Outcome = Callable[[], InferenceResult]
"""Raises what the job raised."""
Work = tuple[InferenceRequest, Callable[[Outcome], None]]
"""A job, and where its result goes."""


class _Arrival(NamedTuple):
    number: int
    frame: Frame
    frame_id: str
    time: float


class Feed:
    """A scene goes out at once, unless its frame is due to be examined.

    Then it waits for that, or for the next frame if that comes sooner. So a slow or triggered
    camera gets each frame's own answer, and a fast one never waits for more than a frame.
    """

    def __init__(
        self,
        node: NoveltyNode[Any],
        pipeline: CameraPipeline,
        outlet: ScenePublisher,
        views: SightingPublisher,
        model: ModelSubscriber,
    ) -> None:
        self.pipeline, self._outlet = pipeline, outlet
        self.unlocated_because: str | None = None
        self._node, self._views, self._model = node, views, model
        self._counts = Counter(frames=0, examined=0, broken=0)
        self._delays: list[float] = []
        self._reported = time.monotonic()
        self._trouble: str | None = None
        self._passing_trouble: str | None = None
        self._bits = BitDepth()
        self._latest: _Arrival | None = None
        self._taken = self._published = 0
        self._examined_frame_came = -math.inf
        self.sighting: Sighting | None = None
        """The latest, unless the camera was blind."""

    def figures(self) -> dict[str, object]:
        """The rate and the delay are since the last asking."""
        delays, self._delays = self._delays, []
        since, self._reported = self._reported, time.monotonic()
        rate, delay = len(delays) / (self._reported - since), max(delays, default=0)
        return {
            **self._counts,
            "scenes a second": f"{rate:.1f}",
            "longest delay, s": f"{delay:.3f}",
        }

    def problem(self) -> str | None:
        """With the latest frame, or else with any since the last asking."""
        passing, self._passing_trouble = self._passing_trouble, None
        return self._trouble or passing

    def add(self, image: Any, detections: tuple[Detection, ...], viewpoint: Viewpoint) -> None:
        self._counts["frames"] += 1
        came, clock = time.monotonic(), (self._node.running_time(), not self._node.simulated)
        try:
            pixels = decode_message(image, self._bits)
            frame = Frame(read_stamp(image.header.stamp), pixels, detections, viewpoint, *clock)
            self._publish_latest()
            self._latest = _Arrival(self.pipeline.step(frame), frame, image.header.frame_id, came)
        except BrokenFrameError as error:
            self._skip(str(error))
            return
        number = self._latest.number
        self._views.announce(self.pipeline.camera, self.pipeline.run, number)
        if self.pipeline.examination == number:
            self._examined_frame_came = came
        if not self.pipeline.is_due():
            self._publish_latest()

    def take_job(self) -> Work | None:
        """The work on the newest frame, if there is any."""
        if (arrival := self._latest) is None or arrival.number == self._taken:
            return None
        if not self.pipeline.is_due() and time.monotonic() < arrival.time + LAST_AFTER:
            self._publish_latest()
            return None
        request, self._taken = self.pipeline.request(), arrival.number
        return request, lambda result: self._finish(request, arrival, result)

    def _finish(self, request: InferenceRequest, arrival: _Arrival, result: Outcome) -> None:
        try:
            scene, sighting = self.pipeline.complete(request, result())
        except Exception as error:  # Whatever a GPU's driver raises costs one frame, and no more.
            self._skip(str(error) if isinstance(error, BrokenFrameError) else repr(error)[:200])
            self.pipeline.reset()
            self._published = max(self._published, arrival.number)
            return
        self._counts["examined"] += 1
        if self.pipeline.examination == arrival.number:
            self._examined_frame_came = arrival.time
        self.sighting = None if scene.blind else sighting
        self._views.send(sighting)
        if self._is_unpublished(arrival):
            self._publish(scene, arrival)

    def _publish_latest(self) -> None:
        if self._is_unpublished(self._latest) and (scene := self.pipeline.scene()):
            self._publish(scene, self._latest)

    def _is_unpublished(self, arrival: _Arrival | None) -> TypeGuard[_Arrival]:
        return arrival is not None and arrival.number > self._published

    def _publish(self, scene: Scene, arrival: _Arrival) -> None:
        self._published = arrival.number
        self._trouble = scene.blind and f"blind: {scene.blind}"
        self._passing_trouble = self._trouble or self._passing_trouble
        if not scene.blind and (waiting := self._model.why_not_ready()):
            scene = replace(scene, blind=waiting)
        age = time.monotonic() - self._examined_frame_came
        self._outlet.publish(scene, arrival.frame.image, arrival.frame_id, age)
        self._delays.append(time.monotonic() - arrival.time)
        locations = [found.location for found in scene.objects]
        located = not locations or any(location.position for location in locations)
        self.unlocated_because = None if located else locations[0].why_not

    def _skip(self, cause: str) -> None:
        self._counts["broken"] += 1
        self._trouble = self._passing_trouble = f"skipped a broken frame: {cause}"
        self._node.complaints.once(self._trouble)
