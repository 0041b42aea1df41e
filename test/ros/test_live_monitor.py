import signal

from diagnostic_msgs.msg import DiagnosticStatus
from live import ask, connect, detections_of, diagnosis, film_until, look, set_parameter
from rclpy.qos import qos_profile_sensor_data
from vision_msgs.msg import Detection2DArray

from novelty_ros.io.messages.scenes import read_verdicts
from novelty_ros.ros import topics
from novelty_ros.types.box import Box

AT_MOST = "rules:\n  - name: few bottles\n    count: {label: bottle, max: %s}\n"


def test_the_monitor_alone_on_a_detector_reports_events_and_takes_new_rules(rig, tmp_path):
    def send(bottles):
        detector.publish(detections_of(header := rig.header(), *[Box(0, 0, 9, 9)] * bottles))
        return header

    def detect(bottles, state):
        def is_wanted(message):
            return message.verdicts[0].state == state

        what = f"{bottles} bottles to be {state}"
        return film_until(rig, lambda: send(bottles), verdicts, is_wanted, what).verdicts[0]

    (rules := tmp_path / "rules.yaml").write_text(AT_MOST % 1)
    rig.start("monitor", rules=str(rules), detections="yolo", timeout=1)
    verdicts, events = rig.listen(topics.VERDICTS), rig.listen(topics.EVENTS)
    diagnosis(rig, "monitor", "nobody publishes")
    detector = rig.node.create_publisher(Detection2DArray, "yolo", qos_profile_sensor_data)
    detect(1, "ok")
    assert "is 2 (bottle #1, bottle #2)" in detect(2, "violated").why
    rig.until(lambda: len(events) >= 2, "silence to end the violation")
    assert [(event.state, event.camera) for event in events][:2] == [
        (state, f"{rig.namespace}/yolo") for state in ("violated", "no_data")
    ]

    rules.write_text(AT_MOST % "many")
    assert diagnosis(rig, "monitor", "rules.yaml:3").level == DiagnosticStatus.ERROR
    assert "at most 1" in detect(2, "violated").why
    diagnosis(
        rig, "monitor", "violated: few bottles: count of bottle is 2", meanwhile=lambda: send(2)
    )
    rules.write_text(AT_MOST % 2)
    detect(2, "ok")

    assert "cannot read" in set_parameter(rig, "monitor", "rules", "/missing.yaml").reason
    assert "at most 2" in detect(3, "violated").why
    (other := tmp_path / "other.yaml").write_text("rules: [{name: any, count: {min: 1}}]")
    assert set_parameter(rig, "monitor", "rules", str(other)).successful
    assert detect(3, "ok").rule == "any"
    rig.until(lambda: (events[-1].rule, events[-1].state) == ("few bottles", "no_data"), "its end")
    assert rig.log("monitor").count("[ERROR]") == 1


def test_crossings_are_counted_and_reset_and_a_crash_does_not_clear_them(rig, tmp_path):
    def start():
        rig.start("monitor", rules=str(rules), detections="yolo", timeout=60)

    def show(x):
        def judged():
            message = detections_of(rig.header(), Box(x, 40, 20, 20))
            message.detections[0].id = "a"
            sent.append(message.header)
            detector.publish(message)
            rig.spin(0.1)
            return [m for m in verdicts if m.header in sent]

        sent = []
        return read_verdicts(rig.until(judged, "a verdict")[-1])[0]

    line, zone = ((50, 0), (50, 99)), ((0, 0), (200, 0), (0, 200))
    (rules := tmp_path / "rules.yaml").write_text(
        "rules: [{name: door, crossing: {line: [[50, 0], [50, 99]], max: 0},"
        " zone: [[0, 0], [200, 0], [0, 200]]}]"
    )
    verdicts = rig.listen(topics.VERDICTS)
    detector = rig.node.create_publisher(Detection2DArray, "yolo", 10)
    start()
    *_, last = map(show, [10, 70, 80])
    assert (last.state, last.value, last.lines, last.zones) == ("violated", 1, (line,), (zone,))
    rig.stop("monitor", signal.SIGKILL)
    start()
    assert ((lost := show(80)).state, "was killed" in lost.why) == ("no_data", True)
    assert "there is door" in ask(rig, topics.RESET_COUNTS, rule="dor").message
    assert ask(rig, topics.RESET_COUNTS, rule="door").success
    assert ((reset := show(80)).state, reset.value) == ("ok", 0)
    rig.stop("monitor")
    assert list(rig.folder.rglob("*.running")) == []


def test_check_answers_for_a_frame_from_after_the_call(rig, tmp_path, cup, box):
    def finish(image):
        """Show a last frame, and wait until the monitor has no earlier one left to judge."""
        header = rig.show(image)
        rig.until(lambda: any(m.header == header for m in verdicts), "the last frame's verdict")

    def check(image):
        reply = client.call_async(topics.CHECK.type.Request(timeout=600.0))
        rig.until(lambda: rig.show(image) and (rig.spin(0.1) or reply.done()), "the check")
        finish(image)
        return reply.result()

    (rules := tmp_path / "rules.yaml").write_text(
        "rules:\n  - {name: kit, contains: {flask: 1}, for: 60}\n"
        "  - {name: dark, attribute: {has: {colour: black}}, for: 60}"
    )
    rig.start("perception", regions="frame", frozen_after=0.0)
    rig.start("learner")
    rig.start("monitor", rules=str(rules))
    verdicts, client = rig.listen(topics.VERDICTS), rig.node.create_client(*topics.CHECK)
    scenes = connect(rig)
    diagnosis(rig, "monitor", "no scene")
    look(rig, scenes, cup[0])
    assert rig.teach("flask").success
    assert "learned 'colour=black'" in rig.teach("colour = black").message
    rig.until(lambda: look(rig, scenes, cup[9]).attributes, "the attribute")

    finish(cup[9])
    late = rig.call(client, topics.CHECK.type.Request(timeout=0.5))
    assert (late.success, late.ok, "within 0.5 s" in late.message) == (False, False, True)
    right, wrong = check(cup[20]), check(box[0])
    assert (right.success, right.ok, right.message) == (True, True, "every rule holds")
    assert (wrong.success, wrong.ok) == (True, False)
    assert [verdict.state for verdict in wrong.verdicts] == ["violated"] * 2
    assert "kit: missing: 1 flask; foreign: unknown #" in wrong.message
