"""Publish one camera's scenes, and the detections, markers, images and points made from them."""

import time
from typing import Any

from std_msgs.msg import Header

from novelty_ros.config.tuning.ros import ScenePublisherTuning
from novelty_ros.io.messages import Fields, header_fields, vision
from novelty_ros.io.messages.images import compressed_fields
from novelty_ros.io.messages.markers import markers_fields
from novelty_ros.io.messages.scenes import scene_fields
from novelty_ros.io.messages.segmentation import instances_fields, points_fields
from novelty_ros.pipeline.damage_watch import Demand
from novelty_ros.pipeline.live_camera import LiveScene
from novelty_ros.pipeline.snapshots import Snapshots
from novelty_ros.ros import topics
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.messages import build, image_message, send
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.scene import Scene
from novelty_ros.types.verdict import Verdict
from novelty_ros.viz.overlay import draw_overlay


class ScenePublisher:
    """The publishers for one camera, which last until the node is cleaned up."""

    def __init__(
        self,
        node: NoveltyNode[Any],
        hub: str,
        camera: str,
        compressed_rate: float,
        tuning: ScenePublisherTuning = ScenePublisherTuning(),
    ) -> None:
        """Create the topics in the namespace `hub`, under `novelty/CAMERA` if `camera` is given."""

        def publisher(topic: topics.Topic) -> Any:
            return node.publisher(topic.of(camera).under(hub))

        self._tuning = tuning
        self._scenes = [publisher(topics.SCENE)]
        if camera:  # The monitor receives the scenes of all cameras on one shared topic.
            self._scenes.append(node.publisher(topics.SCENE.under(hub)))
        # The monitor subscribes to this, for all cameras at once, while a rule needs the damage.
        self._flaws = node.publisher(topics.FLAWS.under(hub))
        self._detections = publisher(topics.DETECTIONS)
        self._detections_3d = publisher(topics.DETECTIONS_3D)
        self._markers = publisher(topics.MARKERS)
        self._instances = publisher(topics.INSTANCES)
        self._points = publisher(topics.POINTS)
        self._overlay = publisher(topics.OVERLAY)
        self._compressed = publisher(topics.COMPRESSED_OVERLAY)
        self._compressed_period, self._compressed_due = 1 / compressed_rate, 0.0
        self._verdicts: list[Verdict] = []
        self._verdicts_expire = 0.0

    def damage_demand(self, snapshots: Snapshots) -> Demand:
        """Return who needs this camera's objects to be inspected for damage."""
        if self._flaws.get_subscription_count():
            return Demand.RULE
        overlays = (
            self._overlay.get_subscription_count() + self._compressed.get_subscription_count()
        )
        return Demand.VIEWER if overlays or snapshots.has_viewer else Demand.NOBODY

    def show_verdicts(self, verdicts: list[Verdict]) -> None:
        """Draw these verdicts on the following overlays, until they expire."""
        self._verdicts = verdicts
        self._verdicts_expire = time.monotonic() + self._tuning.verdict_lifetime_s

    def publish(self, output: LiveScene) -> None:
        """Publish a scene. Markers, images and points are made only if they have a subscriber."""
        scene, image = output.scene, output.image
        header = header_fields(scene.stamp, output.frame_id)
        message = build(topics.SCENE.type, scene_fields(scene, header, output.age))
        for publisher in self._scenes:
            publisher.publish(message)
        if self._flaws.get_subscription_count():
            send(self._flaws, vision.flaws_fields(scene, header))
        send(self._detections, vision.detections_fields(scene, header))
        send(self._detections_3d, vision.detections_3d_fields(scene))
        if self._markers.get_subscription_count():
            send(self._markers, markers_fields(scene))
        if self._instances.get_subscription_count():
            send(self._instances, instances_fields(scene, image, header))
        if self._points.get_subscription_count():
            send(self._points, points_fields(scene, image, output.viewpoint))
        self._publish_overlay(scene, image, header)

    def _publish_overlay(self, scene: Scene, image: Pixels, header: Fields) -> None:
        now, raw = time.monotonic(), self._overlay.get_subscription_count()
        compressed = now >= self._compressed_due and self._compressed.get_subscription_count()
        if not (raw or compressed):
            return
        overlay = draw_overlay(image, scene, self._verdicts if now < self._verdicts_expire else [])
        if raw:
            self._overlay.publish(image_message(overlay, build(Header, header)))
        if compressed:
            self._compressed_due = now + self._compressed_period
            send(self._compressed, compressed_fields(overlay, header))
