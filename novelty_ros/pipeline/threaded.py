"""The threaded runner, which the perception node uses."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from novelty_ros.config.tuning.pipeline import RunnerTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.learning.model import Model
from novelty_ros.models.request import InferenceResult
from novelty_ros.models.steps import Steps, advance
from novelty_ros.pipeline import queries
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.damage_watch import Demand
from novelty_ros.pipeline.inspecting import DamageInspector
from novelty_ros.pipeline.live_camera import CameraListener, LiveCamera, PendingInference
from novelty_ros.pipeline.queries import Answer, PlaceQuery, Query, Work
from novelty_ros.pipeline.self_training import CandidateSelector
from novelty_ros.pipeline.workers import Result, Worker, run_now
from novelty_ros.store.underived import Source
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.embeddings import Sighting
from novelty_ros.types.scene import Scene
from novelty_ros.types.time import SECOND

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine


class _WaitingPicture(NamedTuple):
    start: Callable[[], PendingInference]
    deadline: float
    """The time until which it waits for the learner's model."""


class ThreadedRunner:
    """Shares one inference engine, on a worker's thread, among cameras, pictures and queries.

    Frames never queue up: when the worker is free, it takes the newest frame of each camera.
    All methods, and all callbacks, run in the owner's thread.
    """

    def __init__(
        self,
        engine: "InferenceEngine",
        worker: Worker,
        clock: Callable[[], float],
        is_model_ready: Callable[[], bool] = lambda: True,
        tuning: RunnerTuning = RunnerTuning(),
    ) -> None:
        """`clock` gives steady seconds. Single pictures wait a while for `is_model_ready`."""
        self._engine, self._worker, self._clock, self._tuning = engine, worker, clock, tuning
        self._is_model_ready = is_model_ready
        self._cameras: dict[str, LiveCamera] = {}
        self._pictures: deque[_WaitingPicture] = deque()
        self._queries: deque[tuple[Work, Callable[[Future[Answer]], None]]] = deque()
        self._inspector = DamageInspector(engine)
        self._picture_inspections: deque[tuple[Steps[Scene], Callable[[Future[Any]], None]]] = (
            deque()
        )
        self._turns = deque(
            [self._start_picture, self._start_query, self._start_frames, self._start_inspection]
        )
        self._inspection_turn = 0
        self._selector = CandidateSelector(engine.backbone.space.radius, tuning.candidates)

    def add_camera(self, pipeline: CameraPipeline, listener: CameraListener) -> None:
        """Start to serve a camera."""
        self._cameras[pipeline.camera] = LiveCamera(pipeline, listener, self._clock, self._tuning)

    def set_model(self, model: Model | None) -> None:
        """Give every camera a new model."""
        for camera in self._cameras.values():
            camera.pipeline.model = model

    def set_damage_demand(self, camera: str, demand: Callable[[], Demand]) -> None:
        """Inspect a camera's objects for damage whenever `demand` says that somebody needs it."""
        self._cameras[camera].damage.demand = demand

    def add_frame(self, camera: str, frame: RecordedFrame) -> None:
        """Take in a camera's next frame."""
        self._cameras[camera].add_frame(frame)
        self.dispatch()

    def add_picture(self, start: Callable[[], PendingInference]) -> None:
        """Queue a single picture. Raises NoveltyError if the queue is full.

        `start` is called when its turn comes, so that its search has the latest model.
        """
        if len(self._pictures) >= (limit := self._tuning.max_waiting_pictures):
            raise NoveltyError(f"{limit} pictures are waiting; call again after their replies")
        self._pictures.append(_WaitingPicture(start, self._clock() + self._tuning.model_wait_s))
        self.dispatch()

    def inspect_picture(
        self,
        scene: Scene,
        image: Pixels,
        model: Model | None,
        then: Callable[[Future[Scene]], None],
    ) -> None:
        """Inspect a single picture's objects for damage, before the next picture is started."""
        self._picture_inspections.append((self._inspector.inspect_scene(scene, image, model), then))
        self.dispatch()

    def add_query(self, query: Query, camera: str, then: Callable[[Future[Answer]], None]) -> None:
        """Answer the learner's query about a camera's frame, or about a stored picture.

        The frame is chosen now. `then` gets the answer or the refusal, at once if that is possible.
        """
        prepared = run_now(partial(self._prepare, query, camera), Future())
        if prepared.exception() or isinstance(work := prepared.result(), Answer):
            then(cast("Future[Answer]", prepared))
        else:
            self._queries.append((work, then))
            self.dispatch()

    def dispatch(self) -> None:
        """Start the next work if the worker is free. Call this regularly, since time matters.

        All cameras together, one picture, one query and one inspection take turns. So none can
        starve another, and the failure of one costs the others nothing. An inspection that only a
        viewer needs gets the time that is left, one pass of the network at a time.
        """
        for _ in range(len(self._turns)):
            if self._worker.busy:
                return
            self._turns.rotate(-1)
            self._turns[-1]()
        if not self._worker.busy:
            self._inspect_for(Demand.VIEWER, 1)

    def sample_candidate(self, model: Model, then: Callable[[Sighting, Floats], None]) -> None:
        """If the worker is idle, pick a view for self-training, and embed its committee.

        `then` gets a sighting with that one view, and the committee's embeddings.
        """
        if self._worker.busy:
            return
        sightings = [camera.sighting for camera in self._cameras.values() if camera.sighting]
        if not (candidate := self._selector.sample(sightings, model, int(self._clock() * SECOND))):
            return

        def deliver(committee: Future[Floats]) -> None:
            if not committee.exception():  # The next frame reports a failing network.
                then(candidate, committee.result())

        self._start(partial(self._engine.committee, *candidate.views.values()), deliver)

    def close(self) -> None:
        """Release the engine and the frames, which frees them without a garbage collection."""
        del self._engine, self._inspector
        self._picture_inspections.clear()
        self._queries.clear()
        self._cameras.clear()

    def _prepare(self, query: Query, camera: str) -> Answer | Work:
        if len(self._queries) >= (limit := self._tuning.max_waiting_queries):
            raise NoveltyError(f"{limit} lessons are waiting; call again after their replies")
        if isinstance(query, Source):
            return partial(queries.derive, query, self._engine)
        stamp = query.stamp if isinstance(query, PlaceQuery) else None
        return queries.prepare(query, self._cameras[camera].frames.find(stamp), self._engine)

    def _start_frames(self) -> None:
        cameras = self._cameras.values()
        if batch := [pending for camera in cameras if (pending := camera.take_request())]:
            self._start_batch(batch)

    def _start_picture(self) -> None:
        if self._picture_inspections:
            self._continue_picture_inspection()
        # Without the model, every object of the picture would be `untrained`.
        elif self._pictures and (
            self._is_model_ready() or self._clock() >= self._pictures[0].deadline
        ):
            self._start_batch([self._pictures.popleft().start()])

    def _continue_picture_inspection(self) -> None:
        steps, then = self._picture_inspections[0]

        def deliver(outcome: Future[Scene | None]) -> None:
            if outcome.exception() or outcome.result():
                self._picture_inspections.popleft()
                then(outcome)

        self._start(partial(advance, steps, self._tuning.inspection_steps), deliver)

    def _start_inspection(self) -> None:
        self._inspect_for(Demand.RULE, self._tuning.inspection_steps)

    def _inspect_for(self, demand: Demand, steps: int) -> None:
        """Run some steps for the next camera that has this demand and an object to inspect."""
        for _ in range(len(self._cameras)):
            self._inspection_turn = (self._inspection_turn + 1) % len(self._cameras)
            damage = list(self._cameras.values())[self._inspection_turn].damage
            if damage.demand() is demand and (work := damage.take_steps(self._inspector, steps)):
                self._start(work, damage.complete)
                return

    def _start_query(self) -> None:
        if self._queries:
            self._start(*self._queries.popleft())

    def _start_batch(self, batch: list[PendingInference]) -> None:
        def deliver(results: Future[list[InferenceResult]]) -> None:
            for index, inference in enumerate(batch):
                inference.complete(partial(lambda index: results.result()[index], index))

        self._start(partial(self._engine.run, [one.request for one in batch]), deliver)

    def _start(self, work: Callable[[], Result], then: Callable[[Future[Result]], None]) -> None:
        """Run `work` on the worker, pass its outcome to `then`, and start the next work."""

        def deliver(outcome: Future[Result]) -> None:
            then(outcome)
            self.dispatch()

        self._worker.start(work, deliver)
