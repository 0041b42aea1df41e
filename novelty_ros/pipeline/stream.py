"""The three parts wired to each other, as the nodes are wired through topics."""

from collections.abc import Sequence

from novelty_ros.config.settings import LearnerSettings, MonitorSettings
from novelty_ros.errors import BrokenFrameError
from novelty_ros.io.frame import Frame, RecordedFrame
from novelty_ros.learning.clustering import UnknownClusters
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.replay.scene_json import FrameResult
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import Rule
from novelty_ros.rules.violations import ViolationTracker
from novelty_ros.types.embeddings import Announcement, Sighting


class Player:
    """A frame that is due is examined before it is judged, so load changes nothing."""

    def __init__(
        self,
        pipeline: CameraPipeline,
        engine: InferenceEngine,
        rules: Sequence[Rule],
        learning: LearnerSettings | None = None,
        monitoring: MonitorSettings | None = None,
    ) -> None:
        self.pipeline, self.engine = pipeline, engine
        monitoring = monitoring or MonitorSettings()
        self.monitor = Monitor(rules, monitoring.timeout, monitoring.cameras)
        self._violations = ViolationTracker()
        self.unknowns = UnknownClusters((learning or LearnerSettings()).max_unknowns)
        self.sighting: Sighting | None = None
        """Of the latest frame that was examined."""

    def play(self, recorded: RecordedFrame, *, force: bool = False) -> FrameResult:
        """`examine` does that even if it is not due. Raises BrokenFrameError to skip the frame."""
        arrival = recorded.arrival if recorded.from_camera else None
        frame = Frame(
            recorded.stamp, recorded.decode(), recorded.detections, recorded.viewpoint, arrival
        )
        self.pipeline.step(frame)
        news = self._examine(recorded.arrival) if force or self.pipeline.is_due() else []
        scene = self.pipeline.scene()
        assert scene is not None
        silence = self.monitor.tick(recorded.arrival)
        verdicts = self.monitor.check(scene, recorded.arrival)
        events = self._violations.events(silence + verdicts)
        return FrameResult(
            scene, verdicts, events, news, frame.image, recorded.frame_id, recorded.arrival
        )

    def _examine(self, arrival: int) -> list[Announcement]:
        request = self.pipeline.request()
        try:
            _, self.sighting = self.pipeline.complete(request, *self.engine.run([request]))
        except BrokenFrameError:
            self.pipeline.reset()
            raise
        self.unknowns.review(self.pipeline.model)
        return self.unknowns.add(self.sighting, arrival)
