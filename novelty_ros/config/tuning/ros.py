"""Waiting times and queue sizes of the nodes, their topics and their services."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CameraInputTuning:
    """How much of a camera's topics is queued, and when they count as silent."""

    silent_after_s: float = 3.0
    """Time without an image, or without matching detections, after which that is reported."""
    min_socket_buffer: int = 4 * 1024 * 1024
    """Limit on a socket's buffer, in bytes, from which best-effort 1080p frames get through."""
    image_queue_size: int = 10
    """Queued raw images. It is above `SensorSyncTuning.max_backlog`, so that an overflow shows."""
    packet_queue_size: int = 90
    """Queued compressed messages. A video needs every packet, even while the node is busy."""


@dataclass(frozen=True)
class ModelSubscriberTuning:
    """How long perception waits for a learner."""

    discovery_s: float = 4.0
    """Time that DDS may need to discover a learner that is running."""


@dataclass(frozen=True)
class TeachServiceTuning:
    """How long a teach call waits."""

    max_wait_s: float = 3.0
    """Time for which a call waits for views that may still be on their way."""
    max_examination_wait_s: float = 15.0
    """The same once their frame has been announced. It must allow for two searches on a CPU."""


@dataclass(frozen=True)
class QueryTuning:
    """How long the learner waits for perception."""

    max_wait_s: float = 60.0
    """Time after which a query has failed. It must allow for a search and a slow processor."""
    offer_period_s: float = 1.0
    """Time between a perception node's offers to work on stored pictures."""
    offer_lifetime_s: float = 5.0
    """Time without another offer after which that node counts as gone."""


@dataclass(frozen=True)
class ThrottleTuning:
    """When a problem is written to the log, and when it is written again."""

    min_duration_s: float = 1.9
    """Time that a problem must last, since at start-up everything is missing for a moment."""
    repeat_after_s: float = 60.0
    """Time without the problem after which it is logged again."""
    max_kinds: int = 50
    """Number of different problems that are logged within that time."""


@dataclass(frozen=True)
class NodeTuning:
    """The values that all nodes share."""

    diagnostics_period_s: float = 1.0
    """Time between two regular reports on /diagnostics."""
    service_queue_size: int = 100
    """Number of calls that a service queues. ROS's default of 10 leaves a burst unanswered."""
    throttle: ThrottleTuning = ThrottleTuning()
    """How often the node's warnings are logged."""


@dataclass(frozen=True)
class LossTuning:
    """When the loss of a best-effort topic's messages is reported."""

    window_s: float = 5.0
    """Time over which messages are counted."""
    min_share: float = 0.1
    """Share of the messages that must be lost."""
    min_count: int = 3
    """Number of messages that must be lost, so that one of a slow camera's is no warning."""


@dataclass(frozen=True)
class AdaptiveSubscriptionTuning:
    """How quickly a subscription adapts to its publishers."""

    poll_period_s: float = 0.2
    """Time between two queries of the ROS graph for the topic's publishers."""
    losses: LossTuning = LossTuning()
    """When lost messages are reported."""


@dataclass(frozen=True)
class ScenePublisherTuning:
    """How long the overlay shows verdicts."""

    verdict_lifetime_s: float = 2.0
    """Time after which verdicts are no longer drawn, so that a stopped monitor leaves none."""


@dataclass(frozen=True)
class UnknownsPublisherTuning:
    """How often an unchanged contact sheet is published."""

    simulated_period_s: float = 2.0
    """Time between two copies of the sheet while the node follows /clock."""
