import time

import numpy as np
import pytest
import world
from geometry_msgs.msg import TransformStamped
from live import ask, connect, detections_of, diagnosis, scene_of, settle, wait_for_learner
from samples import SMALL_BACKBONE, ns
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray

from novelty_ros.io.decoding import decode_message
from novelty_ros.ros import topics
from novelty_ros.ros.support.messages import image_message, stamp_message


def header(seconds, frame="optical"):
    return Header(stamp=stamp_message(ns(100 + seconds)), frame_id=frame)


def transform(seconds, parent, child, position, turn):
    stamped = TransformStamped(header=header(seconds, parent), child_frame_id=child)
    move, quaternion = stamped.transform.translation, stamped.transform.rotation
    move.x, move.y, move.z = map(float, position)
    quaternion.x, quaternion.y, quaternion.z, quaternion.w = turn.as_quat().tolist()
    return TFMessage(transforms=[stamped])


def test_cameras_share_what_is_taught_and_nothing_else(rig, tmp_path, cup):
    (tmp_path / "rules.yaml").write_text("rules: [{name: one, count: {label: flask, equals: 1}}]")
    rig.start("perception", cameras=["front", "rear"])
    rig.start("learner")
    rig.start("monitor", rules=str(tmp_path / "rules.yaml"), cameras="front, rear")
    verdicts, cameras, scenes = rig.listen(topics.VERDICTS), {}, {}
    for name in ("front", "rear"):
        scenes[name] = rig.listen(topics.SCENE._replace(name=f"novelty/{name}/scene"))
        cameras[name] = rig.node.create_publisher(Image, f"{name}/image", 5)
    rig.until(lambda: all(c.get_subscription_count() for c in cameras.values()), "perception")
    settle(rig)
    wait_for_learner(rig)

    def look(name, image):
        cameras[name].publish(image_message(image, sent := rig.header()))
        return {found.detected: found for found in scene_of(rig, scenes[name], sent).objects}

    def classify():
        still = ask(rig, topics.CLASSIFY, image=image_message(cup[2], rig.header())).scene
        return [(found.label, found.detected) for found in still.objects]

    front = look("front", cup[0])
    assert "2 objects" in rig.teach("flask").message
    assert rig.teach("flask", id=front["cup"].id).success
    assert "can only be background" in rig.teach("hand", everything=True).message
    (hand,) = (found for detected, found in front.items() if detected != "cup")
    assert rig.teach("background", id=hand.id).success
    rig.until(lambda: [v for m in verdicts for v in m.verdicts if v.camera == "rear"], "no_data")
    rig.until(lambda: classify() == [("flask", "cup")], "both lessons to apply")

    (flask,) = look("rear", cup[3]).values()
    assert (flask.label, flask.id in {found.id for found in front.values()}) == ("flask", False)
    assert [scene.camera for scene in scenes["front"]] == ["front"]
    rig.until(
        lambda: [v for m in verdicts for v in m.verdicts if (v.camera, v.state) == ("rear", "ok")],
        "the rear camera's verdict",
    )


def test_a_parked_object_is_still_though_the_transforms_are_late(rig):
    rig.start("perception", regions="detections", backbone=SMALL_BACKBONE)
    publish = {
        name: rig.node.create_publisher(kind, name, qos)
        for kind, name, qos in [
            (Image, "depth", 10),
            (CameraInfo, "camera_info", topics.TF_STATIC.qos),
            (Detection2DArray, "detections", 10),
            topics.TF,
            topics.TF_STATIC,
        ]
    }
    info = {name: np.array(getattr(world.INFO, name)).tolist() for name in "dkrp"}
    publish["camera_info"].publish(
        CameraInfo(width=world.WIDTH, height=world.HEIGHT, distortion_model="plumb_bob", **info)
    )
    publish["/tf_static"].publish(transform(0, "base", "optical", world.MOUNT, world.OPTICAL))
    markers, small = rig.listen(topics.MARKERS), rig.listen(topics.COMPRESSED_OVERLAY)
    located, scenes, random = (
        rig.listen(topics.DETECTIONS_3D),
        connect(rig),
        np.random.default_rng(0),
    )

    def show(at):
        seen = world.picture(at, random)
        rig.camera.publish(image_message(seen.image, header(at)))
        publish["detections"].publish(detections_of(header(at), seen.box))
        size = {"height": world.HEIGHT, "width": world.WIDTH, "step": 2 * world.WIDTH}
        data = seen.millimetres.tobytes()
        publish["depth"].publish(Image(header=header(at), encoding="16UC1", data=data, **size))

    show(-0.3)
    assert np.isnan(scene_of(rig, scenes, header(-0.3)).objects[0].position.x)
    diagnosis(rig, "perception", "no positions: no transform leads from 'optical' to 'odom'")

    publish["/tf"].publish(transform(-0.25, "odom", "base", *world.robot(-0.25)))
    settle(rig)
    small.clear()
    began = time.monotonic()
    for at in np.arange(-0.2, 0.6, 0.05).tolist():
        show(at)
        rig.spin(0.05)  # The transform is this much later than its frame.
        publish["/tf"].publish(transform(at + 0.01, "odom", "base", *world.robot(at + 0.01)))
        scene = scene_of(rig, scenes, header(at))
    (ball,) = scene.objects
    assert np.linalg.norm([ball.velocity.x, ball.velocity.y, ball.velocity.z]) < 0.1
    (last,) = rig.until(lambda: [m for m in located if m.header == header(at, "odom")], "3D boxes")
    centre = last.detections[0].bbox.center.position
    assert (scene.fixed_frame, last.detections[0].id) == ("odom", str(ball.id))
    assert [centre.x, centre.y, centre.z] == pytest.approx(world.BALL, abs=0.25)

    rig.until(lambda: len(small) > 1, "the compressed overlays")
    assert len(small) <= 1 + 5 * (time.monotonic() - began), "they come at up to 5 Hz"
    assert decode_message(small[0]).shape == (world.HEIGHT, world.WIDTH, 3)
    rig.until(lambda: markers[-1].markers[-1].header.stamp == header(at).stamp, "its markers")
    assert {marker.id for marker in markers[-1].markers[1:]} == {ball.id}
    publish["detections"].publish(detections_of(header(at + 0.05)))
    rig.camera.publish(image_message(world.picture(at, random).image, header(at + 0.05)))
    rig.until(lambda: len(markers[-1].markers) == 1, "the markers to go")
