"""The MQTT topics of the monitor node and of `novelty serve`, and their payloads."""

import json
import time
from collections import deque
from dataclasses import asdict
from itertools import islice

from novelty_ros.config.settings import MonitorSettings
from novelty_ros.config.tuning.outputs import MqttTuning
from novelty_ros.outputs.broker import Broker, RetainedTopic
from novelty_ros.outputs.status import Status, combined_state, explain
from novelty_ros.pipeline.health import Level, Report
from novelty_ros.types.time import SECOND
from novelty_ros.types.verdict import RuleState, Verdict

TRUE, FALSE = "true", "false"
OFFLINE = Status(problem="the monitor is not connected")


class MqttOutput:
    """Publishes the status as JSON, each flag as `true` or `false`, and the events."""

    def __init__(
        self, settings: MonitorSettings, namespace: str, tuning: MqttTuning = MqttTuning()
    ) -> None:
        """Start to connect. Raises NoveltyError for a bad setting, but not for an absent broker."""
        self._prefix = settings.mqtt_topic or f"{namespace}/novelty".strip("/")
        self._broker, self._tuning = Broker(settings), tuning
        self._status = self._open("status", _status_json(OFFLINE))
        self._flags: dict[str, RetainedTopic] = {}
        self._events: deque[str] = deque(maxlen=tuning.max_waiting_events)
        self._has_too_many_rules = False

    @property
    def problem(self) -> str | None:
        """Why some messages do not reach the broker, if that is so."""
        topics = [self._status, *self._flags.values()]
        problems = [topic.problem for topic in topics if topic.problem]
        if self._has_too_many_rules:
            problems.append(f"only the first {self._tuning.max_rule_topics} rules have MQTT topics")
        return next(iter(problems), None)

    def add_to(self, report: Report) -> Report:
        """Return the monitor's report with the state of the connection. A problem is a warning."""
        figures = report.figures | {"MQTT": (problem := self.problem) or "connected"}
        if problem and report.level is Level.OK:
            return Report(Level.WARN, problem, figures)
        return report._replace(figures=figures)

    def publish(self, status: Status) -> None:
        """Publish the status and the flags. The topic of a rule that is gone becomes `false`."""
        flags = dict(islice(status.flags.items(), 1 + self._tuning.max_rule_topics))
        self._has_too_many_rules = len(flags) < len(status.flags)
        removed = [topic for name, topic in self._flags.items() if name not in flags]
        self._flags = {name: self._flags.get(name) or self._open(name, FALSE) for name in flags}
        for topic in removed:
            topic.publish(FALSE, says_ok=False)
            topic.close()
        for name, is_ok in flags.items():
            self._flags[name].publish(TRUE if is_ok else FALSE, says_ok=is_ok)
        says_ok = any(verdict.state is RuleState.OK for verdict in status.verdicts)
        self._status.publish(_status_json(status), says_ok=says_ok)
        while self._events and self._status.connected:
            self._status.send_event(f"{self._prefix}/events", self._events.popleft())

    def add_events(self, events: list[Verdict], stamp: int) -> None:
        """Queue the starts and ends of violations, to be published with the next status."""
        times = {"stamp": stamp / SECOND, "time": time.time()}
        self._events.extend(json.dumps(asdict(event) | times) for event in events)

    def close(self) -> None:
        """Disconnect, and wait a moment for the last messages to leave."""
        deadline = time.monotonic() + self._tuning.max_close_s
        topics = [self._status, *self._flags.values()]
        for was_connected, closing in [(topic.connected, topic.close()) for topic in topics]:
            closing.join(max(deadline - time.monotonic(), 0) if was_connected else 0)

    def _open(self, name: str, will: str) -> RetainedTopic:
        return RetainedTopic(self._broker, f"{self._prefix}/{name}", will, self._tuning)


def _status_json(status: Status) -> str:
    def summary(verdicts: list[Verdict]) -> dict[str, object]:
        state = combined_state(verdicts)
        return {"ok": state is RuleState.OK, "state": state}

    rules = {
        name: {**summary(own), "topic": status.topics[name], "verdicts": list(map(asdict, own))}
        for name, own in status.rules.items()
    }
    why = status.problem or explain(status.verdicts)
    # A will is written long before it is published, so it has no time.
    now = None if status is OFFLINE else time.time()
    return json.dumps({**summary(status.verdicts), "why": why, "time": now, "rules": rules})
