"""Oriented boxes, positions and points from rendered depth and a mask."""

from dataclasses import replace
from itertools import count

import cv2
import numpy as np
import pytest
from samples import SPACE, ns, scene, view

from benchmarks.datasets.tabletop import MATRIX, Carton, camera_pose, render
from novelty_ros import NoveltyError
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.geometry.viewpoint import Missing, Viewpoint
from novelty_ros.io.depth_arrays import read_viewpoint
from novelty_ros.io.frame import Frame
from novelty_ros.io.messages.segmentation import instances_fields, points_fields
from novelty_ros.io.messages.vision import detections_3d_fields
from novelty_ros.models.request import InferenceResult
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.replay.scene_json import object_json
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.mask import Mask
from novelty_ros.viz.overlay import caption

CARTON = Carton((0.16, 0.09, 0.05), yaw=0.6, x=0.05, y=-0.03)


class Table:
    """A rendered frame, which a pipeline examines with the true mask in place of a search."""

    def __init__(self, carton=CARTON, tilt=30, noise=0.0):
        self.pose = camera_pose(np.radians(tilt), 0.7)
        self.image, self.depth, self.bitmap = render(
            carton, self.pose, noise, np.random.default_rng(0)
        )

    @property
    def viewpoint(self):
        return read_viewpoint(self.image, self.depth, MATRIX, self.pose)

    def examine(self, viewpoint=None, **settings):
        self.pipeline = CameraPipeline("top", PerceptionSettings(**settings), SPACE, count(7))
        self.pipeline.step(Frame(0, self.image, viewpoint=viewpoint or self.viewpoint))
        mask = Mask.trimmed(self.bitmap, 0, 0, self.bitmap.shape)
        result = InferenceResult([(Detection(mask.box, score=1, mask=mask), view(0))])
        self.scene = self.pipeline.apply(self.pipeline.request(), result)[0]
        return self.scene.objects[0]


def assert_fits(box, carton):
    assert box.size == pytest.approx(carton.size, rel=0.1, abs=0.001)
    assert abs((np.degrees(box.yaw - carton.yaw) + 90) % 180 - 90) < 5
    assert box.centre == pytest.approx((carton.x, carton.y, carton.size[2] / 2), abs=0.006)


@pytest.mark.parametrize(("tilt", "noise"), [(0, 0), (0, 0.005), (35, 0.002), (60, 0.004)])
@pytest.mark.parametrize(
    "carton", [CARTON, Carton((0.1, 0.07, 0.15), -1.2), Carton((0.12, 0.08, 0.002), 2.5)]
)
def test_a_carton_gets_its_size_yaw_and_centre(carton, tilt, noise):
    assert_fits(Table(carton, tilt, noise).examine().location.box_3d, carton)


def test_the_box_lies_on_the_table_even_in_the_cameras_own_frame():
    table = Table(tilt=45, noise=0.002)
    box = table.examine(replace(table.viewpoint, pose=np.eye(4))).location.box_3d
    assert box.size == pytest.approx(CARTON.size, rel=0.1)
    assert (table.pose @ [*box.centre, 1])[:3] == pytest.approx([0.05, -0.03, 0.025], abs=0.005)


@pytest.mark.parametrize("height", [0.0015, 0.002, 0.0025, 0.003])
def test_a_thin_part_keeps_its_outline_though_depth_comes_in_whole_millimetres(height):
    box = Table(Carton((0.12, 0.07, height), 0.3), tilt=0, noise=0.0007).examine().location.box_3d
    assert box.size[:2] == pytest.approx((0.12, 0.07), rel=0.02)


def test_a_shadow_in_the_mask_does_not_enlarge_the_box():
    table = Table(noise=0.001)
    table.bitmap |= np.roll(table.bitmap, 25, axis=1)
    assert_fits(table.examine().location.box_3d, CARTON)


def test_an_object_that_shows_only_its_front_is_as_deep_as_it_is_wide():
    table = Table(Carton((0.1, 0.06, 0.2), 0), tilt=80)
    box = table.examine().location.box_3d
    assert box.size == pytest.approx((0.1, 0.1, 0.2), rel=0.05)
    assert box.centre[1] - box.width / 2 == pytest.approx(-0.03, abs=0.003)


def test_a_ring_has_its_own_depth_and_not_that_of_what_is_seen_through_it():
    table = Table(tilt=0)
    table.bitmap = cv2.circle(np.zeros((480, 640), np.uint8), (320, 240), 80, 1, 10) > 0
    table.depth = np.where(table.bitmap, 0.4, 0.7)
    assert table.examine().location.position.value == pytest.approx((0, 0, 0.3), abs=0.002)


def test_a_flat_part_is_measured_on_a_calibrated_plane_with_no_depth():
    flat = Carton((0.12, 0.05, 0.0005), -0.4)
    table = Table(flat)
    found = table.examine(replace(table.viewpoint, depth=Missing("none")), on_ground="*")
    assert_fits(found.location.box_3d, flat)
    assert caption(found) in [f"#7 untrained {n}x{m} mm" for n in (119, 120) for m in (49, 50)]


def test_a_box_keeps_its_shape_and_follows_the_position_between_searches():
    table = Table()
    first = table.examine().location.box_3d
    table.pose[0, 3] += 0.02
    table.pipeline.step(Frame(ns(0.1), table.image, viewpoint=table.viewpoint))
    second = table.pipeline.scene().objects[0].location.box_3d
    assert second[1:] == first[1:]
    assert np.subtract(second.centre, first.centre) == pytest.approx((0.02, 0, 0), abs=0.001)


def test_the_box_is_in_the_json_and_in_the_3d_detections():
    table = Table()
    written = object_json(table.examine(), "top")["box_3d"]
    assert [written["length"], written["yaw"]] == pytest.approx([0.16, 0.6], rel=0.03)
    box = detections_3d_fields(table.scene)["detections"][0]["bbox"]
    turn = box["center"]["orientation"]
    assert 2 * np.arctan(turn["z"] / turn["w"]) == pytest.approx(0.6, abs=0.02)
    assert list(box["size"].values()) == pytest.approx(CARTON.size, rel=0.05)


def test_the_points_are_those_of_the_mask_that_have_depth():
    table = Table()
    table.depth[240] = np.nan
    table.examine()
    fields = points_fields(table.scene, table.image, table.viewpoint)
    layout = [("xyz", "<f4", 3), ("bgr", "u1", 4), ("label", "<u4")]
    cloud, used = np.frombuffer(fields["data"], layout), table.bitmap & np.isfinite(table.depth)
    assert (fields["width"], set(cloud["label"])) == (used.sum(), {7})
    np.testing.assert_array_equal(cloud["bgr"][:, 2::-1], table.image[used])
    assert np.median(cloud["xyz"], axis=0) == pytest.approx([0.05, -0.03, 0.05], abs=0.015)
    assert points_fields(table.scene, table.image, Viewpoint())["width"] == 0


def test_the_instance_image_shows_a_part_over_what_it_lies_on():
    part, tray = (Mask.filling(box, (4, 5)) for box in (Box(2, 1, 1, 1), Box(1, 0, 3, 2)))
    seen = scene({"name": "bolt", "mask": part}, {"name": "tray", "mask": tray}, "mug")
    ids = np.frombuffer(instances_fields(seen, np.zeros((4, 5, 3)), {})["data"], "<i4")
    assert ids.reshape(4, 5).tolist() == [[0, 2, 2, 2, 0], [0, 2, 1, 2, 0], [0] * 5, [0] * 5]


@pytest.mark.parametrize(
    "shape", [np.s_[200, 100:400], np.s_[200:202, 300:302], np.s_[:, :], np.s_[:90, :3]]
)
def test_a_degenerate_mask_gets_a_finite_box(shape):
    table = Table(noise=0.002)
    table.bitmap = np.zeros_like(table.bitmap)
    table.bitmap[shape], table.depth = True, np.nan_to_num(table.depth, nan=0.7)
    box = table.examine().location.box_3d
    assert np.isfinite([*box.centre, *box.size, *box.orientation]).all()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"camera_matrix": None}, "give both"),
        ({"depth": np.ones((48, 64), np.int64)}, "floats in metres or uint16"),
        ({"depth": np.ones((48, 48))}, "other proportions"),
        ({"camera_matrix": MATRIX.T}, r"\[fx, 0, cx\]"),
        ({"camera_matrix": "K"}, "3 x 3"),
        ({"pose": 2 * np.eye(4)}, "must be a rotation"),
    ],
)
def test_bad_depth_arguments_are_refused(fault, cause):
    given = {"depth": np.ones((48, 64)), "camera_matrix": MATRIX, "pose": None} | fault
    with pytest.raises(NoveltyError, match=cause):
        read_viewpoint(np.zeros((480, 640, 3), np.uint8), **given)
