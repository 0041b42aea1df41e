"""The classify service: one picture, which takes turns with the cameras' frames."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from rclpy.task import Future

import novelty_ros.msg as msg
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.detection.zones import Zone
from novelty_ros.errors import NoveltyError
from novelty_ros.io.decoding import decode_message
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.io.messages import header_fields
from novelty_ros.io.messages.scenes import scene_fields
from novelty_ros.pipeline.live_camera import PendingInference
from novelty_ros.pipeline.single_picture import PictureTask
from novelty_ros.pipeline.threaded import ThreadedRunner
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.messages import build
from novelty_ros.ros.support.model_subscriber import ModelSubscriber
from novelty_ros.ros.support.sighting_publisher import SightingPublisher
from novelty_ros.srv import Classify
from novelty_ros.types.scene import Regions, Scene
from novelty_ros.types.time import read_stamp


class ClassifyService:
    """Answers `novelty/classify` until the node is deactivated."""

    def __init__(
        self,
        node: NoveltyNode[Any],
        runner: ThreadedRunner,
        settings: PerceptionSettings,
        zones: Mapping[str, Sequence[Zone]],
        ids: Iterator[int],
        sightings: SightingPublisher,
        model: ModelSubscriber,
    ) -> None:
        """`zones` has the zones of each camera."""
        if settings.regions is Regions.DETECTIONS:  # The picture is then taken whole.
            zones = dict.fromkeys(zones, ())
        self._node, self._runner, self._settings, self._zones = node, runner, settings, zones
        self._ids, self._sightings, self._model = ids, sightings, model
        self._open_calls: set[Future] = set()
        node.while_active.callback(self._cancel_calls)

    async def classify(self, request: Classify.Request, response: Classify.Response) -> None:
        """Queue the picture, wait for the networks, and fill in the response."""
        if bool(request.image.data) == bool(request.compressed.data):
            raise NoveltyError("give the picture as either `image` or `compressed`")
        image = request.image if request.image.data else request.compressed
        picture = RecordedFrame(read_stamp(image.header.stamp), 0, partial(decode_message, image))
        zones = self._zones_of(request.camera)
        task = PictureTask(picture, self._settings, self._model.space, self._ids, zones)

        done = Future(executor=self._node.executor)

        def start() -> PendingInference:
            work = task.request(self._model.model)
            return PendingInference(work, lambda outcome: done.set_result((work, outcome)))

        self._runner.add_picture(start)
        work, outcome = await self._result_of(done)
        if refusal := self._model.refusal or self._model.why_not_ready():
            raise NoveltyError(refusal)

        scene, sighting = task.complete(work, outcome)
        self._sightings.send(sighting)
        inspected = Future(executor=self._node.executor)
        self._runner.inspect_picture(scene, work.frame.image, work.model, inspected.set_result)
        scene = (await self._result_of(inspected)).result()
        header = header_fields(scene.stamp, image.header.frame_id)
        response.scene = build(msg.Scene, scene_fields(scene, header))
        response.message = _summary(scene)

    async def _result_of(self, call: Future) -> Any:
        self._open_calls.add(call)
        result = await call
        self._open_calls.discard(call)
        if result is None:
            raise NoveltyError("perception was deactivated during the call; activate it again")
        return result

    def _zones_of(self, camera: str) -> Sequence[Zone]:
        if camera in self._zones:
            return self._zones[camera]
        first, *others = self._zones.values()
        if camera or any(zones != first for zones in others):
            raise NoveltyError(f"give one of these as the camera: {', '.join(self._zones)}")
        return first

    def _cancel_calls(self) -> None:
        for call in list(self._open_calls):
            if not call.done():
                call.set_result(None)


def _summary(scene: Scene) -> str:
    if scene.blind:
        return f"blind: {scene.blind}"
    names = (f"#{o.id} {o.recognition}{' (damaged)' * o.inspection.damaged}" for o in scene.objects)
    return ", ".join(names) or "no object"
