"""Send the learner's queries to perception, and match the answers with them."""

import secrets
import time
from concurrent.futures import Future
from functools import partial
from typing import Any

import novelty_ros.msg as msg
from novelty_ros.config.tuning.ros import QueryTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.pipeline.live_deriving import Ask
from novelty_ros.pipeline.queries import Answer, NoAnswerError, Query
from novelty_ros.ros import topics
from novelty_ros.ros.support import learner_messages, query_messages
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.types.embeddings import EmbeddingSpace


class QueryClient:
    """Publishes `novelty/queries`. Every perception node hears them, and only one answers each."""

    def __init__(self, node: NoveltyNode[Any], tuning: QueryTuning = QueryTuning()) -> None:
        self._queries, self._tuning = node.publisher(topics.QUERIES), tuning
        self._open: dict[int, tuple[Future[Answer], str, float]] = {}
        """The answer, the address and the deadline of each query, by its id."""
        self._offers: dict[str, tuple[EmbeddingSpace, float]] = {}
        """The space and the end of each offer, by its address."""

    def ask(self, to: str, query: Query) -> Future[Answer]:
        """Send a query to a camera's run or to an offer. The result may be a NoveltyError."""
        answer: Future[Answer] = Future()
        if not self._queries.get_subscription_count():
            answer.set_exception(NoAnswerError("no perception node is running; start one"))
            return answer
        message = query_messages.query_message(query)
        message.id, message.to = 1 + secrets.randbits(63), to
        self._open[message.id] = answer, to, time.monotonic() + self._tuning.max_wait_s
        self._queries.publish(message)
        return answer

    def outliner(self, space: EmbeddingSpace) -> Ask | None:
        """Return a way to have stored pictures outlined, if a node with that backbone offers it."""
        addresses = (to for to, (offered, _) in self._offers.items() if offered == space)
        return next((partial(self.ask, to) for to in addresses), None)

    def receive(self, message: msg.Answer) -> None:
        """Take in an answer or an offer."""
        if message.offer:
            space = learner_messages.read_space(message.space)
            self._offers[message.offer] = space, time.monotonic() + self._tuning.offer_lifetime_s
        elif message.id in self._open:
            answer, _, _ = self._open.pop(message.id)
            try:
                answer.set_result(query_messages.read_answer(message))
            except NoveltyError as refusal:
                answer.set_exception(refusal)

    def expire(self) -> None:
        """Drop the offers that were not repeated, and fail the queries that get no answer."""
        now = time.monotonic()
        gone = {to for to, (_, end) in self._offers.items() if end < now}
        self._offers = {to: offer for to, offer in self._offers.items() if to not in gone}
        for query_id, (answer, to, deadline) in list(self._open.items()):
            if deadline < now or to in gone:
                del self._open[query_id]
                answer.set_exception(
                    NoAnswerError("perception did not answer; see /diagnostics, and call again")
                )
