"""The three parts wired to each other, as the nodes are wired through topics."""

from collections.abc import Sequence

from novelty_ros.errors import BrokenFrameError
from novelty_ros.learning.unknowns import Unknowns
from novelty_ros.perception.examiner import Examiner
from novelty_ros.perception.frame import Frame
from novelty_ros.perception.nameless import nameless
from novelty_ros.perception.perceiver import Perceiver
from novelty_ros.replay.recording import Shot
from novelty_ros.replay.report import Played
from novelty_ros.rules.episodes import Episodes
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import Rule
from novelty_ros.scene import Sighting
from novelty_ros.settings import LearnerSettings, MonitorSettings


class Player:
    """Examines every frame before it judges it, so the machine's load changes nothing."""

    def __init__(
        self,
        perceiver: Perceiver,
        examiner: Examiner,
        rules: Sequence[Rule],
        learning: LearnerSettings | None = None,
        monitoring: MonitorSettings | None = None,
    ) -> None:
        self.perceiver, self._examiner = perceiver, examiner
        monitoring = monitoring or MonitorSettings()
        self._monitor = Monitor(rules, monitoring.timeout, monitoring.cameras)
        self._episodes = Episodes()
        self.unknowns = Unknowns((learning or LearnerSettings()).max_unknowns)
        self.sighting: Sighting | None = None
        """The latest."""

    def play(self, shot: Shot) -> Played:
        """Raises BrokenFrameError for a frame that has to be skipped."""
        frame = Frame(shot.stamp, shot.decode(), shot.detections, shot.viewpoint)
        self.perceiver.step(frame)
        job = self.perceiver.job()
        try:
            scene, views = self.perceiver.absorb(job, self._examiner.examine(job))
        except BrokenFrameError:
            self.perceiver.abandon()
            raise
        space, unknown = self._examiner.backbone.space, nameless(scene, frame.image)
        self.sighting = Sighting(scene.stamp, scene.camera, "", space, views, unknown=unknown)
        self.unknowns.review(self.perceiver.model)
        news = self.unknowns.add(self.sighting, shot.arrival)
        silence = self._monitor.tick(shot.arrival)
        verdicts = self._monitor.check(scene, shot.arrival)
        events = self._episodes.events(silence + verdicts)
        return Played(scene, verdicts, events, news, frame.image, shot.frame_id, shot.arrival)
