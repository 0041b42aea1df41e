"""Perception's side of self-training: committees for a few views, when it is idle."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING

from rclpy.publisher import Publisher

from novelty_ros.io.decoding import decode_compressed
from novelty_ros.learning.model import Model
from novelty_ros.learning.self_training import ViewPool, is_promising
from novelty_ros.ros.support import learner_messages
from novelty_ros.ros.support.worker import Worker
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import Sighting

if TYPE_CHECKING:
    from novelty_ros.models.backbone import Backbone

EVERY = 1.0
"""Seconds."""
REMEMBERED = 300


class Polling:
    def __init__(self, backbone: "Backbone", worker: Worker, committees: Publisher) -> None:
        self._backbone, self._worker, self._committees = backbone, worker, committees
        self._polled, self._next = ViewPool(REMEMBERED, backbone.space.radius), 0.0

    def offer(self, sightings: Iterable[Sighting], model: Model, then: Callable[[], None]) -> None:
        if self._worker.busy or time.monotonic() < self._next:
            return
        self._next = time.monotonic() + EVERY
        for sighting in sightings:
            for object_id, view in sighting.views.items():
                if self._polled.is_new(view) and is_promising(model, view):
                    self._polled.add(view)
                    self._poll(replace(sighting, views={object_id: view}), then)
                    return

    def _poll(self, sighting: Sighting, then: Callable[[], None]) -> None:
        (view,), message = sighting.views.values(), learner_messages.sighting_message(sighting)

        def send(done: Future[Floats]) -> None:
            if not done.exception():  # A failing network is told by the next frame.
                message.views[0].committee = learner_messages.floats(done.result())
                self._committees.publish(message)
            then()

        self._worker.start(lambda: self._backbone.committee(decode_compressed(view.jpeg)), send)
