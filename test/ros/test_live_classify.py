import signal
from array import array

import numpy as np
import pytest
from lifecycle_msgs.msg import Transition
from live import ask, diagnosis, set_parameter, settle, transition, wait_for_learner
from rclpy.qos import QoSProfile
from samples import SMALL_BACKBONE, encoded
from sensor_msgs.msg import CompressedImage, Image

from novelty_ros.config.tuning.pipeline import RunnerTuning
from novelty_ros.ros import topics
from novelty_ros.ros.support.messages import image_message


@pytest.mark.unhurried
def test_a_picture_is_classified_and_taught_with_no_camera(rig, tmp_path, cup, box):
    def classify(picture):
        return ask(rig, topics.CLASSIFY, image=image_message(picture, rig.header()))

    rig.start("perception", regions="detections", backbone=SMALL_BACKBONE)
    rig.start("learner", autostart=False)
    published, announced = rig.listen(topics.SCENE), rig.listen(topics.UNKNOWNS)
    assert transition(rig, "learner", Transition.TRANSITION_CONFIGURE)
    rig.until(lambda: "waiting for the learner" in classify(cup[0]).message, "a refusal")
    assert transition(rig, "learner", Transition.TRANSITION_ACTIVATE)
    wait_for_learner(rig)
    first = classify(cup[0])
    (flask,) = first.scene.objects
    assert (first.success, first.message) == (True, f"#{flask.id} untrained")
    assert (first.scene.header.frame_id, flask.box.width) == ("camera", 640)
    assert classify(box[0]).scene.objects[0].id != flask.id
    assert rig.teach("flask", id=flask.id).success

    packed = CompressedImage(data=array("B", encoded(cup[9], ".jpg")))
    rig.until(lambda: "flask" in ask(rig, topics.CLASSIFY, compressed=packed).message, "the label")
    for _ in range(3):
        assert classify(box[0]).scene.objects[0].state == "unknown"
        rig.spin(0.5)  # A camera's views would form a group in this time.
    assert classify(np.zeros_like(box[0])).scene.blind == "the picture is black"
    settle(rig, "learner")
    assert (len(published), len(announced)) == (0, 0)

    for fields, cause in [
        ({}, "either `image` or `compressed`"),
        ({"image": Image(width=9, height=9, step=27, encoding="rgb8", data=b"1")}, "has 1 bytes"),
        ({"compressed": packed, "camera": "rear"}, f"as the camera: {rig.namespace}/image"),
    ]:
        refusal = ask(rig, topics.CLASSIFY, **fields)
        assert (refusal.success, cause in refusal.message) == (False, True), refusal.message
    assert transition(rig, "perception", Transition.TRANSITION_DEACTIVATE)
    assert "not active" in classify(cup[0]).message

    zones = "zones: [{name: a, box: [0, 0, 640, 480]}, {name: b, box: [640, 0, 640, 480]}]"
    (tmp_path / "zones.yaml").write_text(zones)
    assert transition(rig, "perception", Transition.TRANSITION_CLEANUP)
    for name, value in [("regions", "zones"), ("zones", str(tmp_path / "zones.yaml"))]:
        assert set_parameter(rig, "perception", name, value).successful
    assert transition(rig, "perception", Transition.TRANSITION_CONFIGURE)
    assert transition(rig, "perception", Transition.TRANSITION_ACTIVATE)
    both = CompressedImage(data=array("B", encoded(np.hstack([box[0], cup[9]]), ".jpg")))
    objects = rig.until(lambda: ask(rig, topics.CLASSIFY, compressed=both).scene.objects, "zones")
    assert {found.zone: found.label for found in objects} == {"a": "", "b": "flask"}


def test_each_call_of_a_burst_gets_a_reply(rig, cup):
    """The learner sends no model, so calls wait until perception is deactivated."""
    rig.start("perception", regions="frame", backbone=SMALL_BACKBONE)
    rig.start("learner", autostart=False)
    assert transition(rig, "learner", Transition.TRANSITION_CONFIGURE)
    diagnosis(rig, "perception", "waiting for the learner")
    client = rig.node.create_client(*topics.CLASSIFY, qos_profile=QoSProfile(depth=50))
    assert not rig.call(client, topics.CLASSIFY.type.Request()).success

    request = topics.CLASSIFY.type.Request(image=image_message(cup[0][::20, ::20], rig.header()))
    rig.processes["perception"].send_signal(signal.SIGSTOP)  # So that all arrive at once.
    *waiting, extra = [
        client.call_async(request) for _ in range(RunnerTuning().max_waiting_pictures + 1)
    ]
    rig.processes["perception"].send_signal(signal.SIGCONT)
    rig.until(extra.done, "the refusal")
    assert "16 pictures are waiting" in extra.result().message
    assert transition(rig, "perception", Transition.TRANSITION_DEACTIVATE)
    rig.until(lambda: all(reply.done() for reply in waiting), "every reply")
    assert all("deactivated during the call" in reply.result().message for reply in waiting)
