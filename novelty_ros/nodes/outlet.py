"""One camera's output: a scene, in each of the forms that it is published in."""

import time
from typing import Any

from std_msgs.msg import Header

from novelty_ros.drawing.overlay import draw_overlay
from novelty_ros.nodes import messages, topics, vision
from novelty_ros.nodes.lifecycle import NoveltyNode
from novelty_ros.scene import Pixels, Scene, Verdict

VERDICTS_SHOWN_FOR = 2.0
"""Seconds, so that a stopped monitor leaves nothing behind on the overlay."""


class Outlet:
    """Lasts until the node is cleaned up. `prefix` follows `novelty/` in each topic's name."""

    def __init__(self, node: NoveltyNode[Any], prefix: str) -> None:
        self._scenes, self._detections, self._detections_3d, self._overlay = (
            node.publisher(topic._replace(name=topic.name.replace("/", f"/{prefix}")))
            for topic in (topics.SCENE, topics.DETECTIONS, topics.DETECTIONS_3D, topics.OVERLAY)
        )
        self._all_scenes = node.publisher(topics.SCENE) if prefix else None
        self._verdicts: list[Verdict] = []
        self._verdicts_expire = 0.0

    def show(self, verdicts: list[Verdict]) -> None:
        self._verdicts, self._verdicts_expire = verdicts, time.monotonic() + VERDICTS_SHOWN_FOR

    def publish(self, scene: Scene, image: Pixels, header: Header, age: float) -> None:
        message = messages.scene_message(scene, header, age)
        for publisher in filter(None, [self._scenes, self._all_scenes]):
            publisher.publish(message)
        self._detections.publish(vision.detections_message(scene, header))
        self._detections_3d.publish(vision.detections_3d_message(scene, header))
        if self._overlay.get_subscription_count():
            verdicts = self._verdicts if time.monotonic() < self._verdicts_expire else []
            overlay = draw_overlay(image, scene, verdicts)
            self._overlay.publish(messages.image_message(overlay, header))
