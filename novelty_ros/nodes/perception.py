"""The perception node: frames in; scenes, detections, the overlay and views out."""

import secrets
import time
from collections import Counter
from concurrent.futures import Future
from functools import partial
from typing import Any

from std_msgs.msg import Header

import novelty_ros.msg as msg
from novelty_ros.drawing.overlay import draw_overlay
from novelty_ros.errors import BrokenFrameError, printable
from novelty_ros.nodes import messages, topics
from novelty_ros.nodes.camera import CameraInput
from novelty_ros.nodes.lifecycle import ERROR, OK, WARN, Health, NoveltyNode
from novelty_ros.nodes.vision import detections_message
from novelty_ros.nodes.worker import Worker
from novelty_ros.perception.backbone import Backbone
from novelty_ros.perception.decoding import decode_message
from novelty_ros.perception.perceiver import Job, Perceiver
from novelty_ros.scene import Detection, Frame, Sighting, Verdict, View
from novelty_ros.settings import PerceptionSettings

VERDICTS_SHOWN_FOR = 2.0
"""Seconds, so that a stopped monitor leaves nothing behind on the overlay."""


class PerceptionNode(NoveltyNode[PerceptionSettings]):
    """A frame's scene goes out once the frame is examined, or sooner if the next one arrives.

    So a slow or triggered camera gets each frame's own answer, and a fast one never waits for more
    than a frame.
    """

    NAME = "novelty_perception"
    SETTINGS = PerceptionSettings

    def configure(self, settings: PerceptionSettings) -> None:
        self._backbone = Backbone(settings.backbone, settings.device)
        self.while_configured.callback(delattr, self, "_backbone")
        self._regions = settings.regions
        self._camera = settings.camera or self.resolve_topic_name("image")
        self._scenes = self.publisher(topics.SCENE)
        self._detections = self.publisher(topics.DETECTIONS)
        self._overlay = self.publisher(topics.OVERLAY)
        self._views = self.publisher(topics.VIEWS)
        backbone = self._backbone
        self.get_logger().info(f"{backbone.space} on {backbone.device}, in {backbone.precision}")

    def activate(self) -> None:
        # Six digits are easy to type, and ids from another run are unlikely to be among them.
        # Should they be, the learner tells the runs apart.
        first_id, self._run = 100_000 + secrets.randbelow(800_000), secrets.token_hex(8)
        radius = self._backbone.space.radius
        self._perceiver = Perceiver(self._camera, self._regions, radius, first_id)
        self._unpublished: tuple[Frame, Header] | None = None
        self._verdicts: list[Verdict] = []
        self._verdicts_expire = 0.0
        self._counts = Counter(frames=0, examined=0, broken=0)
        self._broken_because: str | None = None
        self._model_refused: str | None = None
        self._worker = Worker(self)
        self._input = CameraInput(self, self._regions, self._on_frame)
        self.subscribe(topics.MODEL, self._on_model)
        self.subscribe(topics.VERDICTS, self._on_verdicts)

    def health(self) -> Health:
        figures: dict[str, object] = dict(self._counts)
        broken, self._broken_because = self._broken_because, None
        if self._model_refused:
            return ERROR, self._model_refused, figures
        if problem := broken or self._input.problem():
            return WARN, problem, figures
        return OK, "running" if self._perceiver.model else "running, with nothing taught", figures

    def _on_frame(self, image: Any, detections: tuple[Detection, ...]) -> None:
        self._counts["frames"] += 1
        try:
            frame = Frame(
                messages.read_stamp(image.header.stamp), decode_message(image), detections
            )
            self._publish()
            self._perceiver.step(frame)
        except BrokenFrameError as error:
            self._skip(error)
            return
        self._unpublished = frame, image.header
        self._number = self._counts["frames"]
        self._views.publish(msg.Sighting(camera=self._camera, run=self._run, number=self._number))
        self._examine_newest()

    def _examine_newest(self) -> None:
        if self._unpublished and not self._worker.busy:
            job = self._perceiver.job()
            then = partial(self._on_examined, job, self._number)
            self._worker.start(partial(job.run, self._backbone), then)

    def _on_examined(self, job: Job, number: int, result: Future[list[View]]) -> None:
        is_newest = self._unpublished is not None and self._unpublished[0] is job.frame
        try:
            views = self._perceiver.absorb(job, result.result())
        except BrokenFrameError as error:
            self._skip(error)
            self._perceiver.abandon(job)
            if is_newest:
                self._unpublished = None
        else:
            self._counts["examined"] += 1
            space = self._backbone.space
            sighting = Sighting(job.frame.stamp, self._camera, self._run, space, views, number)
            self._views.publish(messages.sighting_message(sighting))
            if is_newest:
                self._publish()
        self._examine_newest()

    def _publish(self) -> None:
        if self._unpublished is None:
            return
        (frame, header), self._unpublished = self._unpublished, None
        scene = self._perceiver.scene()
        self._scenes.publish(messages.scene_message(scene, header))
        self._detections.publish(detections_message(scene, header))
        if self._overlay.get_subscription_count():
            verdicts = self._verdicts if time.monotonic() < self._verdicts_expire else []
            overlay = draw_overlay(frame.image, scene, verdicts)
            self._overlay.publish(messages.image_message(overlay, header))

    def _skip(self, error: BrokenFrameError) -> None:
        self._counts["broken"] += 1
        self._broken_because = printable(f"skipped a broken frame: {error}")
        self.get_logger().warning(self._broken_because, throttle_duration_sec=60)

    def _on_model(self, message: msg.Model) -> None:
        model, refused = messages.read_model(message), None
        if model and model.space != self._backbone.space:
            refused = printable(
                f"the store was made with another backbone, {model.space}, not "
                f"{self._backbone.space}; set the parameter backbone to it, or use another store"
            )
            if refused != self._model_refused:
                self.get_logger().error(refused)
        self._perceiver.model, self._model_refused = None if refused else model, refused

    def _on_verdicts(self, message: msg.Verdicts) -> None:
        if ours := [v for v in messages.read_verdicts(message) if v.camera == self._camera]:
            self._verdicts, self._verdicts_expire = ours, time.monotonic() + VERDICTS_SHOWN_FOR
