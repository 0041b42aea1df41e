"""One camera's frames on their way through the perception node."""

import math
import secrets
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeGuard

import novelty_ros.msg as msg
from novelty_ros.errors import BrokenFrameError, printable
from novelty_ros.nodes import exchange
from novelty_ros.nodes.outlet import Outlet
from novelty_ros.perception.decoding import decode_message
from novelty_ros.perception.frame import Frame
from novelty_ros.perception.geometry.viewpoint import Viewpoint
from novelty_ros.perception.job import Examination, Job
from novelty_ros.perception.nameless import nameless
from novelty_ros.perception.perceiver import Perceiver
from novelty_ros.scene import Detection, EmbeddingSpace, Scene, Sighting, read_stamp

LAST_AFTER = 0.3
"""Seconds. A frame that none has followed by then is examined, due or not: a lesson may need it."""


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
        perceiver: Perceiver,
        outlet: Outlet,
        space: EmbeddingSpace,
        send_views: Callable[[msg.Sighting], None],
        warn: Callable[[str], None],
    ) -> None:
        self.perceiver, self.outlet = perceiver, outlet
        self.counts = Counter(frames=0, examined=0, broken=0)
        self.broken_because: str | None = None
        self.unlocated_because: str | None = None
        self._space, self._send_views, self._warn = space, send_views, warn
        self._run = secrets.token_hex(8)
        self._latest: _Arrival | None = None
        self._taken = self._published = 0
        self._examined_frame_came = -math.inf

    def add(self, image: Any, detections: tuple[Detection, ...], viewpoint: Viewpoint) -> None:
        self.counts["frames"] += 1
        came = time.monotonic()
        try:
            stamp = read_stamp(image.header.stamp)
            frame = Frame(stamp, decode_message(image), detections, viewpoint)
            self._publish_latest()
            self._latest = _Arrival(self.perceiver.step(frame), frame, image.header.frame_id, came)
        except BrokenFrameError as error:
            self._skip(error)
            return
        camera, number = self.perceiver.camera, self._latest.number
        self._send_views(msg.Sighting(camera=camera, run=self._run, number=number))
        if self.perceiver.examination == number:
            self._examined_frame_came = came
        if not self.perceiver.is_due():
            self._publish_latest()

    def take_job(self) -> tuple[Job, Callable[[Future[Examination]], None]] | None:
        """The work on the newest frame, if there is any, and where its result goes."""
        if (arrival := self._latest) is None or arrival.number == self._taken:
            return None
        if not self.perceiver.is_due() and time.monotonic() < arrival.time + LAST_AFTER:
            self._publish_latest()
            return None
        job, self._taken = self.perceiver.job(), arrival.number
        return job, lambda result: self._finish(job, arrival, result)

    def _finish(self, job: Job, arrival: _Arrival, result: Future[Examination]) -> None:
        try:
            scene, views = self.perceiver.absorb(job, result.result())
        except BrokenFrameError as error:
            self._skip(error)
            self.perceiver.abandon()
            self._published = max(self._published, arrival.number)
            return
        self.counts["examined"] += 1
        if self.perceiver.examination == arrival.number:
            self._examined_frame_came = arrival.time
        unknown = nameless(scene, job.frame.image)
        sighting = Sighting(
            scene.stamp, scene.camera, self._run, self._space, views, arrival.number, unknown
        )
        self._send_views(exchange.sighting_message(sighting))
        if self._is_unpublished(arrival):
            self._publish(scene, arrival)

    def _publish_latest(self) -> None:
        if self._is_unpublished(self._latest) and (scene := self.perceiver.scene()):
            self._publish(scene, self._latest)

    def _is_unpublished(self, arrival: _Arrival | None) -> TypeGuard[_Arrival]:
        return arrival is not None and arrival.number > self._published

    def _publish(self, scene: Scene, arrival: _Arrival) -> None:
        self._published = arrival.number
        age = time.monotonic() - self._examined_frame_came
        self.outlet.publish(scene, arrival.frame.image, arrival.frame_id, age)
        locations = [found.location for found in scene.objects]
        located = not locations or any(location.position for location in locations)
        self.unlocated_because = None if located else locations[0].why_not

    def _skip(self, error: BrokenFrameError) -> None:
        self.counts["broken"] += 1
        self.broken_because = printable(f"skipped a broken frame: {error}")
        self._warn(self.broken_because)
