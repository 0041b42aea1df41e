"""The periods and limits of the outputs for a PLC. docs/how-to/plc.md promises them to users."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OutputsTuning:
    """How often the outputs are repeated, and how long they stay valid."""

    heartbeat_s: float = 0.5
    """Time after which an unchanged status is published again."""
    valid_for_s: float = 2.0
    """Time without an update after which the monitor counts as stalled."""
    recovery_s: float = 2.5
    """Time after a stall in which nothing is ok. It outlasts the monitor's default `timeout`."""


@dataclass(frozen=True)
class MqttTuning:
    """How quickly a dead monitor or broker is noticed, and what is kept for a broker."""

    keepalive_s: int = 3
    """MQTT's keep alive. A broker publishes the will after 1.5 times this much silence."""
    expiry_s: int = 3
    """Time after which the broker deletes a retained message that says ok."""
    max_reconnect_delay_s: int = 4
    """The longest time between two attempts to connect."""
    max_close_s: float = 1.0
    """Time for which a stopping monitor waits for the broker."""
    max_rule_topics: int = 50
    """Number of rules that get a topic of their own. Each needs a connection."""
    max_waiting_events: int = 1000
    """Number of events that are kept while the broker is away. The oldest are dropped."""
