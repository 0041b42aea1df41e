import signal
import subprocess

import pytest
from live import ask, connect, diagnosis, look, scene_of, wait_for_label
from samples import SMALL_BACKBONE, save

from novelty_ros.io.decoding import decode_compressed
from novelty_ros.learning.target import Target
from novelty_ros.ros import topics
from novelty_ros.ros.support.messages import image_message
from novelty_ros.ros.teach_client import teach_request
from novelty_ros.store.lessons import Store
from novelty_ros.types.time import read_stamp


def start(rig, **learning):
    rig.start("perception", regions="frame", frozen_after=0.0)
    rig.start("learner", **learning)
    return connect(rig)


def test_a_lesson_is_about_what_was_seen_and_outlives_the_nodes(rig, cup, box):
    scenes, detections = start(rig), rig.listen(topics.DETECTIONS)
    flask = look(rig, scenes, cup[0])
    box_header = rig.show(box[0])
    assert flask.state == scene_of(rig, scenes, box_header).objects[0].state == "untrained"

    reply = rig.teach("flask", id=flask.id)
    assert (reply.success, reply.lesson, reply.views) == (True, 1, 1)
    assert abs(decode_compressed(bytes(reply.thumbnail.data)).mean() - cup[0].mean()) < 2

    wait_for_label(rig, scenes, cup[100], "flask")
    assert look(rig, scenes, cup[150]).label == "flask"
    strange = look(rig, scenes, box[50])
    assert (strange.state, strange.candidates[0].label) == ("unknown", "flask")
    last = rig.until(lambda: [d for d in detections if d.header == scenes[-1].header], "detections")
    assert [r.hypothesis.class_id for r in last[0].detections[0].results] == ["unknown"]

    look(rig, scenes, cup[0])
    assert rig.teach("box", stamp=read_stamp(box_header.stamp)).success
    rig.stop("learner", signal.SIGKILL)
    assert rig.stop("perception", signal.SIGTERM) == 0
    rig.start("learner")
    rig.start("perception", regions="frame")
    diagnosis(rig, "learner", "running")
    diagnosis(rig, "perception", "no image is arriving")
    rig.until(lambda: look(rig, scenes, box[0]).state != "untrained", "the model")
    after = [look(rig, scenes, frame) for frame in (box[100], cup[200])]
    assert [found.label for found in after] == ["box", "flask"]
    assert flask.id not in {found.id for found in after}


def test_a_call_waits_for_its_frame_also_while_that_is_being_examined(rig, cup, box):
    _, views = start(rig), rig.listen(topics.VIEWS)
    assert "examined no frame" in rig.teach("flask").message
    reply = rig.teacher.call_async(teach_request("flask", Target()))
    assert not rig.teach("").success  # The learner answers this after it has taken the first call.
    rig.show(cup[0])
    rig.until(reply.done, "the reply")
    assert reply.result().success

    rig.show(box[0])
    rig.until(lambda: views[-1].number == 2, "the frame to arrive")
    thumbnail = decode_compressed(bytes(rig.teach("box").thumbnail.data))
    assert abs(thumbnail.mean() - box[0].mean()) < 2 < abs(thumbnail.mean() - cup[0].mean())


def test_commands_teach_a_running_learner_and_move_its_store(rig, novelty, tmp_path, cup, box):
    def teach(*arguments, namespace=rig.namespace):
        command = ["novelty", "teach", *arguments, "--namespace", namespace]
        result = subprocess.run(command, capture_output=True, text=True)
        return result.returncode, result.stdout + result.stderr

    scenes = start(rig, store=str(store := tmp_path / "store.db"))
    stamp = scene_of(rig, scenes, rig.show(cup[0])).header.stamp
    taught = teach("фляга", "--stamp", f"{stamp.sec}.{stamp.nanosec:09}")
    assert taught == (0, "learned 'фляга' from 1 view (lesson 1)\n")
    wait_for_label(rig, scenes, cup[50], "фляга")
    status, said = teach("mug", "--id", "5")
    assert (status, "id 5 was not seen" in said) == (1, True)
    assert "no group 9" in teach("mug", "--group", "9")[1]
    status, said = teach("mug", "--timeout", "0.5", namespace="elsewhere")
    assert (status, "nobody serves /elsewhere/novelty/teach" in said) == (1, True)

    save(tmp_path / "photos/box/1.png", box[0])
    assert novelty("learn", tmp_path / "photos", "--store", store)[0] == 0
    wait_for_label(rig, scenes, box[0], "box")

    novelty("store", "reembed", "--store", store, "--backbone", SMALL_BACKBONE)
    diagnosis(rig, "perception", f"another backbone, {SMALL_BACKBONE}")
    before = store.read_bytes()
    assert look(rig, scenes, cup[0]).state == "untrained"
    reply = rig.teach("flask")
    assert (reply.success, "another backbone" in reply.message) == (False, True)
    still = ask(rig, topics.CLASSIFY, image=image_message(cup[0], rig.header()))
    assert (still.success, "another backbone" in still.message) == (False, True)
    assert rig.log("perception").count("[ERROR]") == 1
    assert store.read_bytes() == before


@pytest.mark.unhurried
def test_the_nodes_self_train_also_with_the_null_space_scorer(rig, tmp_path, cup, box):
    rig.start("perception", regions="frame", backbone=SMALL_BACKBONE)
    rig.start("learner", store=str(tmp_path / "db"), self_training=True, scorer="knfst")
    scenes, committees = connect(rig), rig.listen(topics.COMMITTEES)
    look(rig, scenes, cup[0])
    assert rig.teach("flask").success
    assert "this looks like 'flask', not 'mug'" in rig.teach("mug").message
    wait_for_label(rig, scenes, cup[0], "flask")
    assert look(rig, scenes, box[0]).state == "unknown"
    assert look(rig, scenes, cup[100]).label == "flask"
    rig.until(lambda: "taught itself a view of 'flask'" in rig.log("learner"), "self-training")
    rig.until(lambda: committees, "the committee")
    assert len(committees[-1].views[0].committee) == 3 * len(committees[-1].views[0].embedding)
    assert len(Store(tmp_path / "db").self_taught_examples()) == 1
    assert rig.teach("mug", force=True).success
