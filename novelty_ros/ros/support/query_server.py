"""Answer the learner's queries in the perception node."""

import secrets
from collections.abc import Mapping
from concurrent.futures import Future
from functools import partial
from typing import Any

from rclpy.publisher import Publisher

import novelty_ros.msg as msg
from novelty_ros.config.tuning.ros import QueryTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.pipeline.queries import Answer
from novelty_ros.pipeline.threaded import ThreadedRunner
from novelty_ros.ros.support import learner_messages, query_messages
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.topics import Topic
from novelty_ros.types.embeddings import EmbeddingSpace


class QueryServer:
    """Answers the queries that are addressed to this node, until it is deactivated."""

    def __init__(
        self,
        node: NoveltyNode[Any],
        queries: Topic,
        answers: Publisher,
        runner: ThreadedRunner,
        cameras: Mapping[str, str],
        offered: EmbeddingSpace | None,
        tuning: QueryTuning = QueryTuning(),
    ) -> None:
        """`cameras` has each camera's name by its run.

        If this node can outline stored pictures, `offered` is the space of its backbone.
        """
        self._answers, self._runner, self._cameras = answers, runner, dict(cameras)
        node.subscribe(queries, self._on_query)
        if offered:
            offer = msg.Answer(
                offer=secrets.token_hex(8), space=learner_messages.space_message(offered)
            )
            self._cameras[offer.offer] = next(iter(cameras.values()))
            node.every(tuning.offer_period_s, lambda: answers.publish(offer))

    def _on_query(self, message: msg.Query) -> None:
        if (camera := self._cameras.get(message.to)) is not None:
            query = query_messages.read_query(message)
            self._runner.add_query(query, camera, partial(self._reply, message.id))

    def _reply(self, query_id: int, answer: Future[Answer]) -> None:
        try:
            message = query_messages.answer_message(answer.result())
        except NoveltyError as refusal:
            message = msg.Answer(refusal=str(refusal))
        except Exception as error:  # A failed query must not crash the node.
            message = msg.Answer(refusal=f"perception failed: {error!r}"[:200])
        message.id = query_id
        self._answers.publish(message)
