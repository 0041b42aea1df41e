import cv2
import numpy as np
import pytest
from samples import monitor_of, scene

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.config.shapes import parse_shape
from novelty_ros.detection.region_filter import RegionFilter
from novelty_ros.detection.zones import load_zones
from novelty_ros.errors import NoveltyError
from novelty_ros.io.frame import Frame
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.shapes import contains
from novelty_ros.viz.overlay import draw_overlay
from novelty_ros.viz.palette import VERMILION, WHITE

IMAGE = np.zeros((240, 320, 3), np.uint8)


@pytest.mark.parametrize("seed", range(5))
def test_a_concave_polygon_contains_the_points_that_opencv_finds_in_it(seed):
    random = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    corners = np.float32(random.uniform(10, 99, (12, 1)) * np.c_[np.cos(angles), np.sin(angles)])
    points = random.uniform(-99, 99, (300, 2))
    inside = [cv2.pointPolygonTest(corners, point, False) > 0 for point in points.tolist()]
    assert contains(parse_shape(corners.tolist()), points).tolist() == inside


def test_a_point_between_two_adjoining_zones_is_in_exactly_one():
    halves = [[0, 0], [9, 0], [9, 9], [0, 0]], [[0, 0], [9, 9], [0, 9]]
    points = np.indices((11, 11)).reshape(2, -1).T
    in_halves = sum(contains(parse_shape(half), points).astype(int) for half in halves)
    assert in_halves.tolist() == contains(Box(0, 0, 9, 9), points).tolist()


def test_a_zone_file_takes_polygons(tmp_path):
    def zones(keys):
        (file := tmp_path / "zones.yaml").write_text(f"zones: [{{name: ramp, {keys}}}]")
        return load_zones(str(file), ["front"])["front"]

    ramp = zones(polygon := "polygon: [[0, 0], [200, 0], [0, 200]]")
    frame = Frame(0, IMAGE, (Detection(Box(40, 40, 20, 20)), Detection(Box(140, 140, 20, 20))))
    for regions, box in ("detections", Box(40, 40, 20, 20)), ("zones", Box(0, 0, 200, 200)):
        boxes = RegionFilter(PerceptionSettings(regions=regions), ramp).boxes(frame)
        assert boxes == [Detection(box, zone="ramp")]
    for keys in "", f"{polygon}, box: [0, 0, 9, 9]":
        with pytest.raises(NoveltyError, match="either a `box` or a `polygon`"):
            zones(keys)


def test_the_overlay_draws_polygons_and_lines():
    monitor = monitor_of(
        "{count: {min: 1}, zone: [[20, 20], [120, 20], [20, 120]]}",
        "{name: door, crossing: {line: [[200, -5000], [200, 5000]], max: 1}}",
    )
    overlay = draw_overlay(IMAGE, scene(), monitor.check(scene(), 0))
    assert [tuple(overlay[y, x]) for x, y in [(70, 70), (200, 70), (120, 70)]] == [
        VERMILION,
        WHITE,
        (0, 0, 0),
    ]
