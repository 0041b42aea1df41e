"""The threaded runner, which the perception node uses."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from novelty_ros.config.tuning.pipeline import RunnerTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.learning.model import Model
from novelty_ros.models.request import InferenceResult
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.live_camera import CameraListener, LiveCamera, PendingInference
from novelty_ros.pipeline.self_training import CandidateSelector
from novelty_ros.pipeline.workers import Worker
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import Sighting
from novelty_ros.types.time import SECOND

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine


class _WaitingPicture(NamedTuple):
    start: Callable[[], PendingInference]
    deadline: float
    """The time until which it waits for the learner's model."""


class ThreadedRunner:
    """Shares one inference engine, on a worker's thread, among live cameras and single pictures.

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
        self._pictures_go_first = True
        self._selector = CandidateSelector(engine.backbone.space.radius, tuning.candidates)

    def add_camera(self, pipeline: CameraPipeline, listener: CameraListener) -> None:
        """Start to serve a camera."""
        idle_s = self._tuning.idle_inference_s
        self._cameras[pipeline.camera] = LiveCamera(pipeline, listener, self._clock, idle_s)

    def set_model(self, model: Model | None) -> None:
        """Give every camera a new model."""
        for camera in self._cameras.values():
            camera.pipeline.model = model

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

    def dispatch(self) -> None:
        """Start the next batch if the worker is free. Call this regularly, since time matters."""
        if self._worker.busy or not (batch := self._next_batch()):
            return

        def deliver(results: Future[list[InferenceResult]]) -> None:
            for index, inference in enumerate(batch):
                inference.complete(partial(lambda index: results.result()[index], index))
            self.dispatch()

        self._worker.start(partial(self._engine.run, [one.request for one in batch]), deliver)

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
            self.dispatch()

        self._worker.start(partial(self._engine.committee, *candidate.views.values()), deliver)

    def close(self) -> None:
        """Release the engine, so that its weights are freed without a garbage collection."""
        del self._engine

    def _next_batch(self) -> list[PendingInference]:
        """Alternate between all cameras and one picture, whose failure then costs them nothing."""
        turns = [self._take_picture, self._take_frames]
        for take in turns if self._pictures_go_first else reversed(turns):
            if batch := take():
                self._pictures_go_first = take == self._take_frames
                return batch
        return []

    def _take_frames(self) -> list[PendingInference]:
        return [pending for camera in self._cameras.values() if (pending := camera.take_request())]

    def _take_picture(self) -> list[PendingInference]:
        # Without the model, every object of the picture would be `untrained`.
        if self._pictures and (
            self._is_model_ready() or self._clock() >= self._pictures[0].deadline
        ):
            return [self._pictures.popleft().start()]
        return []
