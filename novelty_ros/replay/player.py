"""Perception and the monitor wired to each other, as the nodes are wired through topics."""

from collections.abc import Sequence

from novelty_ros.learning.model import Model
from novelty_ros.perception.backbone import Backbone
from novelty_ros.perception.perceiver import Perceiver
from novelty_ros.replay.recording import Shot
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import Rule
from novelty_ros.scene import Detection, Frame, Regions, Scene, Verdict
from novelty_ros.settings import MonitorSettings


class Player:
    """Examines every frame before it judges it, so the machine's load changes nothing."""

    def __init__(
        self,
        camera: str,
        regions: Regions,
        backbone: Backbone,
        model: Model | None,
        rules: Sequence[Rule],
    ) -> None:
        self._backbone = backbone
        self._perceiver = Perceiver(camera, regions, backbone.space.radius)
        self._perceiver.model = model
        self._monitor = Monitor(rules, MonitorSettings().timeout)

    def play(self, shot: Shot, detections: Sequence[Detection] = ()) -> tuple[Scene, list[Verdict]]:
        """Raises BrokenFrameError for a frame that has to be skipped."""
        self._perceiver.step(Frame(shot.stamp, shot.decode(), tuple(detections)))
        job = self._perceiver.job()
        self._perceiver.absorb(job, job.run(self._backbone))
        scene = self._perceiver.scene()
        return scene, self._monitor.check(scene, shot.arrival)
