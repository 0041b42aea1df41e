"""Publish the output of one camera's pipeline, and collect its figures for /diagnostics."""

import time
from collections import Counter
from dataclasses import replace
from typing import Any

from novelty_ros.errors import BrokenFrameError
from novelty_ros.pipeline.live_camera import LiveScene
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.model_subscriber import ModelSubscriber
from novelty_ros.ros.support.scene_publisher import ScenePublisher
from novelty_ros.ros.support.sighting_publisher import SightingPublisher
from novelty_ros.types.embeddings import Sighting


class CameraOutput:
    """The perception node's `CameraListener` for one camera."""

    def __init__(
        self,
        node: NoveltyNode[Any],
        scenes: ScenePublisher,
        sightings: SightingPublisher,
        model: ModelSubscriber,
    ) -> None:
        self.why_no_positions: str | None = None
        """Why none of the latest scene's objects has a position, if that is so."""
        self._node, self._scenes, self._sightings, self._model = node, scenes, sightings, model
        self._counts = Counter(frames=0, examined=0, broken=0)
        self._delays: list[float] = []
        self._last_report = time.monotonic()
        self._problem: str | None = None
        self._unreported_problem: str | None = None

    def on_frame(self, camera: str, run: str, number: int) -> None:
        """Tell the learner that a frame has arrived."""
        self._counts["frames"] += 1
        self._sightings.announce_frame(camera, run, number)

    def on_scene(self, output: LiveScene) -> None:
        """Publish a scene. It is marked as blind while the learner's model has not arrived."""
        scene = output.scene
        self._set_problem(scene.blind and f"blind: {scene.blind}")
        if not scene.blind and (waiting := self._model.why_not_ready()):
            scene = replace(scene, blind=waiting)
        self._scenes.publish(scene, output.image, output.frame_id, output.age)
        self._delays.append(time.monotonic() - output.arrival)
        locations = [found.location for found in scene.objects]
        is_located = not locations or any(location.position for location in locations)
        self.why_no_positions = None if is_located else locations[0].why_not

    def on_sighting(self, sighting: Sighting) -> None:
        """Send a frame's views to the learner."""
        self._counts["examined"] += 1
        self._sightings.send(sighting)

    def on_broken_frame(self, error: BrokenFrameError, *, announced: bool) -> None:
        """Count a skipped frame, and log its cause once."""
        self._counts.update(frames=not announced, broken=1)
        self._set_problem(problem := f"skipped a broken frame: {error}")
        self._node.warnings.log_once(problem)

    def take_figures(self) -> dict[str, object]:
        """Return the counts so far, and the rate and delay since the previous call."""
        delays, self._delays = self._delays, []
        since, self._last_report = self._last_report, time.monotonic()
        rate, delay = len(delays) / (self._last_report - since), max(delays, default=0)
        return {
            **self._counts,
            "scenes a second": f"{rate:.1f}",
            "longest delay, s": f"{delay:.3f}",
        }

    def take_problem(self) -> str | None:
        """Return the problem with the latest frame, or else with any since the previous call."""
        earlier, self._unreported_problem = self._unreported_problem, None
        return self._problem or earlier

    def _set_problem(self, problem: str | None) -> None:
        self._problem, self._unreported_problem = problem, problem or self._unreported_problem
