"""A subscription that takes the type and quality of service that the publisher offers.

No fixed choice works: a reliable subscriber gets nothing from a best-effort camera, and a
best-effort one loses most large frames from a reliable camera.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage

from novelty_ros.config.tuning.ros import AdaptiveSubscriptionTuning
from novelty_ros.ros.support.lifecycle import NoveltyNode
from novelty_ros.ros.support.loss_meter import LossMeter
from novelty_ros.ros.support.rclpy_internals import SubscriptionEventCallbacks, take_message


class Offer(NamedTuple):
    """The message type and the quality of service of a topic's publishers."""

    type: Any
    reliable: bool = True
    latched: bool = False


class AdaptiveSubscription:
    """A subscription to any of several message types, which lasts until the node is deactivated.

    It polls the ROS graph, and subscribes again whenever the publishers' type or QoS changes.
    Until there is a publisher it subscribes with a guess, because a Discovery Server announces
    only the topics that a node uses, and a lazy publisher such as ros1_bridge waits for a
    subscriber.
    """

    def __init__(
        self,
        node: NoveltyNode[Any],
        topic: str,
        types: Sequence[Any],
        depth: int | Mapping[Any, int],
        callback: Callable[[Any], None],
        tuning: AdaptiveSubscriptionTuning = AdaptiveSubscriptionTuning(),
        *,
        raw: bool = False,
    ) -> None:
        """With `raw`, the callback gets each message's bytes."""
        self.problem: str | None = None
        """The reason why no message can arrive, if the ROS graph shows one."""
        self.name = node.resolve_topic_name(topic)
        self.losses = LossMeter(tuning.losses)
        self._node, self._topic, self._raw = node, topic, raw
        self._depths = dict.fromkeys(types, depth) if isinstance(depth, int) else depth
        self._callback = node.guarded(self.name, callback)
        self._types = {f"{t.__module__.partition('.')[0]}/msg/{t.__name__}": t for t in types}
        self._subscription = None
        self._offer = Offer(_likely_type(self.name, types))
        node.while_active.callback(self._unsubscribe)
        node.every(tuning.poll_period_s, self._follow_publishers)
        self._follow_publishers()

    @property
    def reliable(self) -> bool:
        """Whether DDS sends a lost message again."""
        return self._offer.reliable

    def similar_topics(self) -> list[str]:
        """Return the published topics of the accepted types, except this package's own."""
        return [
            name
            for name, types in self._node.get_topic_names_and_types()
            if self._types.keys() & types
            and "novelty" not in name.split("/")
            and self._node.count_publishers(name)
        ]

    def backlog(self) -> Iterator[Any]:
        """Yield the waiting messages, up to a full queue. The callback will not get them."""
        for _ in range(max(self._depths.values())):
            if (message := take_message(self._subscription)) is None:
                return
            self.losses.add(time.monotonic(), received=1)
            yield message

    def _follow_publishers(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.name)
        if usable := [publisher for publisher in publishers if publisher.topic_type in self._types]:
            self.problem = None
            self._adapt([p.qos_profile for p in usable], self._types[usable[0].topic_type])
        elif publishers:
            carried, accepted = publishers[0].topic_type, " or ".join(self._types)
            self.problem = f"{self.name} carries {carried}, not {accepted}"
        else:
            self.problem = f"nobody publishes {self.name}"
        if self._is_used_with_another_type():
            self.problem = self.problem or f"{self.name} is also given as another kind of input"
        elif self._subscription is None:
            self._subscribe()

    def _is_used_with_another_type(self) -> bool:
        """DDS allows a process one type for each topic, so wait for any other user to adapt."""
        return any(
            endpoint.topic_name == self.name and endpoint.msg_type is not self._offer.type
            for endpoint in (*self._node.subscriptions, *self._node.publishers)
        )

    def _adapt(self, profiles: list[QoSProfile], message_type: Any) -> None:
        offer = Offer(
            message_type,
            reliable=all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in profiles),
            # Some cameras publish their calibration only once, as a latched message.
            latched=all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in profiles),
        )
        if offer != self._offer:
            self._offer = offer
            self._unsubscribe()

    def _subscribe(self) -> None:
        message_type, reliable, latched = self._offer
        qos = QoSProfile(
            depth=self._depths[message_type],
            reliability=ReliabilityPolicy["RELIABLE" if reliable else "BEST_EFFORT"],
            durability=DurabilityPolicy["TRANSIENT_LOCAL" if latched else "VOLATILE"],
        )
        # The default callback would warn of an incompatible QoS, which the next poll corrects.
        events = SubscriptionEventCallbacks(
            message_lost=None if reliable else self._on_loss, use_default_callbacks=False
        )
        self._subscription = self._node.create_subscription(
            message_type, self._topic, self._on_message, qos, event_callbacks=events, raw=self._raw
        )

    def _unsubscribe(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _on_message(self, message: Any) -> None:
        self.losses.add(time.monotonic(), received=1)
        self._callback(message)

    def _on_loss(self, event: Any) -> None:
        self.losses.add(time.monotonic(), lost=event.total_count_change)


def _likely_type(topic: str, types: Sequence[Any]) -> Any:
    """Guess a topic's type. image_transport's compressed topics are known by their names."""
    is_compressed = topic.endswith(("/compressed", "/compressedDepth"))
    return CompressedImage if is_compressed and CompressedImage in types else types[0]
