"""The latched std_msgs/Bool topics: one for all rules, and one for each rule."""

import re
import time
from threading import Lock

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Bool

from novelty_ros.config.tuning.outputs import OutputsTuning
from novelty_ros.outputs.names import RULE_TOPIC
from novelty_ros.outputs.status import Status
from novelty_ros.ros import topics


class FlagPublisher:
    """Publishes a status's flags, and false on any other rule's topic that has a subscriber.

    That subscriber may still hold a true from a rule that was removed, even while no monitor ran.
    """

    def __init__(self, node: Node, tuning: OutputsTuning = OutputsTuning()) -> None:
        self._node, self._tuning = node, tuning
        self._publishers: dict[str, Publisher] = {}
        self._lock = Lock()  # The heartbeat's watchdog publishes from a thread of its own.
        prefix = re.escape(f"{node.get_namespace().rstrip('/')}/{topics.flag('').name}")
        self._pattern = re.compile(f"{prefix}({RULE_TOPIC.format('[^/]+')})")

    def publish(self, status: Status) -> None:
        """Publish every flag."""
        with self._lock:
            flags = dict.fromkeys(self._subscribed(), False) | status.flags
            for name in self._publishers.keys() - flags.keys():
                self._node.destroy_publisher(self._publishers.pop(name))
            for name, is_ok in flags.items():
                if name not in self._publishers:
                    self._publishers[name] = self._node.create_publisher(*topics.flag(name))
                self._publishers[name].publish(Bool(data=is_ok))

    def flush(self) -> None:
        """Wait a moment for the subscribers to receive the last flags, as the process may end."""
        deadline = time.monotonic() + self._tuning.heartbeat_s
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=max(deadline - time.monotonic(), 0)))

    def _subscribed(self) -> list[str]:
        """Return the flags that somebody listens to. Our own publishers may have been remapped."""
        names = [name for name, p in self._publishers.items() if p.get_subscription_count()]
        for topic, types in self._node.get_topic_names_and_types():
            match = self._pattern.fullmatch(topic)
            if match and types == ["std_msgs/msg/Bool"] and self._node.count_subscribers(topic):
                names.append(match[1])
        return names
