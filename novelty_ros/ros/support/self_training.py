"""The learner's side of self-training. It lasts while the node is active."""

import time
from collections import deque
from concurrent.futures import Future
from functools import partial
from typing import Any

import novelty_ros.msg as msg
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.learning import self_training
from novelty_ros.learning.learner import Learner
from novelty_ros.ros import topics
from novelty_ros.ros.support import learner_messages
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.worker import Worker
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import View

POOL = 300
EVERY = 2.0
"""Seconds."""


class SelfTraining:
    def __init__(self, node: NoveltyNode[Any], learner: Learner) -> None:
        self._node, self._learner, self._worker = node, learner, Worker(node)
        self._pool: deque[tuple[View, Floats]] = deque(maxlen=POOL)
        self._wipes, self._has_news = learner.wipes, False
        node.subscribe(topics.COMMITTEES, self._hear)
        node.every(EVERY, self._consider)

    def _hear(self, message: msg.Sighting) -> None:
        sighting, model = learner_messages.read_sighting(message), self._learner.model
        if model and model.space == sighting.space:
            committees = learner_messages.read_committees(message, model.background.shape[1])
            self._pool.extend(zip(sighting.views.values(), committees, strict=True))
            self._has_news = True

    def _consider(self) -> None:
        if self._wipes != self._learner.wipes:
            self._wipes = self._learner.wipes
            self._pool.clear()
        model, statistics = self._learner.model, self._learner.statistics
        if not (self._has_news and model and statistics) or self._worker.busy:
            return

        def finish(done: Future[list[tuple[str, View]]]) -> None:
            try:
                self._learner.catch_up()
                if self._learner.statistics is statistics:
                    self._learn(done.result())
            except NoveltyError as error:
                self._node.complaints.once(f"cannot self-train: {error}")

        self._has_news, polled = False, dict(self._pool)
        work = partial(self_training.choose, model, statistics, list(polled), polled.__getitem__)
        self._worker.start(work, finish)

    def _learn(self, chosen: list[tuple[str, View]]) -> None:
        # Or the same views would be learned again as soon as they were undone.
        taken = {view for _, view in chosen}
        self._pool = deque((pair for pair in self._pool if pair[0] not in taken), POOL)
        for lesson in self_training.learn(self._learner, chosen, time.time()):
            said = f"taught itself a view of {lesson.label!r} (lesson {lesson.id})"
            self._node.get_logger().info(printable(said))
