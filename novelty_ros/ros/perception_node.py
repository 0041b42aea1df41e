"""The perception node: frames in; scenes, detections, the overlay and views out."""

import secrets
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

import novelty_ros.msg as msg
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.detection.zones import load_zones
from novelty_ros.io.messages.scenes import read_verdicts
from novelty_ros.learning.model import Model
from novelty_ros.models.request import InferenceResult
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.ros import topics
from novelty_ros.ros.support.camera_input import CameraInput
from novelty_ros.ros.support.classify_service import ClassifyService
from novelty_ros.ros.support.feed import Feed, Work
from novelty_ros.ros.support.lifecycle import ERROR, OK, WARN, Health, NoveltyNode
from novelty_ros.ros.support.model_subscriber import ModelSubscriber
from novelty_ros.ros.support.polling import Polling
from novelty_ros.ros.support.scene_publisher import ScenePublisher
from novelty_ros.ros.support.sighting_publisher import SightingPublisher
from novelty_ros.ros.support.tf_listener import TfListener
from novelty_ros.ros.support.worker import Worker
from novelty_ros.srv import Classify

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine


class PerceptionNode(NoveltyNode[PerceptionSettings]):
    """Each camera has its own topics and tracks. They share one copy of the networks."""

    NAME = "novelty_perception"
    SETTINGS = PerceptionSettings

    def __init__(self) -> None:
        super().__init__()
        self.serve(topics.CLASSIFY, self._classify)

    def configure(self, settings: PerceptionSettings) -> None:
        self._configured = settings
        cameras = list(settings.cameras or [self.resolve_topic_name("image")])
        self._prefixes = {camera: f"{camera}/" if len(cameras) > 1 else "" for camera in cameras}
        self._zones = load_zones(settings.zones, cameras)
        # On a thread that ends, and its OpenMP team with it: beside an idle team, the worker's
        # own sleeps between operations and is a third slower.
        with ThreadPoolExecutor(1) as loader:
            self._engine = loader.submit(_load, settings).result()
        self.while_configured.callback(delattr, self, "_examiner")
        self._outlets = {
            camera: ScenePublisher(
                self,
                settings.hub,
                camera if prefix or settings.hub else "",
                settings.compressed_overlay_rate,
            )
            for camera, prefix in self._prefixes.items()
        }
        self._views = self.publisher(topics.VIEWS.under(settings.hub))
        self._committees = self.publisher(topics.COMMITTEES.under(settings.hub))
        backbone = self._engine.backbone
        self.get_logger().info(f"{backbone.space} on {backbone.device}, in {backbone.precision}")

    def activate(self) -> None:
        # Six digits are easy to type, and ids from another run are unlikely to be among them.
        # Should they be, the learner tells the runs apart.
        ids = count(100_000 + secrets.randbelow(800_000))
        settings, space = self._configured, self._engine.backbone.space
        self._worker = Worker(self)
        self._polling = Polling(self._engine.backbone, self._worker, self._committees)
        self.while_active.callback(delattr, self, "_polling")  # It holds the backbone.
        self._inputs: dict[Feed, CameraInput] = {}
        self._model = ModelSubscriber(
            self, topics.MODEL.under(settings.hub), self._engine.backbone, self._use
        )
        views = self._view_output = SightingPublisher(self._views)
        self._classifying = ClassifyService(self, settings, self._zones, ids, views, self._model)
        transforms = TfListener(self)
        for camera, prefix in self._prefixes.items():
            pipeline = CameraPipeline(camera, settings, space, ids, self._zones[camera])
            feed = Feed(self, pipeline, self._outlets[camera], views, self._model)
            on_frame = partial(self._on_frame, feed)
            self._inputs[feed] = CameraInput(self, prefix, settings, transforms, on_frame)
        self._turns: list[Sequence[Feed | ClassifyService]] = [[*self._inputs], [self._classifying]]
        self.every(0.1, self._on_tick)
        self.subscribe(topics.VERDICTS.under(settings.hub), self._on_verdicts)

    def health(self) -> Health:
        figures: dict[str, object] = {"subscribers to views": self._views.get_subscription_count()}
        problems = []
        for feed, camera in self._inputs.items():
            prefix = self._prefixes[feed.pipeline.camera].replace("/", ": ")
            figures |= {prefix + name: figure for name, figure in feed.figures().items()}
            of_objects = feed.unlocated_because if camera.locates else None
            whys = camera.why_no_positions() or filter(None, [of_objects])
            unlocated = [f"no positions: {why}" for why in whys]
            ours = [feed.problem(), *([silence] if (silence := camera.problem()) else unlocated)]
            problems += [prefix + problem for problem in ours if problem]
        problems += filter(None, [self._model.problem()])
        self.complaints.lasting(problems)
        if self._model.refusal:
            return ERROR, "; ".join([self._model.refusal, *problems]), figures
        return WARN if problems else OK, "; ".join(problems) or "running", figures

    def _use(self, model: Model | None) -> None:
        for feed in self._inputs:
            feed.pipeline.model = model

    def _on_tick(self) -> None:
        self._view_output.greet_newcomers()
        self._examine_next()
        if model := self._model.self_training:
            sightings = [feed.sighting for feed in self._inputs if feed.sighting]
            self._polling.offer(sightings, model, self._examine_next)

    def _on_frame(self, feed: Feed, *frame: Any) -> None:
        feed.add(*frame)
        self._examine_next()

    def _examine_next(self) -> None:
        if self._worker.busy or not (work := self._next_batch()):
            return

        def hand_out(batch: Future[list[InferenceResult]]) -> None:
            for number, (_, finish) in enumerate(work):
                finish(partial(lambda index: batch.result()[index], number))
            self._examine_next()

        self._worker.start(partial(self._engine.run, [request for request, _ in work]), hand_out)

    def _next_batch(self) -> list[Work]:
        """In turns: every camera that is due, or one picture, whose failure costs them nothing."""
        latest, other = self._turns
        for sources, waiting in [(other, latest), (latest, other)]:
            if work := [request for source in sources if (request := source.take_job())]:
                self._turns = [sources, waiting]
                return work
        return []

    async def _classify(self, request: Classify.Request, response: Classify.Response) -> None:
        await self._classifying.classify(request, response, self._examine_next)

    def _on_verdicts(self, message: msg.Verdicts) -> None:
        verdicts = read_verdicts(message)
        for camera, outlet in self._outlets.items():
            if ours := [verdict for verdict in verdicts if verdict.camera == camera]:
                outlet.show(ours)


def _load(settings: PerceptionSettings) -> "InferenceEngine":
    """torch is imported only now, so that a mistake in the settings is told at once."""
    from novelty_ros.models.engine import InferenceEngine

    return InferenceEngine.load(settings)
