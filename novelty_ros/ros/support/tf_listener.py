"""Subscribe to /tf and /tf_static, which all cameras share."""

from collections.abc import Callable
from typing import Any

from tf2_msgs.msg import TFMessage

from novelty_ros.geometry.tf_buffer import TfBuffer
from novelty_ros.ros import topics
from novelty_ros.ros.support.lifecycle import NoveltyNode


class TfListener:
    """Fills a `TfBuffer` until the node is deactivated."""

    def __init__(self, node: NoveltyNode[Any]) -> None:
        self.buffer = TfBuffer()
        self.on_arrival: list[Callable[[], None]] = []
        self._node = node
        self._started = False

    def start(self) -> None:
        """Subscribe. Call this only when positions are wanted: robots send hundreds a second."""
        if not self._started:
            self._started = True
            self._node.subscribe(topics.TF, lambda message: self._add(message, static=False))
            self._node.subscribe(topics.TF_STATIC, lambda message: self._add(message, static=True))

    def _add(self, message: TFMessage, *, static: bool) -> None:
        self.buffer.add(message, static=static)
        for callback in self.on_arrival:
            callback()
