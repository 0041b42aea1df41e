"""Publish the output of one camera's pipeline, and collect its figures for /diagnostics."""

import time
from dataclasses import replace
from typing import Any

from novelty_ros.errors import BrokenFrameError
from novelty_ros.pipeline.health import CameraHealth
from novelty_ros.pipeline.live_camera import LiveScene
from novelty_ros.pipeline.snapshots import Snapshots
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
        snapshots: Snapshots,
    ) -> None:
        self.why_no_positions: str | None = None
        """Why none of the latest scene's objects has a position, if that is so."""
        self._node, self._scenes, self._sightings, self._model = node, scenes, sightings, model
        self._snapshots, self.health = snapshots, CameraHealth(time.monotonic)

    def on_frame(self, camera: str, run: str, number: int) -> None:
        """Tell the learner that a frame has arrived."""
        self.health.count_frame()
        self._sightings.announce_frame(camera, run, number)

    def on_scene(self, output: LiveScene) -> None:
        """Publish a scene. It is marked as blind while the learner's model has not arrived."""
        scene = output.scene
        if not scene.blind and (waiting := self._model.why_not_ready()):
            scene = replace(scene, blind=waiting)
        published = output._replace(scene=scene)
        self._snapshots.add(published)
        self._scenes.publish(published)
        self.health.count_scene(output)
        locations = [found.location for found in scene.objects]
        is_located = not locations or any(location.position for location in locations)
        self.why_no_positions = None if is_located else locations[0].why_not

    def on_sighting(self, sighting: Sighting) -> None:
        """Send a frame's views to the learner."""
        self.health.count_examination()
        self._sightings.send(sighting)

    def on_broken_frame(self, error: BrokenFrameError, *, announced: bool) -> None:
        """Count a skipped frame, and log its cause once."""
        self._node.warnings.log_once(self.health.count_broken_frame(error, announced=announced))
