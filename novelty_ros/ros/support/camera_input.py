"""One camera's input: its images, each with the detections, depth and pose that belong to it."""

import time
from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from vision_msgs.msg import Detection2DArray

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.geometry.camera_model import info_topic
from novelty_ros.geometry.viewpoint import Missing, Viewpoint
from novelty_ros.io.exact_time_sync import ExactTimeSync
from novelty_ros.io.messages.vision import read_detections
from novelty_ros.io.sensor_sync import SensorSync
from novelty_ros.ros.support.adaptive_subscription import AdaptiveSubscription
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.tf_listener import TfListener
from novelty_ros.ros.support.transport import shipped
from novelty_ros.types.box import Detection
from novelty_ros.types.scene import Regions

SILENT_AFTER = 3.0
TOPICS_LISTED = 12
BEST_EFFORT = (
    "Its QoS is best effort, which can lose every large frame: make it reliable or compressed, "
    "or start it and this node with FASTRTPS_DEFAULT_PROFILES_FILE set to"
)
PICTURES = [Image, CompressedImage]

OnFrame = Callable[[Any, tuple[Detection, ...], Viewpoint], None]


class CameraInput:
    """Calls `on_frame` for each image while the node is active. Topics start with `prefix`."""

    def __init__(
        self,
        node: NoveltyNode[Any],
        prefix: str,
        settings: PerceptionSettings,
        transforms: TfListener,
        on_frame: OnFrame,
    ) -> None:
        self._on_frame, self._transforms = on_frame, transforms
        self._last_image = self._last_frame = -SILENT_AFTER
        self._on_ground = bool(settings.on_ground)
        self._viewpoint: Viewpoint | None = None
        self.locates = self._on_ground or _is_remapped(node, f"{prefix}depth")
        """Whether the user has asked for metres."""

        image, info = node.resolve_topic_name(f"{prefix}image"), f"{prefix}camera_info"
        self._assembly: SensorSync[tuple[Any, Detection2DArray | None]] = SensorSync(
            image, transforms.known, settings.fixed_frame
        )
        info = info if _is_remapped(node, info) else info_topic(image)
        AdaptiveSubscription(node, info, [CameraInfo], 1, self._assembly.add_info)
        self._depth = AdaptiveSubscription(node, f"{prefix}depth", PICTURES, 10, self._on_depth)
        self._has_depth = False

        paired = settings.regions is Regions.DETECTIONS
        self._pairing = ExactTimeSync(self._on_pair, has_detector=paired)
        # A queue of one drops all but the newest frame. A detector needs the frame it chose.
        self._inlets = [
            AdaptiveSubscription(
                node, f"{prefix}image", PICTURES, 10 if paired else 1, self._on_image
            )
        ]
        if paired:
            boxes = AdaptiveSubscription(
                node, f"{prefix}detections", [Detection2DArray], 1, self._pairing.add_boxes
            )
            self._inlets.append(boxes)
        transforms.on_arrival.append(self._release)
        node.every(0.1, node.guarded(image, self._on_tick))  # It lets waiting images go.
        self._on_tick()

    def problem(self) -> str | None:
        """Why no frames are coming, if none are."""
        for inlet in self._inlets:
            if inlet.problem:
                others = ", ".join(inlet.others()[:TOPICS_LISTED])
                return (
                    f"{inlet.problem}; {f'there is {others}' if others else 'nor is there another'}"
                )
        if time.monotonic() - self._last_image > SILENT_AFTER:
            hint = (
                ""
                if self._inlets[0].reliable
                else f". {BEST_EFFORT} {shipped('shared_memory.xml')}"
            )
            return f"the camera has a publisher, but no image is arriving{hint}"
        if time.monotonic() - self._last_frame > SILENT_AFTER:
            return "no detections match an image; they must carry their image's header stamp"
        return None

    def why_no_positions(self) -> list[str]:
        """If metres were asked for, whether or not anything is in view."""
        if not self.locates or (viewpoint := self._viewpoint) is None:
            return []
        depth = Missing(self._depth.problem) if self._depth.problem else viewpoint.depth
        parts = [viewpoint.lens, viewpoint.pose, None if self._on_ground else depth]
        return [part.why for part in parts if isinstance(part, Missing)]

    def _on_tick(self) -> None:
        if not (self._has_depth or self._depth.problem):
            self.locates = self._has_depth = self._assembly.expects_depth = True
        if self.locates:
            self._transforms.listen()
        self._release()

    def _on_depth(self, depth: Any) -> None:
        self._assembly.add_depth(depth)
        self._release()

    def _on_image(self, image: Any) -> None:
        self._last_image = time.monotonic()
        self._pairing.add_image(image)

    def _on_pair(self, image: Any, boxes: Detection2DArray | None) -> None:
        self._last_frame = time.monotonic()
        self._assembly.add_image((image, boxes), image.header, time.monotonic_ns())
        self._release()

    def _release(self) -> None:
        for (image, boxes), viewpoint in self._assembly.ready(time.monotonic_ns()):
            self._viewpoint = viewpoint
            self._on_frame(image, read_detections(boxes) if boxes else (), viewpoint)


def _is_remapped(node: NoveltyNode[Any], topic: str) -> bool:
    return bool(node.resolve_topic_name(topic) != node.resolve_topic_name(topic, only_expand=True))
