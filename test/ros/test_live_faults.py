"""What real robots do to the nodes."""

import os
import signal
import subprocess
import sys
from array import array

import cv2
import pytest
from live import (
    DIAGNOSTICS,
    connect,
    detections_of,
    film_until,
    look,
    scene_of,
    settle,
    wait_for_label,
)
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from samples import SMALL_BACKBONE
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection2DArray

from novelty_ros.ros import topics
from novelty_ros.ros.support import transport
from novelty_ros.ros.support.messages import image_message, stamp_message
from novelty_ros.types.box import Box

SUBSCRIBER = """
import sys, rclpy
from novelty_ros.ros import topics
rclpy.init()
node = rclpy.create_node("slow", namespace=sys.argv[1])
for kind, name, qos in (topics.OVERLAY, topics.VIEWS, topics.MODEL):
    node.create_subscription(kind, name, lambda _: print(flush=True), qos)
rclpy.spin(node)
"""


@pytest.mark.unhurried
def test_why_nothing_comes_out_is_in_the_diagnostics_and_once_in_the_log(rig, cup):
    def told(words, meanwhile=lambda: None):
        rig.until(lambda: meanwhile() or rig.spin(0.1) or words in rig.log("perception"), words)
        rig.until(lambda: any(words in s.message for m in reports for s in m.status), "a report")
        reasons.append(words)

    def frame(offset=0.0):
        header = rig.show(cup[0][::4, ::4].copy())
        header.stamp.sec += round(offset)
        detector.publish(detections_of(header, Box(9, 9, 50, 50)))
        return header

    reasons, reports = [], rig.listen(DIAGNOSTICS)
    rig.start("perception", regions="detections", backbone=SMALL_BACKBONE)
    rig.node.create_publisher(Image, "front/image_raw", 1)
    told(f"nobody publishes {rig.namespace}/image; there is {rig.namespace}/front/image_raw")
    told("no learner publishes")
    rig.start("learner")
    wrong = rig.node.create_publisher(String, "image", 1)
    told("carries std_msgs/msg/String, not sensor_msgs/msg/Image")
    told("nothing has been taught")
    rig.node.destroy_publisher(wrong)
    detector = rig.node.create_publisher(Detection2DArray, "detections", 5)
    rig.plug_in_camera(qos=qos_profile_sensor_data)
    told("Its QoS is best effort")
    told("must carry their image's header stamp", lambda: frame(offset=1000) and None)

    def unreadable():
        header = rig.header()
        rig.camera.publish(Image(header=header, encoding="h264", data=array("B", b"1")))
        detector.publish(detections_of(header))

    told("the encoding 'h264'", unreadable)
    depth, info = (
        rig.node.create_publisher(k, n, 1)
        for k, n in [(Image, "depth"), (CameraInfo, "camera_info")]
    )

    def mismatched():
        depth.publish(Image(header=Header(stamp=stamp_message(1)), encoding="16UC1"))
        info.publish(CameraInfo(width=160, height=120, k=[99.0, 0, 80, 0, 99, 60, 0, 0, 1]))
        frame()

    told("no depth image has this frame's stamp", mismatched)
    told("no transform leads from 'camera' to 'odom'", mismatched)
    assert [rig.log("perception").count(words) for words in reasons] == [1] * len(reasons)


def test_large_frames_flow_from_any_camera_and_past_a_stopped_subscriber(rig, cup):
    def arrives(frame):
        """A frame is lost if perception reports three times without having published its scene."""
        header, before = rig.show(frame), perceptions_reports()
        rig.until(lambda: has_scene(header) or perceptions_reports() > before + 2, "its fate")
        return has_scene(header)

    def has_scene(header):
        return any(scene.header == header for scene in scenes)

    def perceptions_reports():
        return sum(m.status[0].name.endswith("perception") for m in reports)

    def is_reliable():
        readers = rig.node.get_subscriptions_info_by_topic(f"{rig.namespace}/image")
        return [reader.qos_profile.reliability for reader in readers] == [
            ReliabilityPolicy.RELIABLE
        ]

    large = [cv2.resize(frame, (1920, 1080)) for frame in cup[:15]]
    rig.start("perception", regions="frame", backbone=SMALL_BACKBONE, frozen_after=0.0)
    rig.start("learner")
    scenes, reports = connect(rig, qos=qos_profile_sensor_data), rig.listen(DIAGNOSTICS)
    # Fast DDS's own settings let one in ten through.
    assert sum(map(arrives, large)) >= len(large) // 3

    rig.node.destroy_publisher(rig.camera)
    rig.plug_in_camera()
    rig.until(is_reliable, "perception to subscribe again")
    settle(rig)
    command = [sys.executable, "-c", SUBSCRIBER, rig.namespace]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=rig.folder) as slow:
        try:
            slow.stdout.readline()
            look(rig, scenes, large[0])
            slow.send_signal(signal.SIGSTOP)
            assert all(look(rig, scenes, frame) for frame in large * 3)
            assert rig.teach("flask").success
            wait_for_label(rig, scenes, large[0], "flask")
        finally:
            slow.kill()


def test_any_node_may_die_and_no_restart_breaks_a_rule(rig, tmp_path, cup):
    def send():
        header = rig.show(cup[len(verdicts) % 9])
        detector.publish(detections_of(header, flask, hand))
        return header

    def all_is_well(what):
        film_until(rig, send, verdicts, lambda m: [v.state for v in m.verdicts] == ["ok"] * 2, what)

    def kill(*names):
        for name in names:
            rig.stop(name, signal.SIGKILL)

    (rules := tmp_path / "rules.yaml").write_text(
        "rules: [{name: one, count: {max: 1}}, {name: flask, count: {label: flask, min: 1}}]"
    )
    flask, hand = Box(250, 100, 160, 300), Box(440, 200, 190, 200)
    settings = {
        "perception": {"regions": "detections", "frozen_after": 0.0},
        "learner": {},
        "monitor": {"rules": str(rules)},
    }
    rig.start("perception", **settings["perception"])
    rig.start("learner")
    detector = rig.node.create_publisher(Detection2DArray, "detections", 5)
    scenes, verdicts = connect(rig), rig.listen(topics.VERDICTS)
    detector.publish(detections_of(header := rig.show(cup[0]), flask, hand))
    for found, label in zip(
        scene_of(rig, scenes, header).objects, ["flask", "background"], strict=True
    ):
        assert rig.teach(label, id=found.id).success
    film_until(rig, send, scenes, lambda scene: len(scene.objects) == 1, "both lessons to apply")
    rig.start("monitor", **settings["monitor"])
    all_is_well("a start")

    kill("learner", "monitor")
    rig.start("monitor", **settings["monitor"])
    all_is_well("the last model to do, with the learner away")
    rig.start("learner")
    kill("perception")
    rig.start("perception", **settings["perception"])
    all_is_well("a recovery")
    assert [v.why for m in verdicts for v in m.verdicts if v.state == "violated"] == []


def test_cameras_with_wrong_clocks_on_two_nodes_and_the_robots_clock_being_set(
    rig, tmp_path, cup, debian
):
    def states():
        for name, offset in [("front", -3600), ("rear", 90)]:
            header = rig.header()
            header.stamp.sec += offset
            cameras[name].publish(image_message(cup[len(verdicts) % 9][::2, ::2].copy(), header))
        rig.spin(0.1)
        return {v.camera: v.state for message in verdicts for v in message.verdicts if v.camera}

    (clock := tmp_path / "clock").write_text("+0")
    faked = ["env", f"LD_PRELOAD={debian('*/faketime/libfaketimeMT.so.1', 'libfaketime')}"]
    faked += [f"FAKETIME_TIMESTAMP_FILE={clock}", "FAKETIME_NO_CACHE=1", "DONT_FAKE_MONOTONIC=1"]
    (rules := tmp_path / "rules.yaml").write_text("rules: [{name: a, count: {max: 0}, for: 0.5}]")
    cameras, settings = {}, {"regions": "frame", "backbone": SMALL_BACKBONE, "hub": rig.namespace}
    for name in ("front", "rear"):
        rig.start("perception", below=name, cameras=name, frozen_after=0.0, **settings)
        cameras[name] = rig.node.create_publisher(Image, f"{name}/image", 5)
    rig.start("learner", before=faked)
    rig.start("monitor", before=faked, rules=str(rules), timeout=600.0)
    verdicts, events = rig.listen(topics.VERDICTS), rig.listen(topics.EVENTS)
    scenes = rig.listen(topics.SCENE.of("rear"))
    settle(rig, "monitor")
    rig.until(lambda: states() == dict.fromkeys(cameras, "violated") and scenes, "verdicts")
    assert rig.teach("flask", camera="front").success

    earlier = scenes[-1].objects[0].id
    clock.write_text("+400d")
    lesson = rig.until(lambda: states() and rig.teach("flask", id=earlier), "a lesson")
    assert lesson.success, lesson.message
    rig.until(lambda: states() and scenes[-1].objects[0].label == "flask", "the model")
    assert states() == dict.fromkeys(cameras, "violated")
    reports = rig.listen(DIAGNOSTICS)
    future = rig.header().stamp.sec + 1e7
    rig.until(lambda: any(m.header.stamp.sec > future for m in reports), "the clock to be set")
    settle(rig, "monitor")
    assert sorted((e.camera, e.state) for e in events) == [(name, "violated") for name in cameras]


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("FASTRTPS_DEFAULT_PROFILES_FILE", "mine.xml"),
        ("FASTDDS_BUILTIN_TRANSPORTS", "LARGE_DATA"),
        ("ROS_LOCALHOST_ONLY", "1"),
    ],
)
def test_a_users_own_transport_is_left_alone(monkeypatch, variable, value):
    found = {"AMENT_PREFIX_PATH": os.environ["AMENT_PREFIX_PATH"]}
    monkeypatch.setattr(os, "environ", found | {variable: value})
    transport.use_shipped_profile()
    assert os.environ == found | {variable: value}
    del os.environ[variable]
    transport.use_shipped_profile()
    (added,) = os.environ.keys() - found.keys()
    assert os.environ[added].endswith("node_transport.xml")


@pytest.mark.parametrize(
    ("version", "prefix"), [("3.3.16", "FASTRTPS"), ("7.1.6", "FASTRTPS"), ("10.0.1", "FASTDDS")]
)
def test_the_profile_is_named_as_the_distribution_expects(monkeypatch, tmp_path, version, prefix):
    (tmp_path / "package.xml").write_text(f"<package><version>{version}</version></package>")
    monkeypatch.setattr(transport, "get_package_share_path", lambda _: tmp_path)
    assert transport.profile_variable() == f"{prefix}_DEFAULT_PROFILES_FILE"
