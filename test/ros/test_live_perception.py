from array import array
from itertools import count

import numpy as np
from live import connect, detections_of, diagnosis, scene_of
from rclpy.qos import qos_profile_sensor_data
from samples import encoded
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from novelty_ros.ros import topics
from novelty_ros.ros.support.messages import image_message, stamp_message
from novelty_ros.types.box import Box
from novelty_ros.types.time import SECOND, read_stamp


def test_any_camera_is_read_a_broken_frame_is_counted_and_the_newest_wins(rig, cup):
    rig.start("perception", cameras="wrist", regions="frame")
    diagnosis(rig, "perception", f"nobody publishes {rig.namespace}/image")
    overlays, views = rig.listen(topics.OVERLAY), rig.listen(topics.VIEWS)
    scenes = connect(rig)
    rig.camera.publish(Image(height=480, width=640, step=1920, encoding="rgb8"))
    report = diagnosis(rig, "perception", "has 0 bytes")
    assert {figure.key: figure.value for figure in report.values}["broken"] == "1"

    header = rig.show(cup[0])
    assert scene_of(rig, scenes, header).camera == "wrist"
    (overlay,) = rig.until(lambda: overlays, "the overlay")
    assert (overlay.header, overlay.encoding, overlay.width) == (header, "rgb8", 640)
    assert len(scenes) == 1

    headers = [rig.show(np.ascontiguousarray(frame[::4, ::4])) for frame in cup]
    scene_of(rig, scenes, headers[-1])
    rig.until(lambda: views[-1].stamp == headers[-1].stamp, "the last frame to be examined")
    assert sum(sighting.examined for sighting in views) < len(headers) / 2
    stamps = [read_stamp(scene.header.stamp) for scene in scenes]
    assert stamps == sorted(set(stamps))
    scenes.clear()

    rig.node.destroy_publisher(rig.camera)
    rig.plug_in_camera(CompressedImage, qos_profile_sensor_data)

    def sent_and_seen():
        data = array("B", encoded(cup[0][::2, ::2], ".jpg"))
        rig.camera.publish(CompressedImage(header=rig.header(), format="jpeg", data=data))
        rig.spin(0.2)
        return scenes

    assert rig.until(sent_and_seen, "a compressed frame's scene")[0].objects[0].box.width == 320


def test_another_nodes_boxes_are_followed_taught_and_judged(rig, tmp_path, cup):
    (tmp_path / "rules.yaml").write_text(
        "rules:\n"
        "  - {name: one, count: {detected: bottle, max: 1}}\n"
        "  - {name: worth, sum: {values: {flask: 5}, equals: 5}}\n"
        "  - {name: still, velocity: {max: 1, unit: px/s}}\n"
    )
    rig.start("perception", regions="detections", frozen_after=0.0)
    rig.start("learner")
    rig.start("monitor", rules=str(tmp_path / "rules.yaml"), timeout=1)
    detector = rig.node.create_publisher(Detection2DArray, "detections", 5)
    verdicts = rig.listen(topics.VERDICTS)
    scenes, stamps = connect(rig), count(SECOND, SECOND // 16)
    diagnosis(rig, "monitor", "no scene")

    def show(image):
        """Speeds come from these stamps, so they do not depend on how fast the test runs."""
        header = Header(stamp=stamp_message(next(stamps)), frame_id="camera")
        rig.camera.publish(image_message(image, header))
        return header

    def detect(*centres):
        header = show(cup[0])
        show(np.zeros_like(cup[0]))  # The detector lags, and skips this one.
        detector.publish(
            detections_of(header, *(Box(x - 80.0, 90.0, 160.0, 300.0) for x in centres))
        )
        return scene_of(rig, scenes, header).objects

    flask, wall = detect(320, 90)
    assert (flask.detected, flask.box.left, flask.box.top) == ("bottle", 240, 90)
    assert f"2 objects ({flask.id}, {wall.id})" in rig.teach("flask").message
    assert rig.teach("flask", id=flask.id).success
    rig.until(lambda: detect(320, 90)[0].state == "known", "the model")

    for step in (-20, 0, 20):
        detect(90, 360 + step)
    found = [(found.id, found.state) for found in detect(90, 400)]
    assert found == [(wall.id, "unknown"), (flask.id, "known")]
    judged = rig.until(lambda: [m for m in verdicts if m.header == scenes[-1].header], "verdicts")
    assert [verdict.state for verdict in judged[0].verdicts] == ["violated", "ok", "violated"]

    assert len(detect()) == 0
    rig.until(lambda: "no scene for over 1 s" in verdicts[-1].verdicts[0].why, "no_data")
    assert {verdict.state for verdict in verdicts[-1].verdicts} == {"no_data"}
