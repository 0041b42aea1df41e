"""Play a bag to a rig's nodes as `ros2 bag play --clock` would, without needing rosbag2."""

import time
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock

from demo.rig import Rig
from novelty_ros.io.bags.reader import Bag
from novelty_ros.ros.support.messages import stamp_message
from novelty_ros.types.time import SECOND

CLOCK_PERIOD_S = 0.025
CLOCK_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class Deck:
    """A bag player that also publishes /clock."""

    def __init__(self, rig: Rig, path: Path, names: dict[str, str]) -> None:
        """Load the bag. `names` maps each topic to play to the name it is published under."""
        self._rig, bag = rig, Bag(path)
        self._clock = rig.node.create_publisher(Clock, "/clock", CLOCK_QOS)
        self._publishers = {
            channel.topic: rig.node.create_publisher(
                _message_class(channel.type), names[channel.topic], 10
            )
            for channel in bag.counts
            if channel.topic in names
        }
        self._records = list(bag.records(names))
        self.start = self._now = self._records[0].arrival
        for publisher in self._publishers.values():
            rig.until(publisher.get_subscription_count, "the nodes to subscribe")

    def play(self, start: float = 0, end: float = 1e9, rate: float = 1) -> None:
        """Publish the messages from `start` to `end`, in seconds since the first message.

        If `start` is before the previous `end`, the clock jumps back as when a bag loops.
        """
        first, last = (self.start + round(seconds * SECOND) for seconds in (start, end))
        began = time.monotonic()
        for record in (record for record in self._records if first <= record.arrival < last):
            while (now := first + int((time.monotonic() - began) * rate * SECOND)) < record.arrival:
                self._publish_clock([now])
            self._now = record.arrival
            self._clock.publish(Clock(clock=stamp_message(self._now)))
            self._publishers[record.channel.topic].publish(bytes(record.data))

    def pause(self, seconds: float) -> None:
        """Keep publishing the same time on /clock for so many seconds."""
        self._publish_clock([self._now] * round(seconds / CLOCK_PERIOD_S))

    def _publish_clock(self, times: Iterable[int]) -> None:
        for now in times:
            self._clock.publish(Clock(clock=stamp_message(now)))
            self._rig.spin(CLOCK_PERIOD_S)


def _message_class(name: str) -> Any:
    package, _, kind = name.rpartition("/")
    return getattr(import_module(package.replace("/", ".")), kind)
