from copy import copy
from types import SimpleNamespace

import bags
import cv2
import numpy as np
import pytest
import world
from samples import ns
from scipy.spatial.transform import Rotation

from novelty_ros.config.tuning.geometry import PositionTuning
from novelty_ros.errors import CannotLocateError, NoveltyError
from novelty_ros.geometry.camera_model import CameraModel
from novelty_ros.geometry.tf_buffer import NotYetError, TfBuffer, pose_matrix
from novelty_ros.geometry.viewpoint import Missing, Viewpoint
from novelty_ros.io.camera_file import with_camera_file
from novelty_ros.io.decoding import decode_depth
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.io.recording import Recording
from novelty_ros.io.sensor_sync import SensorSync
from novelty_ros.io.topic_names import info_topic
from novelty_ros.types.box import Box

IMAGE = Box(0, 0, world.WIDTH, world.HEIGHT)
PINHOLE = CameraModel.of(IMAGE, world.MATRIX.ravel())
LEVEL = pose_matrix([0, 0, 1], world.OPTICAL.as_quat())
TUNING = PositionTuning()
CAMERA_FILE = """
image_width: 320
image_height: 240
camera_name: narrow
camera_matrix: {rows: 3, cols: 3, data: [200, 0, 160, 0, 200., 120, 0, 0, 1]}
pose: {position: [0, 0, 1], orientation: [0.5, -0.5, 0.5, -0.5]}
"""


def yaw(angle):
    return Rotation.from_euler("z", angle)


@pytest.mark.parametrize(
    ("model", "distortion"),
    [
        ("plumb_bob", [-0.35, 0.12, 0.001, -0.002, -0.01]),
        ("rational_polynomial", [0.5, -0.1, 0, 0, 0.01, 0.8, -0.05, 0]),
        ("plumb_bob", [0.5, -0.1, 0, 0, 0.01, 0.8, -0.05, 0]),
        ("rational_polynomial", [-0.35, 0.12, 0.001, -0.002, -0.01]),
        ("rational_polynomial", [0.5, -0.1, 0, 0, 0.01, 0.8, -0.05, 0, 0.01, 0, -0.01, 0]),
        ("plumb_bob", [0.5, -0.1, 0, 0, 0.01, 0.8, -0.05, 0, 0.01, 0, -0.01, 0, 0.02, -0.01]),
        ("equidistant", [0.05, -0.02, 0, 0]),
    ],
)
@pytest.mark.parametrize("scale", [1, 0.5])
def test_a_ray_undoes_the_lens_at_any_resolution(model, distortion, scale):
    rays, project = np.array([[0.8, 0.55, 1], [-0.3, 0.1, 1]]), cv2.projectPoints
    if model == "equidistant":
        project = cv2.fisheye.projectPoints
    pixels = project(rays[:, None], np.zeros(3), np.zeros(3), world.MATRIX, np.array(distortion))[0]
    camera_model = CameraModel.of(IMAGE, world.MATRIX.ravel(), model, distortion)
    found = camera_model.rays(scale * (pixels[:, 0] + 0.5), Box(*np.multiply(IMAGE, scale)))
    np.testing.assert_allclose(found, rays, atol=1e-3)


def test_a_rectified_image_is_not_undistorted_twice():
    rays = CameraModel.from_info(world.INFO, "/cam/image_rect_color").rays(
        np.array([[300.5, 120.5]]), IMAGE
    )
    np.testing.assert_allclose(rays, [[0.7, 0, 1]], atol=1e-6)


@pytest.mark.parametrize(
    ("field", "value", "why"),
    [
        ("k", np.zeros(9), "not calibrated"),
        ("distortion_model", "kannala", "is not one of"),
        ("width", 1280, "the calibration is for 1280x240"),
    ],
)
def test_a_calibration_that_does_not_fit_gives_no_ray(field, value, why):
    setattr(info := copy(world.INFO), field, value)
    with pytest.raises(CannotLocateError, match=why):
        CameraModel.from_info(info, "image").rays(np.zeros((1, 2)), IMAGE)


@pytest.mark.parametrize("topic", ["/a/b/image_raw", "/a/b/image_raw/compressed"])
def test_the_calibration_is_beside_the_image(topic):
    assert info_topic(topic) == "/a/b/camera_info"


@pytest.fixture
def transforms():
    transforms = TfBuffer()
    transforms.add(bags.transform(0, "base", "/camera", [1, 0, 0], yaw(0)), static=True)
    transforms.add(bags.transform(0, "odom", "dock", [0, 5, 0], yaw(0)), static=True)
    for at, x, angle in [(10.4, 2, np.pi), (10, 0, 0), (12, 9, 0)]:
        transforms.add(
            bags.transform(at, "odom", "base", [x, 0, 0], yaw(angle * 0.999)), static=False
        )
    return transforms


def test_a_pose_is_interpolated_along_both_branches_of_the_tree(transforms):
    np.testing.assert_allclose(
        transforms.pose("camera", "dock", ns(10.2))[:3, 3], [1, -4, 0], atol=0.01
    )


@pytest.mark.parametrize(
    ("at", "error", "why"),
    [
        (9, CannotLocateError, "not known at"),
        (11, CannotLocateError, "not known at"),
        (12.1, NotYetError, "0.10 s behind"),
    ],
)
def test_a_pose_is_never_guessed(transforms, at, error, why):
    with pytest.raises(error, match=why):
        transforms.pose("camera", "odom", ns(at))


def test_a_bag_that_loops_leaves_no_transform_from_its_future(transforms):
    transforms.add(bags.transform(10, "odom", "base", [0, 0, 0], yaw(0)), static=False)
    with pytest.raises(NotYetError):
        transforms.pose("camera", "odom", ns(10.2))


def test_an_image_waits_for_depth_but_not_for_a_dead_depth_camera():
    sync, depth = SensorSync("image", TfBuffer(), "optical"), np.ones((2, 2), np.float32)
    sync.expects_depth = True

    def arrives(at):
        sync.add_image(bags.image(at, depth, "32FC1"), ns(at))
        return list(sync.ready(ns(at)))

    assert arrives(1) == []
    sync.add_depth(bags.image(1.005, depth, "32FC1"))
    assert next(sync.ready(ns(1.1))).viewpoint.depth.shape == (2, 2)
    assert arrives(2) == []
    assert [(f.stamp, type(f.viewpoint.depth)) for f in arrives(3)] == [
        (ns(2), Missing),
        (ns(3), Missing),
    ]


def packed_depth(encoding, values, a=0, b=0):
    data = np.int32(0).tobytes() + np.float32([a, b]).tobytes()
    data += cv2.imencode(".png", np.uint16([values]))[1].tobytes()
    return SimpleNamespace(format=f"{encoding}; compressedDepth png", data=data)


@pytest.mark.parametrize(
    "message",
    [
        bags.image(0, np.uint16([[2500, 0, 65535]]), "16UC1"),
        bags.image(0, np.float32([[2.5, np.nan, np.inf]]), "32FC1"),
        packed_depth("16UC1", [2500, 0, 0]),
        packed_depth("32FC1", [3000, 0, 0], a=10_000, b=-1000),
    ],
)
def test_depth_comes_out_in_metres(message):
    np.testing.assert_allclose(decode_depth(message), [[2.5, np.nan, np.nan]], rtol=1e-6)


def test_an_object_that_gives_no_depth_does_not_get_the_walls():
    depth = np.full((world.HEIGHT, world.WIDTH), 5, np.float32)
    depth[105:135, 145:175] = np.nan
    with pytest.raises(CannotLocateError, match="hole"):
        Viewpoint(PINHOLE, LEVEL, depth).locate_from_depth(Box(135, 95, 50, 50), IMAGE, TUNING)


@pytest.mark.parametrize(
    ("bottom", "why"), [(110, "below the horizon"), (240, "out of the picture")]
)
def test_a_box_that_does_not_meet_the_ground_has_no_position_on_it(bottom, why):
    with pytest.raises(CannotLocateError, match=why):
        Viewpoint(PINHOLE, LEVEL).locate_on_ground(Box(150, bottom - 50, 21, 50), IMAGE, 0, TUNING)


def viewpoint_of(tmp_path, text):
    (tmp_path / "camera.yaml").write_text(text)
    recording = Recording("cam", iter([RecordedFrame(0, 0, lambda: None)]), 1)
    return next(with_camera_file(recording, tmp_path / "camera.yaml").frames).viewpoint


def test_a_camera_file_puts_a_box_on_the_ground(tmp_path):
    measured = viewpoint_of(tmp_path, CAMERA_FILE).locate_on_ground(
        Box(200, 120.5, 21, 50), IMAGE, 0, TUNING
    )
    np.testing.assert_allclose([*measured.position, measured.height], [4, -1, 0, 1], atol=1e-3)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("pose:", "poes:", ":6: .*try `pose`"),
        ("0.5, -0.5]", "5, 5]", ":6: .*length 1"),
        ("[0, 0, 1],", "[0, 1],", ":6: `position` has too few"),
        ("[200,", "[0,", "not calibrated"),
    ],
)
def test_a_mistake_in_a_camera_file_is_named(tmp_path, old, new, cause):
    with pytest.raises(NoveltyError, match=cause):
        viewpoint_of(tmp_path, CAMERA_FILE.replace(old, new))
