"""The perception node: frames in; scenes, detections, the overlay and views out."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count

import novelty_ros.msg as msg
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.detection.zones import load_zones
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.io.messages.scenes import read_verdicts
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.loading import load_engine, with_weights_of
from novelty_ros.pipeline.threaded import ThreadedRunner
from novelty_ros.ros import topics
from novelty_ros.ros.support.camera_input import CameraInput
from novelty_ros.ros.support.camera_output import CameraOutput
from novelty_ros.ros.support.classify_service import ClassifyService
from novelty_ros.ros.support.frame_service import serve_frames
from novelty_ros.ros.support.lifecycle import ERROR, OK, WARN, Health, NoveltyNode
from novelty_ros.ros.support.model_subscriber import ModelSubscriber
from novelty_ros.ros.support.query_server import QueryServer
from novelty_ros.ros.support.scene_publisher import ScenePublisher
from novelty_ros.ros.support.sighting_publisher import SightingPublisher
from novelty_ros.ros.support.tf_listener import TfListener
from novelty_ros.srv import Classify
from novelty_ros.types.embeddings import EmbeddingSpace


class PerceptionNode(NoveltyNode[PerceptionSettings]):
    """Connects a `ThreadedRunner` to topics. Its cameras share one copy of the networks."""

    NAME = "novelty_perception"
    SETTINGS = PerceptionSettings

    def __init__(self) -> None:
        super().__init__()
        self.serve(topics.CLASSIFY, self._classify)

    def configure(self, settings: PerceptionSettings) -> None:
        """Read the zones, load the networks, and create the publishers."""
        self._configured = settings
        cameras = list(settings.cameras or [self.resolve_topic_name("image")])
        self._prefixes = {camera: f"{camera}/" if len(cameras) > 1 else "" for camera in cameras}
        self._zones = load_zones(settings.zones, cameras)
        # The loading thread ends, and its OpenMP pool with it. Beside an idle pool, the worker's
        # own pool sleeps between operations and is a third slower.
        with ThreadPoolExecutor(1) as loader:
            self._engine = loader.submit(load_engine, settings).result()
        self.while_configured.callback(delattr, self, "_engine")
        self._scene_publishers = {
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
        self._answers = self.publisher(topics.ANSWERS.under(settings.hub))
        backbone = self._engine.backbone
        self.get_logger().info(f"{backbone.space} on {backbone.device}, in {backbone.precision}")

    def activate(self) -> None:
        """Build a pipeline for each camera, and subscribe to its topics."""
        # Six digits are easy to type, and are unlikely to repeat the ids of an earlier run.
        # If they do, the learner tells the runs apart.
        ids = count(100_000 + secrets.randbelow(800_000))
        settings, backbone = self._configured, self._engine.backbone
        self._runner = runner = ThreadedRunner(
            self._engine, self.worker(), time.monotonic, lambda: not self._model.why_not_ready()
        )
        self.while_active.callback(runner.close)
        self._model = ModelSubscriber(
            self, topics.MODEL.under(settings.hub), self._engine, runner.set_model
        )
        self._sightings = SightingPublisher(self._views, self._committees)
        self._classify_service = ClassifyService(
            self, runner, settings, self._zones, ids, self._sightings, self._model
        )
        tf_listener = TfListener(self)
        self._cameras: dict[str, tuple[CameraInput, CameraOutput]] = {}
        runs = {}
        for camera, prefix in self._prefixes.items():
            pipeline = CameraPipeline(camera, settings, backbone.space, ids, self._zones[camera])
            snapshots = serve_frames(self, camera, settings.hub)
            output = CameraOutput(
                self, self._scene_publishers[camera], self._sightings, self._model, snapshots
            )
            runner.add_camera(pipeline, output)
            runner.set_damage_demand(
                camera, partial(self._scene_publishers[camera].damage_demand, snapshots)
            )
            runs[pipeline.run] = camera
            on_frame = partial(runner.add_frame, camera)
            self._cameras[camera] = (
                CameraInput(self, prefix, settings, tf_listener, on_frame),
                output,
            )
        offered = backbone.space if self._engine.lessons else None
        QueryServer(self, topics.QUERIES.under(settings.hub), self._answers, runner, runs, offered)
        self.every(0.1, self._on_tick)
        self._tried_space: EmbeddingSpace | None = None
        self.every(0.1, self._follow_stores_weights)
        self.subscribe(topics.VERDICTS.under(settings.hub), self._on_verdicts)

    def health(self) -> Health:
        """Report each camera's figures and problems, and the state of the model."""
        figures: dict[str, object] = {"subscribers to views": self._views.get_subscription_count()}
        problems = []
        for camera, (source, output) in self._cameras.items():
            prefix = self._prefixes[camera].replace("/", ": ")
            figures |= {
                prefix + name: value for name, value in output.health.take_figures().items()
            }
            own = [output.health.take_problem(), *source.problems(output.why_no_positions)]
            problems += [prefix + problem for problem in own if problem]
        problems += filter(None, [self._model.problem()])
        self.warnings.log_lasting(problems)
        if self._model.refusal:
            return ERROR, "; ".join([self._model.refusal, *problems]), figures
        return WARN if problems else OK, "; ".join(problems) or "running", figures

    def _on_tick(self) -> None:
        self._sightings.resend_to_new_subscribers()
        self._runner.dispatch()
        if self._model.wants_committees and self._model.model:
            self._runner.sample_candidate(self._model.model, self._sightings.send_committee)

    def _follow_stores_weights(self) -> None:
        """Start again with the store's weights, if they are another revision of the backbone."""
        if not (space := self._model.refused_space) or space == self._tried_space:
            return
        self._tried_space = space
        try:
            with ThreadPoolExecutor(1) as loader:
                loading = loader.submit(with_weights_of, space, self._engine, self._configured)
            engine = loading.result()
        except NoveltyError as error:
            self._model.refusal = printable(str(error))
            self.get_logger().error(self._model.refusal)
            return
        if engine.backbone.space == space:
            self.get_logger().info(printable(f"going on with the store's backbone, {space}"))
            self.on_deactivate(None)
            self._engine = engine
            self.on_activate(None)

    async def _classify(self, request: Classify.Request, response: Classify.Response) -> None:
        await self._classify_service.classify(request, response)

    def _on_verdicts(self, message: msg.Verdicts) -> None:
        verdicts = read_verdicts(message)
        for camera, publisher in self._scene_publishers.items():
            if own := [verdict for verdict in verdicts if verdict.camera == camera]:
                publisher.show_verdicts(own)
