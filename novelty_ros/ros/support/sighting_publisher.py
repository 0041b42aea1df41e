"""What perception shows the learner, from all its cameras."""

import time

from rclpy.publisher import Publisher

import novelty_ros.msg as msg
from novelty_ros.config.tuning.learning import RecentViewsTuning
from novelty_ros.ros.support import learner_messages
from novelty_ros.types.embeddings import Sighting
from novelty_ros.types.time import SECOND


class SightingPublisher:
    def __init__(self, publisher: Publisher) -> None:
        self._publisher, self._listeners = publisher, 0
        self._latest: dict[str, tuple[msg.Sighting, float]] = {}

    def announce(self, camera: str, run: str, number: int) -> None:
        """A frame has come, which a lesson about what is in view has to wait for."""
        self._publisher.publish(msg.Sighting(camera=camera, run=run, number=number))

    def send(self, sighting: Sighting) -> None:
        message = learner_messages.sighting_message(sighting)
        self._latest[sighting.camera] = message, time.monotonic()
        self._publisher.publish(message)

    def greet_newcomers(self) -> None:
        """A learner that has only now been found gets the last views. A camera may send no more."""
        before, self._listeners = self._listeners, self._publisher.get_subscription_count()
        for message, when in self._latest.values() if self._listeners > before else ():
            if time.monotonic() < when + RecentViewsTuning().in_view_ns / SECOND:
                self._publisher.publish(message)
