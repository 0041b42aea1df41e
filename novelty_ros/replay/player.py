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
from novelty_ros.scene import Detection, Sighting
from novelty_ros.settings import LearnerSettings, MonitorSettings


class Player:
    """Examines every frame before it judges it, so the machine's load changes nothing."""

    def __init__(self, perceiver: Perceiver, examiner: Examiner, rules: Sequence[Rule]) -> None:
        self._perceiver, self._examiner = perceiver, examiner
        self._monitor = Monitor(rules, MonitorSettings().timeout)
        self._episodes = Episodes()
        self.unknowns = Unknowns(LearnerSettings().max_unknowns)

    def play(self, shot: Shot, detections: Sequence[Detection] = ()) -> Played:
        """Raises BrokenFrameError for a frame that has to be skipped."""
        self._perceiver.step(Frame(shot.stamp, shot.decode(), tuple(detections), shot.viewpoint))
        job = self._perceiver.job()
        try:
            scene, views = self._perceiver.absorb(job, self._examiner.examine(job))
        except BrokenFrameError:
            self._perceiver.abandon()
            raise
        space, unknown = self._examiner.backbone.space, nameless(scene, job.frame.image)
        sighting = Sighting(scene.stamp, scene.camera, "", space, views, unknown=unknown)
        self.unknowns.review(self._perceiver.model)
        news = self.unknowns.add(sighting, shot.arrival)
        verdicts = self._monitor.check(scene, shot.arrival)
        return Played(scene, verdicts, self._episodes.events(verdicts), news)
