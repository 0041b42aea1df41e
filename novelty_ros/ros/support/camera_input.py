"""Subscribe to one camera's topics, and pass its synchronised frames on."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from vision_msgs.msg import Detection2DArray

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.config.tuning.ros import CameraInputTuning
from novelty_ros.geometry.viewpoint import Missing, Viewpoint
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.io.sensor_sync import SensorSync
from novelty_ros.io.topic_names import info_topic
from novelty_ros.ros.support.adaptive_subscription import AdaptiveSubscription
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.tf_listener import TfListener
from novelty_ros.ros.support.transport import cures_for_loss
from novelty_ros.ros.support.video_types import installed_video_types
from novelty_ros.types.scene import Regions

MAX_LISTED_TOPICS = 12
IMAGE_TYPES = [Image, CompressedImage]


class CameraInput:
    """Calls `on_frame` for each image while the node is active. Its topics start with `prefix`."""

    def __init__(
        self,
        node: NoveltyNode[Any],
        prefix: str,
        settings: PerceptionSettings,
        tf_listener: TfListener,
        on_frame: Callable[[RecordedFrame], None],
        tuning: CameraInputTuning = CameraInputTuning(),
    ) -> None:
        self._node, self._on_frame, self._tf_listener = node, on_frame, tf_listener
        self._silent_after_s = tuning.silent_after_s
        cures = cures_for_loss(tuning.min_socket_buffer)
        self._best_effort_hint = f"Its QoS is best effort, which loses large frames: {cures}"
        self._last_image = self._last_frame = -tuning.silent_after_s
        self._on_ground, self._has_depth = bool(settings.on_ground), False
        self._wants_metres = self._on_ground or _is_remapped(node, f"{prefix}depth")
        self._viewpoint: Viewpoint | None = None

        image, info = node.resolve_topic_name(f"{prefix}image"), f"{prefix}camera_info"
        info = info if _is_remapped(node, info) else info_topic(image)
        paired = settings.regions is Regions.DETECTIONS
        self._sync = SensorSync(
            image, tf_listener.buffer, settings.fixed_frame, has_detector=paired
        )
        AdaptiveSubscription(node, info, [CameraInfo], 1, self._sync.add_info)
        self._depth = AdaptiveSubscription(node, f"{prefix}depth", IMAGE_TYPES, 10, self._on_depth)
        compressed = [CompressedImage, *installed_video_types()]
        queues = {Image: tuning.image_queue_size}
        queues |= dict.fromkeys(compressed, tuning.packet_queue_size)
        self._required = [
            AdaptiveSubscription(node, f"{prefix}image", list(queues), queues, self._on_image)
        ]
        if paired:
            self._required.append(
                AdaptiveSubscription(
                    node, f"{prefix}detections", [Detection2DArray], 1, self._on_detections
                )
            )
        tf_listener.on_arrival.append(self._release_frames)
        node.every(0.1, node.guarded(image, self._on_tick))
        self._on_tick()

    def problems(self, why_objects_unlocated: str | None) -> list[str]:
        """Return why no frames arrive, or else what is lost and why positions are missing."""
        if silence := self._why_no_frames():
            return [silence]
        return self._losses() + self._why_no_positions(why_objects_unlocated)

    def _losses(self) -> list[str]:
        return [
            f"{share:.0%} of the frames on {images.name} are lost. {self._best_effort_hint}"
            for images in (self._required[0], self._depth)
            if (share := images.losses.serious_loss(time.monotonic()))
        ]

    def _why_no_positions(self, why_objects_unlocated: str | None) -> list[str]:
        if not self._wants_metres or (viewpoint := self._viewpoint) is None:
            return []
        depth = Missing(self._depth.problem) if self._depth.problem else viewpoint.depth
        parts = [viewpoint.camera_model, viewpoint.pose, None if self._on_ground else depth]
        reasons = [part.why for part in parts if isinstance(part, Missing)]
        return [f"no positions: {why}" for why in reasons or filter(None, [why_objects_unlocated])]

    def _why_no_frames(self) -> str | None:
        for subscription in self._required:
            if subscription.problem:
                return f"{subscription.problem}; {_alternatives(subscription)}"
        if time.monotonic() - self._last_image > self._silent_after_s:
            problem = "the camera has a publisher, but no image is arriving"
            if self._required[0].reliable:
                return problem
            return f"{problem}. {self._best_effort_hint}"
        if time.monotonic() - self._last_frame > self._silent_after_s:
            unpaired = "no detections match an image; they must carry their image's header stamp"
            return self._sync.video.problem or unpaired
        return None

    def _on_tick(self) -> None:
        if not (self._has_depth or self._depth.problem):
            self._wants_metres = self._has_depth = self._sync.expects_depth = True
        if self._wants_metres:
            self._tf_listener.start()
        self._release_frames()  # An image may have waited long enough by now.

    def _on_depth(self, depth: Any) -> None:
        self._sync.add_depth(depth)
        self._release_frames()

    def _on_image(self, image: Any) -> None:
        self._last_image = time.monotonic()
        self._sync.add_backlog(chain([image], self._required[0].backlog()), time.monotonic_ns())
        self._release_frames()

    def _on_detections(self, detections: Detection2DArray) -> None:
        self._sync.add_detections(detections, time.monotonic_ns())
        self._release_frames()

    def _release_frames(self) -> None:
        for frame in self._sync.ready(time.monotonic_ns()):
            self._last_frame, self._viewpoint = time.monotonic(), frame.viewpoint
            # A frozen camera is timed on the simulation's clock, if there is one.
            self._on_frame(replace(frame, arrival=self._node.running_time()))


def _alternatives(subscription: AdaptiveSubscription) -> str:
    if os.environ.get("ROS_DISCOVERY_SERVER"):
        return "the Discovery Server does not show this node which topics there are"
    others = ", ".join(subscription.similar_topics()[:MAX_LISTED_TOPICS])
    return f"there is {others}" if others else "nor is there another"


def _is_remapped(node: NoveltyNode[Any], topic: str) -> bool:
    return bool(node.resolve_topic_name(topic) != node.resolve_topic_name(topic, only_expand=True))
