"""The classify service: one picture, examined in turn with the cameras' frames."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rclpy.task import Future

import novelty_ros.msg as msg
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.detection.zones import Zone
from novelty_ros.errors import NoveltyError
from novelty_ros.io.decoding import decode_message
from novelty_ros.io.frame import Frame
from novelty_ros.io.messages import header_fields
from novelty_ros.io.messages.scenes import scene_fields
from novelty_ros.models.request import InferenceRequest, InferenceResult
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.ros.support.feed import Outcome, Work
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.messages import build
from novelty_ros.ros.support.model_subscriber import ModelSubscriber
from novelty_ros.ros.support.sighting_publisher import SightingPublisher
from novelty_ros.srv import Classify
from novelty_ros.types.embeddings import NO_CAMERA
from novelty_ros.types.scene import Regions, Scene
from novelty_ros.types.time import read_stamp

MOST_WAITING = 16
PATIENCE = 5.0
"""Seconds for which a call waits for the learner's model."""


@dataclass(eq=False)
class _Call:
    job: InferenceRequest
    done: Future
    """Its result is an Outcome."""
    came: float = field(default_factory=time.monotonic)
    taken: bool = False


class ClassifyService:
    """Lasts until the node is deactivated."""

    def __init__(
        self,
        node: NoveltyNode[Any],
        settings: PerceptionSettings,
        zones: Mapping[str, Sequence[Zone]],
        ids: Iterator[int],
        views: SightingPublisher,
        model: ModelSubscriber,
    ) -> None:
        """`zones` are by camera."""
        if settings.regions is Regions.DETECTIONS:  # No detector sees this picture.
            settings, zones = PerceptionSettings(regions=Regions.FRAME), dict.fromkeys(zones, ())
        self._node, self._settings, self._zones = node, settings, zones
        self._ids, self._views, self._model = ids, views, model
        self._calls: list[_Call] = []
        node.while_active.callback(self._give_up)

    async def classify(
        self, request: Classify.Request, response: Classify.Response, wake: Callable[[], None]
    ) -> None:
        """`wake` is called once there is a job to take."""
        if bool(request.image.data) == bool(request.compressed.data):
            raise NoveltyError("give the picture as either `image` or `compressed`")
        if len(self._calls) >= MOST_WAITING:
            raise NoveltyError(
                f"{MOST_WAITING} pictures are waiting; call again after their replies"
            )
        picture = request.image if request.image.data else request.compressed
        zones, space = self._zones_of(request.camera), self._model.space
        pipeline = CameraPipeline(NO_CAMERA, self._settings, space, self._ids, zones)
        pipeline.step(Frame(read_stamp(picture.header.stamp), decode_message(picture)))
        self._calls.append(call := _Call(pipeline.request(), Future(executor=self._node.executor)))
        wake()
        examination = (await call.done)()
        if refusal := self._model.refusal or self._model.why_not_ready():
            raise NoveltyError(refusal)
        pipeline.model = self._model.model
        scene, sighting = pipeline.complete(call.job, examination)
        self._views.send(replace(sighting, unknown=frozenset()))  # Or the store would keep them.
        header = header_fields(scene.stamp, picture.header.frame_id)
        response.scene = build(msg.Scene, scene_fields(scene, header))
        response.message = _in_words(scene)

    def take_job(self) -> Work | None:
        """None while the model is on its way, or all would be `untrained`."""
        call = next((call for call in self._calls if not call.taken), None)
        if call is None or (
            self._model.why_not_ready() and time.monotonic() < call.came + PATIENCE
        ):
            return None

        def finish(outcome: Outcome) -> None:
            self._calls.remove(call)
            call.done.set_result(outcome)

        call.taken = True
        return call.job, finish

    def _zones_of(self, camera: str) -> Sequence[Zone]:
        if camera in self._zones:
            return self._zones[camera]
        first, *others = self._zones.values()
        if camera or any(zones != first for zones in others):
            raise NoveltyError(f"give one of these as the camera: {', '.join(self._zones)}")
        return first

    def _give_up(self) -> None:
        def deactivated() -> InferenceResult:
            raise NoveltyError("perception was deactivated during the call; activate it again")

        while self._calls:
            self._calls.pop().done.set_result(deactivated)


def _in_words(scene: Scene) -> str:
    if scene.blind:
        return f"blind: {scene.blind}"
    return ", ".join(f"#{found.id} {found.recognition}" for found in scene.objects) or "no object"
