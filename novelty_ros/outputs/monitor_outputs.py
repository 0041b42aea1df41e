"""The outputs of a live monitor, for the monitor node and for `novelty serve`."""

from collections.abc import Callable
from contextlib import ExitStack, closing

from novelty_ros.config.settings import MonitorSettings
from novelty_ros.outputs.heartbeat import Heartbeat
from novelty_ros.outputs.mqtt import MqttOutput
from novelty_ros.outputs.status import Status
from novelty_ros.pipeline.health import Report
from novelty_ros.types.verdict import Verdict


class MonitorOutputs:
    """Passes a monitor's status to MQTT, if a broker is set, and to any `others`."""

    def __init__(
        self, settings: MonitorSettings, namespace: str, *others: Callable[[Status], None]
    ) -> None:
        """Raises NoveltyError if a setting for MQTT is invalid."""
        self._mqtt = MqttOutput(settings, namespace) if settings.mqtt_broker else None
        self._resources, outputs = ExitStack(), list(others)
        if self._mqtt:
            outputs.append(self._resources.enter_context(closing(self._mqtt)).publish)
        self._heartbeat = self._resources.enter_context(closing(Heartbeat(outputs)))

    @property
    def broker_problem(self) -> str | None:
        """Why some messages do not reach the MQTT broker, if that is so."""
        return self._mqtt.problem if self._mqtt else None

    def update(self, status: Status, problem: str | None) -> None:
        """Take the current status. While the monitor has a `problem`, no rule is `ok`."""
        self._heartbeat.update(status.distrusted(problem) if problem else status)

    def add_events(self, events: list[Verdict], stamp: int) -> None:
        """Queue the starts and ends of violations for the broker."""
        if self._mqtt:
            self._mqtt.add_events(events, stamp)

    def add_to(self, report: Report) -> Report:
        """Return the monitor's report with the state of the connection to the broker."""
        return self._mqtt.add_to(report) if self._mqtt else report

    def close(self) -> None:
        """Publish that the monitor has stopped, and disconnect from the broker."""
        self._resources.close()
