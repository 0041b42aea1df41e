"""The monitor node: scenes in; verdicts out."""

from pathlib import Path

from std_msgs.msg import Header

import novelty_ros.msg as msg
from novelty_ros.nodes import messages, topics
from novelty_ros.nodes.lifecycle import ERROR, OK, WARN, Health, NoveltyNode
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import load_rules
from novelty_ros.settings import MonitorSettings

NO_CLOCK = "use_sim_time is true, but no time has arrived on /clock"


class MonitorNode(NoveltyNode[MonitorSettings]):
    NAME = "novelty_monitor"
    SETTINGS = MonitorSettings

    def configure(self, settings: MonitorSettings) -> None:
        self._rules = load_rules(Path(settings.rules).expanduser()) if settings.rules else []
        self._timeout, self._cameras = settings.timeout, settings.cameras
        self._verdicts = self.publisher(topics.VERDICTS)
        self.get_logger().info(f"rules to check: {len(self._rules)}")

    def activate(self) -> None:
        self._monitor = Monitor(self._rules, self._timeout, self._cameras)
        self.subscribe(topics.SCENE, self._on_scene)
        self.every(0.25, self._on_tick)

    def health(self) -> Health:
        figures: dict[str, object] = {"rules": len(self._rules)}
        if not self.now():
            return ERROR, NO_CLOCK, figures
        silent = self._monitor.tick(self.now())
        return (WARN, silent[0].why, figures) if silent else (OK, "running", figures)

    def _on_scene(self, message: msg.Scene) -> None:
        if now := self.now():
            verdicts = self._monitor.check(messages.read_scene(message), now)
        else:
            verdicts = self._monitor.no_data(message.camera, NO_CLOCK)
        self._verdicts.publish(messages.verdicts_message(verdicts, message.header))

    def _on_tick(self) -> None:
        now = self.now()
        if verdicts := self._monitor.tick(now):
            header = Header(stamp=messages.stamp_message(now))
            self._verdicts.publish(messages.verdicts_message(verdicts, header))
