"""Publish the views of all of perception's cameras for the learner."""

import time

from rclpy.publisher import Publisher

import novelty_ros.msg as msg
from novelty_ros.config.tuning.learning import RecentViewsTuning
from novelty_ros.ros.support import learner_messages
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import Sighting


class SightingPublisher:
    """Publishes `novelty/views` and `novelty/committees`."""

    def __init__(
        self,
        views: Publisher,
        committees: Publisher,
        tuning: RecentViewsTuning = RecentViewsTuning(),
    ) -> None:
        self._in_view_ns = tuning.in_view_ns
        self._views, self._committees, self._subscribers = views, committees, 0
        self._latest: dict[str, tuple[msg.Sighting, int]] = {}

    def announce_frame(self, camera: str, run: str, number: int) -> None:
        """Say that a frame has arrived, so that a lesson about what is in view waits for it."""
        self._views.publish(msg.Sighting(camera=camera, run=run, number=number))

    def send(self, sighting: Sighting) -> None:
        """Publish the views of an examined frame."""
        message = learner_messages.sighting_message(sighting)
        self._latest[sighting.camera] = message, time.monotonic_ns()
        self._views.publish(message)

    def send_committee(self, candidate: Sighting, committee: Floats) -> None:
        """Publish one view for self-training, with the embeddings of its augmented copies."""
        message = learner_messages.sighting_message(candidate)
        message.views[0].committee = learner_messages.floats(committee)
        self._committees.publish(message)

    def resend_to_new_subscribers(self) -> None:
        """Repeat the latest views for a learner that has just been discovered.

        A triggered camera may send no further frame, and its objects could then not be taught.
        """
        before, self._subscribers = self._subscribers, self._views.get_subscription_count()
        for message, sent in self._latest.values() if self._subscribers > before else ():
            if time.monotonic_ns() < sent + self._in_view_ns:
                self._views.publish(message)
