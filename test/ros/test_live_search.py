"""The search in the live nodes: masks, pointing, "not this", background and stored pictures."""

import math
from array import array
from contextlib import closing
from itertools import cycle

import numpy as np
import pytest
from live import ask, connect, scene_of
from sensor_msgs.msg import CameraInfo, Image
from table import PLACES, table

from benchmarks.datasets import tabletop
from novelty_ros.io.messages.scenes import read_scene
from novelty_ros.ros import topics
from novelty_ros.ros.support.messages import image_message
from novelty_ros.store import underived
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Box, Point
from novelty_ros.types.time import read_stamp
from novelty_ros.viz.images import to_jpeg


def watch(rig, scenes, image, expected, show=None):
    """Show a picture until its scene has just the expected names. Return that scene."""
    start = read_stamp(rig.header().stamp)

    def has_them():
        (show or rig.show)(image)
        rig.spin(0.2)
        scene = read_scene(scenes[-1]) if scenes else None
        names = scene and sorted(str(found.recognition) for found in scene.objects)
        return scene if scene and scene.stamp >= start and names == expected else None

    return rig.until(has_them, f"a scene with {expected}", timeout=300)


def test_a_scene_is_taught_by_pointing_and_each_lesson_can_be_undone(rig, tmp_path):
    (tmp_path / "rules.yaml").write_text("rules: [{name: new, count: {state: unknown, max: 0}}]")
    rig.start("perception", frozen_after=0.0)
    rig.start("learner")
    rig.start("monitor", rules=str(tmp_path / "rules.yaml"), timeout=60.0)
    scenes, verdicts, both = connect(rig), rig.listen(topics.VERDICTS), table("red", "green")

    (disc,) = watch(rig, scenes, table("red"), ["untrained"]).objects
    assert abs(disc.mask.area / (math.pi * 30**2) - 1) < 0.15
    background = rig.teach("background", seconds=0.5)
    assert background.message == "learned 'background' from 1 frame (lesson 1)"
    watch(rig, scenes, table("red"), [])
    rig.until(lambda: rig.show(table("red")) and verdicts[-1].verdicts[0].state == "ok", "ok")

    (bar,) = watch(rig, scenes, both, ["unknown"]).objects
    assert rig.teach("bar", place=Point(*bar.box.centre)).success
    # The disc is hidden, and has left by the time of the call.
    seen = watch(rig, scenes, both, ["bar"]).stamp
    gone = [rig.show(table("green")) for _ in range(2)]
    rig.until(lambda: scenes[-1].header in gone, "a scene from after that")
    taught = rig.teach("disc", place=Point(80, 80), stamp=seen)
    assert (taught.success, taught.views) == (True, 1), taught.message
    watch(rig, scenes, both, ["bar", "disc"])

    other = table("egg", "green")
    watch(rig, scenes, table("green"), ["bar"]), watch(rig, scenes, other, ["bar", "disc"])
    mistake = rig.teach("disc", place=PLACES["red"], negative=True)
    assert mistake.message.startswith("learned not 'disc'")
    rig.until(lambda: rig.show(other) and "disc" not in [o.label for o in scenes[-1].objects], "it")
    assert ask(rig, topics.UNDO, lesson=mistake.lesson).success
    watch(rig, scenes, other, ["bar", "disc"])

    for fields, cause in [
        ({"point": [320.0, 5.0]}, "outside the frame of 320 by 240"),
        ({"point": [math.nan, 5.0]}, "finite"),
        ({"box": [1.0, 2.0, 3.0]}, "four numbers"),
        ({"point": [5.0, 5.0], "id": 7}, "already says"),
        ({"point": [5.0, 5.0], "camera": "rear"}, "no camera is called"),
        ({"seconds": 2.0}, "only be background"),
    ]:
        reply = ask(rig, topics.TEACH, label="nut", **fields)
        assert (reply.success, cause in reply.message) == (False, True), reply.message


def test_every_frame_gets_a_scene_while_the_search_runs(rig, box):
    rig.start("perception")
    views = rig.listen(topics.VIEWS)
    scenes, frames = connect(rig), enumerate(cycle(box), start=1)

    def show():
        """Send frames at up to 10 Hz, but with no backlog, of which perception would skip some."""
        number, image = next(frames)
        header = rig.show(np.ascontiguousarray(image[::2, ::2]))
        rig.spin(0.1)
        rig.until(lambda: any(seen.number == number for seen in views), "the frame to arrive")
        return header

    rig.until(lambda: show() and scenes and scenes[-1].objects, "the first search")
    sent, played = [show()], []
    while len(played) < 50 or played[0].examination == played[-1].examination:
        assert len(played) < 3000, "the search does not run again"
        sent.append(show())  # A scene waits for the search only until the next frame comes.
        played.append(read_scene(scene_of(rig, scenes, sent[-2])))
    assert [scene.header for scene in scenes if scene.header in sent[:-1]] == sent[:-1]
    assert 1 < len({scene.examination for scene in played}) < len(played) / 2
    assert all(scene.objects and all(found.mask for found in scene.objects) for scene in played)


def test_the_right_node_under_a_hub_outlines_old_pictures_and_boxes(rig, tmp_path, backbone):
    with closing(Store(tmp_path / "store.db")) as store:
        store.add("disc", backbone.views(table("red"), [PLACES["red"]]), backbone.space, 0)
    rig.start("learner", store=str(tmp_path / "store.db"))
    cameras, scenes = {}, {}
    for name, regions in [("front", "objects"), ("rear", "frame")]:
        settings = {"cameras": [name], "regions": regions, "frozen_after": 0.0}
        rig.start("perception", below=name, hub=rig.namespace, **settings)
        cameras[name] = rig.node.create_publisher(Image, f"{name}/image", 5)
        scenes[name] = rig.listen(topics.SCENE.of(name))
    rig.until(lambda: all(c.get_subscription_count() for c in cameras.values()), "perception")
    front = table("red", "blue")

    def show(_):
        cameras["front"].publish(image_message(front, rig.header()))
        cameras["rear"].publish(image_message(np.hstack([table("green")] * 2), rig.header()))

    watch(rig, scenes["front"], None, ["disc", "unknown"], show)
    with closing(Store(tmp_path / "store.db", read_only=True)) as store:
        assert underived.find(store) == []

    def is_ambiguous():
        """The place is outside both pictures, so nothing is taught while one camera is late."""
        show(None)
        rig.spin(0.2)
        return "name the camera" in rig.teach("roof", place=Point(900, 5)).message

    rig.until(is_ambiguous, "the learner to have both cameras")
    far_bar = Box(510, 60, 80, 40)
    assert "outside" in rig.teach("bar", place=far_bar, camera="front").message
    assert rig.teach("bar", place=far_bar, camera="rear").success
    assert rig.teach("roof", place=PLACES["blue"], camera="front").success
    front = table("red", "green", "blue")
    watch(rig, scenes["front"], None, ["bar", "disc", "roof"], show)


def test_depth_gives_an_oriented_box_its_points_and_lessons_in_metres(rig, tmp_path):
    carton, pose = tabletop.Carton((0.16, 0.09, 0.05), yaw=0.6), tabletop.camera_pose(0, 0.7)
    image, depth, mask = tabletop.render(carton, pose, 0.002, np.random.default_rng(0))
    size = {"height": tabletop.HEIGHT, "width": tabletop.WIDTH}
    rig.start("perception", fixed_frame="camera", frozen_after=0.0)
    rig.start("learner", store=str(tmp_path / "store.db"))
    info = rig.node.create_publisher(CameraInfo, "camera_info", topics.LATCHED)
    info.publish(CameraInfo(k=tabletop.MATRIX.ravel(), distortion_model="plumb_bob", **size))
    depths = rig.node.create_publisher(Image, "depth", 10)
    instances, clouds = rig.listen(topics.INSTANCES, 1), rig.listen(topics.POINTS, 1)
    scenes = connect(rig)

    def show(_=None):
        header, layout = rig.header(), {"encoding": "32FC1", "step": depth[0].nbytes, **size}
        depths.publish(Image(header=header, data=array("B", depth.tobytes()), **layout))
        rig.camera.publish(image_message(image, header))
        rig.spin(0.2)

    rig.until(lambda: show() or (instances and clouds and clouds[-1].width), "points", timeout=60)
    (found,) = watch(rig, scenes, None, ["untrained"], show).objects
    assert found.location.box_3d.size == pytest.approx(carton.size, rel=0.1)
    assert found.location.box_3d.yaw == pytest.approx(-carton.yaw, abs=0.05)  # y points down.
    ids = np.frombuffer(instances[-1].data, "<i4").reshape(mask.shape)
    assert np.sum((ids == found.id) != mask) < 0.1 * mask.sum()
    points = np.frombuffer(clouds[-1].data, "<f4").reshape(clouds[-1].width, -1)
    assert np.median(points[:, :3], axis=0) == pytest.approx([0, 0, 0.65], abs=0.005)

    assert rig.teach("by id", id=found.id).success
    assert rig.teach("as in the panel", True, picture=to_jpeg(image, 90), place=found.box).success
    with closing(Store(tmp_path / "store.db", read_only=True)) as store:
        metres = {e.label: e.cutout.length.metres for batch in store.examples() for e in batch}
    diagonal = math.hypot(0.16, 0.09)
    assert metres == pytest.approx({"by id": diagonal, "as in the panel": diagonal}, rel=0.05)
