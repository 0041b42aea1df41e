"""The monitor's Bool topics, its Trigger service and its MQTT topics, through every failure."""

import json
import signal

import pytest
import rclpy
from lifecycle_msgs.msg import Transition
from live import ask, detections_of, diagnosis, transition
from rcl_interfaces.srv import GetParameters
from rosgraph_msgs.msg import Clock
from vision_msgs.msg import Detection2DArray

from novelty_ros.outputs.names import digest
from novelty_ros.ros import topics
from novelty_ros.ros.monitor_node import MonitorNode
from novelty_ros.ros.support.messages import stamp_message
from novelty_ros.ros.support.rclpy_internals import SubscriptionEventCallbacks
from novelty_ros.types.box import Box

pytestmark = pytest.mark.unhurried

ODD = "болт/+ #"
ALL, FEW, SOME = "ok", "rules/few_bottles/ok", f"rules/rule_{digest(ODD)}/ok"
RENAMED = "rules/at_most_one/ok"


class Cell:
    """A detector, a rule file, and a PLC that listens to the flags over both ROS and MQTT."""

    def __init__(self, rig, broker):
        self.rig, self.broker, self.rules = rig, broker, rig.folder / "rules.yaml"
        self.bottles, self.prefix = 1, f"{rig.namespace[1:]}/novelty/"
        self.detector = rig.node.create_publisher(Detection2DArray, "yolo", 5)
        self.flags = {name: rig.listen(topics.flag(name)) for name in (ALL, FEW, SOME, RENAMED)}
        broker.start()
        self.heard = broker.listen()
        self.write_rules()

    def write_rules(self, few="few bottles"):
        rules = [{"name": few, "count": {"max": 1}}, {"name": ODD, "count": {"min": 1}}]
        self.rules.write_text(json.dumps({"rules": rules}))

    def start(self, **more):
        settings = {"rules": str(self.rules), "mqtt_broker": self.broker.address}
        self.rig.start("monitor", detections="yolo", **settings | more)

    def until(self, happened, what):
        def after_a_frame():
            if self.bottles is not None:
                boxes = [Box(0, 0, 9, 9)] * self.bottles
                self.detector.publish(detections_of(self.rig.header(), *boxes))
            return happened()

        return self.rig.until(after_a_frame, what)

    def true_in_ros(self):
        return {name for name, heard in self.flags.items() if heard and heard[-1].data}

    def true_in_mqtt(self):
        return {name for name in self.flags if self.heard.last(self.prefix + name)}

    def status(self):
        return self.heard.last(f"{self.prefix}status") or {}

    def expect(self, *names, why="", ros=True):
        """Wait until just these flags are true, and the status has these words."""

        def is_so():
            in_mqtt = self.true_in_mqtt() == {*names} and self.status().get("ok") == (ALL in names)
            in_ros = not ros or self.true_in_ros() == {*names}
            return in_mqtt and in_ros and why in self.status()["why"]

        self.until(is_so, f"only {names} to be true, with {why!r}")
        if not names:
            retained = self.broker.retained()
            assert retained.pop(f"{self.prefix}status")["state"] == "no_data"
            assert not any(retained.values())

    def trigger(self):
        client = self.rig.node.create_client(*topics.CHECK_TRIGGER)
        self.rig.until(client.service_is_ready, "the service")
        reply = client.call_async(topics.CHECK_TRIGGER.type.Request())
        self.until(reply.done, "the reply")
        return reply.result().success, reply.result().message


@pytest.fixture
def cell(rig, broker):
    return Cell(rig, broker)


def test_the_outputs_follow_the_scene_the_rule_file_and_the_broker(cell, rig, broker):
    cell.start()
    cell.expect(ALL, FEW, SOME, why="every rule holds")
    assert cell.trigger() == (True, "every rule holds")
    late = rig.listen(topics.ALL_OK)
    cell.until(lambda: late and late[-1].data, "a late subscriber")

    cell.bottles = 2
    cell.expect(SOME, why="few bottles: count of")
    success, message = cell.trigger()
    assert (success, message.startswith("few bottles: count of")) == (False, True)
    rule = cell.until(
        lambda: (r := cell.status()["rules"]["few bottles"])["state"] == "violated" and r, "it"
    )
    assert (rule["topic"], rule["verdicts"][0]["value"]) == (FEW, 2)
    cell.bottles = None
    cell.expect(why="no scene for over 2 s")
    events = cell.until(lambda: cell.heard.all(f"{cell.prefix}events")[1:], "the violation's end")
    assert (events[-1]["rule"], events[-1]["state"]) == ("few bottles", "no_data")

    cell.bottles = 1
    cell.write_rules(few="at most one")
    cell.expect(ALL, RENAMED, SOME)
    cell.rules.write_text("rules: [{name: broken}]")
    cell.expect(why="rules.yaml:1")
    success, message = cell.trigger()
    assert (success, "rules.yaml:1" in message) == (False, True)
    cell.rules.write_text("rules: []")
    cell.expect(why="there is no rule to check")
    assert cell.trigger() == (False, "there is no rule to check")

    broker.kill()
    cell.write_rules()
    cell.until(lambda: cell.true_in_ros() == {ALL, FEW, SOME}, "ROS to go on with no broker")
    cell.until(lambda: f"the MQTT broker mqtt://{broker.address}" in rig.log("monitor"), "the log")
    broker.start()
    cell.heard = broker.listen()
    cell.expect(ALL, FEW, SOME)


def test_no_flag_stays_true_when_the_monitor_freezes_dies_or_stops(cell, rig):
    missed = []
    events = SubscriptionEventCallbacks(deadline=lambda event: missed.append(event))
    kind, name, qos = topics.ALL_OK
    rig.node.create_subscription(kind, name, lambda _: missed.clear(), qos, event_callbacks=events)
    cell.start()
    cell.expect(ALL, FEW, SOME)

    rig.processes["monitor"].send_signal(signal.SIGSTOP)
    try:
        cell.expect(why="not connected", ros=False)
        rig.until(lambda: missed, "DDS to report the missed deadline")
    finally:
        rig.processes["monitor"].send_signal(signal.SIGCONT)
    cell.expect(ALL, FEW, SOME)

    assert transition(rig, "monitor", Transition.TRANSITION_DEACTIVATE)
    cell.expect(why="the monitor")
    assert "not active" in cell.trigger()[1]
    assert transition(rig, "monitor", Transition.TRANSITION_ACTIVATE)
    cell.expect(ALL, FEW, SOME)

    # The next monitor has a bad setting, so it never learns the old topics' names.
    rig.stop("monitor", signal.SIGKILL)
    cell.expect(why="not connected", ros=False)
    cell.start(mqtt_broker=f"ana:s3cret@{cell.broker.address}")
    cell.expect()
    report = diagnosis(rig, "monitor", "NOVELTY_MQTT_PASSWORD")
    service = topics.Service(GetParameters, "novelty_monitor/get_parameters")
    shown = ask(rig, service, names=["mqtt_broker"]).values[0].string_value
    assert shown == f"***@{cell.broker.address}"
    assert "s3cret" not in report.message + rig.log("monitor")

    assert rig.stop("monitor") == 0
    cell.write_rules(few="at most one")
    cell.start()
    cell.expect(ALL, RENAMED, SOME)
    assert rig.stop("monitor") == 0
    cell.expect(why="the monitor")


def test_a_monitor_whose_executor_hangs_is_not_ok(cell, rig):
    given = {"detections": "yolo", "rules": cell.rules, "mqtt_broker": cell.broker.address}
    arguments = [word for name, value in given.items() for word in ("-p", f"{name}:={value}")]
    rclpy.init(args=["--ros-args", "-r", f"__ns:={rig.namespace}", *arguments])
    node = MonitorNode()
    try:
        node.trigger_configure()
        node.trigger_activate()
        spinning = rig.node.create_timer(0.002, lambda: rclpy.spin_once(node, timeout_sec=0))
        cell.expect(ALL, FEW, SOME)
        spinning.cancel()
        cell.expect(why="the monitor stalled")
    finally:
        node.on_shutdown(None)
        rclpy.shutdown()


def test_a_paused_simulation_is_not_ok(cell, rig):
    def set_clock():
        clock.publish(Clock(clock=stamp_message(rig.node.get_clock().now().nanoseconds)))

    clock = rig.node.create_publisher(Clock, "/clock", 1)
    running = rig.node.create_timer(0.05, set_clock)
    cell.start(use_sim_time=True)
    cell.expect(ALL, FEW, SOME)
    running.cancel()
    cell.expect(why="/clock stands still")
