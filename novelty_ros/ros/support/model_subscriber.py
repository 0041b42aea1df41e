"""The learner's model, as perception hears it. The last one stays while the learner is away."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import novelty_ros.msg as msg
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.learning.model import Model
from novelty_ros.ros.support import learner_messages
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.topics import Topic

if TYPE_CHECKING:
    from novelty_ros.models.backbone import Backbone

DISCOVERY = 4.0
"""Seconds that it may take to find a learner that is there."""


class ModelSubscriber:
    """Lasts until the node is deactivated."""

    def __init__(
        self,
        node: NoveltyNode[Any],
        topic: Topic,
        backbone: "Backbone",
        use: Callable[[Model | None], None],
    ) -> None:
        self.refusal: str | None = None
        self.self_training: Model | None = None
        """The model, if the learner wants committees for it."""
        self._node, self._topic, self._use = node, topic.name, use
        self.space, self._dimensions = backbone.space, backbone.dimensions
        self.model: Model | None = None
        self._heard, self._began = False, time.monotonic()
        node.subscribe(topic, self._on_model)

    def why_not_ready(self) -> str | None:
        """With no model the background is not left out, so a restart would break a count."""
        if self._heard or not (time.monotonic() < self._began + DISCOVERY or self._has_learner()):
            return None
        return "perception is waiting for the learner's model"

    def problem(self) -> str | None:
        if not self._has_learner():
            going_on = "going on with its last model" if self.model else "nothing is known"
            name = self._node.resolve_topic_name(self._topic)
            return f"no learner publishes {name}; {going_on}, and nothing can be taught"
        if self.model or self.refusal:
            return None
        return self.why_not_ready() or "nothing has been taught yet; call novelty/teach"

    def _has_learner(self) -> bool:
        return bool(self._node.count_publishers(self._node.resolve_topic_name(self._topic)))

    def _on_model(self, message: msg.Model) -> None:
        model, refusal = learner_messages.read_model(message), None
        if model and model.space != self.space:
            refusal = printable(
                f"the store was made with another backbone, {model.space}, not {self.space}; "
                "set the parameter backbone to it, or use another store"
            )
            if refusal != self.refusal:
                self._node.get_logger().error(refusal)
        elif model and message.dimensions != self._dimensions:
            raise NoveltyError(f"it has {message.dimensions} dimensions, not {self._dimensions}")
        self._heard, self.refusal, self.model = True, refusal, None if refusal else model
        self.self_training = self.model if message.self_training else None
        self._use(self.model)
