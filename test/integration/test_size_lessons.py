"""Every way of teaching stores a length, with the real networks."""

import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from samples import save

from benchmarks.datasets.tabletop import (
    FOCAL_PX,
    HEIGHT,
    MATRIX,
    WIDTH,
    Carton,
    camera_pose,
    render,
)
from novelty_ros import Recogniser
from novelty_ros.store.lessons import Store
from novelty_ros.types.mask import Mask

pytestmark = pytest.mark.usefixtures("shared_engine")


def shot(length, distance=0.7, yaw=0.3):
    """A flat carton of that length in metres, from above."""
    carton = Carton((length, 0.6 * length, 0.002), yaw)
    return render(carton, camera_pose(0, distance), 0.001, np.random.default_rng(0))


def lengths_in(path):
    with closing(Store(path)) as store:
        return {e.label: e.cutout.length for batch in store.examples() for e in batch}


def test_photos_data_sets_and_boxes_give_the_same_length(novelty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = {
        name: shot(0.15, yaw=yaw) for yaw, name in enumerate(["photo", "set", "box", "whole"])
    }
    boxes = {name: Mask.trimmed(f.mask, 0, 0, f.mask.shape).box for name, f in frames.items()}
    save(Path("photos/photo/1.png"), frames["photo"].image)
    save(Path("set/1.png"), frames["set"].image)
    content = {
        "images": [{"id": 1, "file_name": "1.png"}],
        "categories": [{"id": 1, "name": "set"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": boxes["set"]}],
    }
    Path("set/coco.json").write_text(json.dumps(content))
    with Recogniser("s.db") as robot:
        robot.teach("box", frames["box"].image, box=boxes["box"])
        robot.teach("whole", frames["whole"].image, force=True)
    for command in ["learn photos --regions objects", "learn set/coco.json", "store upgrade"]:
        status, _, said = novelty(*command.split(), "--store", "s.db")
        assert status == 0, said

    diagonal = np.hypot(0.15, 0.09) * FOCAL_PX / 0.7 / np.sqrt(WIDTH * HEIGHT)
    in_frame = {label: length.in_frame for label, length in lengths_in(Path("s.db")).items()}
    assert in_frame == pytest.approx(dict.fromkeys(frames, diagonal), rel=0.04)


def test_depth_names_a_carton_that_fills_as_many_pixels_as_its_larger_twin(tmp_path):
    with Recogniser(tmp_path / "s.db") as robot:

        def find(frame):
            (found,) = robot.find(frame.image, depth=frame.depth, camera_matrix=MATRIX)
            return found

        robot.teach("small", find(shot(0.12)))
        large = find(shot(0.15))
        assert large.location.box_3d.size[:2] == pytest.approx((0.15, 0.09), rel=0.05)
        robot.teach("large", large)
        near = find(shot(0.12, distance=0.56))
    assert near.recognition.label == "small"
    assert near.location.box_3d.size[:2] == pytest.approx((0.12, 0.072), rel=0.05)
