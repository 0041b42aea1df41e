import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from drawn_camera import DrawnCamera
from samples import ns

from novelty_ros.config.settings import DEFAULT_DETECTOR
from novelty_ros.detection.postprocess import postprocess
from novelty_ros.detection.zones import load_zones
from novelty_ros.errors import NoveltyError
from novelty_ros.io.frame import Frame
from novelty_ros.models.crops import Crop, Picture
from novelty_ros.models.detector import Detector
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.types.box import Box, Detection

FLASK = Box(303, 125, 120, 260)
NOISE = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)


@pytest.fixture(scope="module")
def detector():
    return Detector(DEFAULT_DETECTOR)


def sure(detections):
    return [found.box for found in detections if not found.low_confidence]


def test_the_flask_gets_one_box_in_the_images_own_pixels(detector, cup):
    assert sum(box.iou(FLASK) > 0.7 for box in sure(detector.detect(cup[0]))) == 1


def test_each_part_on_a_tray_gets_one_box_though_no_detector_knows_it(detector):
    tray, parts = np.full((720, 1280, 3), (150, 160, 150), np.uint8), []
    for index in range(12):
        x, y = 150 + 190 * (index % 6), 220 + 280 * (index // 6)
        if index % 2:
            cv2.circle(tray, (x, y), 22, (70, 70, 80), 12)
            parts.append(Box(x - 28, y - 28, 56, 56))
        else:
            cv2.rectangle(tray, (x - 8, y - 40), (x + 8, y + 40), (200, 180, 90), cv2.FILLED)
            cv2.rectangle(tray, (x - 16, y - 40), (x + 16, y - 26), (170, 150, 60), cv2.FILLED)
            parts.append(Box(x - 16, y - 40, 33, 81))
    boxes = [box for box in sure(detector.detect(tray)) if box.area < 0.4 * 1280 * 720]
    assert [sum(part.iou(box) > 0.5 for box in boxes) for part in parts] == [1] * 12
    assert len(boxes) == 12


@pytest.mark.parametrize("shape", [(480, 640), (1, 1), (2, 900)])
def test_a_blank_picture_has_no_object(detector, shape):
    assert sure(detector.detect(np.full((*shape, 3), 128, np.uint8))) == []


@pytest.mark.parametrize(
    ("second", "kept"),
    [
        pytest.param(Detection(Box(105, 100, 100, 100), "vase", 0.97), False, id="the same"),
        pytest.param(Detection(Box(110, 110, 40, 40), "cup", 0.7), False, id="a part"),
        pytest.param(Detection(Box(90, 90, 300, 150), "cup", 0.7), False, id="a group"),
        pytest.param(Detection(Box(0, 0, 640, 400), "table", 0.7), True, id="its table"),
        pytest.param(Detection(Box(110, 110, 40, 40), "spoon", 0.95), True, id="a sure one in it"),
        pytest.param(Detection(Box(400, 100, 90, 90), "cup", 0.2), False, id="a weak one"),
    ],
)
def test_which_second_box_is_a_second_object(second, kept):
    first = Detection(Box(100, 100, 100, 100), "cup", 0.99)
    assert (second.box in sure(postprocess([second, first], NOISE))) == kept


LEFT, RIGHT, BOTH = Box(200, 200, 80, 80), Box(284, 200, 80, 80), Box(200, 200, 164, 80)


@pytest.mark.parametrize(
    "proposed",
    [
        pytest.param([BOTH], id="one box on close neighbours"),
        pytest.param([Box(0, 0, 640, 480), LEFT], id="the bare surface"),
        pytest.param([Box(200, 200, 80, 50), Box(210, 232, 60, 48), RIGHT], id="two on one"),
        pytest.param([Box(200, 222, 80, 58), Box(225, 180, 36, 40), RIGHT], id="a head"),
        pytest.param([Box(204, 204, 30, 20), Box(204, 240, 30, 20), RIGHT], id="only details"),
    ],
)
def test_on_a_plain_surface_each_silhouette_gets_one_box(proposed):
    tray = np.full((480, 640, 3), 180, np.uint8)
    tray[200:280, 200:280], tray[200:280, 284:364] = (200, 40, 40), (40, 40, 160)
    boxes = sure(postprocess([Detection(box, "cup", 0.99) for box in proposed], tray))
    assert sorted((box.iou(LEFT) > 0.8, box.iou(RIGHT) > 0.8) for box in boxes) == [
        (False, True),
        (True, False),
    ]


def test_a_spanner_and_a_printed_carton_each_stay_one_object():
    spanner, carton = np.full((2, 480, 640, 3), 180, np.uint8)
    spanner[200:280, 200:250] = spanner[200:280, 314:364] = spanner[237:243, 200:364] = 60
    assert sure(postprocess([Detection(BOTH, "knife", 0.9)], spanner)) == [BOTH]
    carton[100:350, 100:480], carton[120:330, 120:280], carton[120:330, 300:460] = 150, 20, 20
    assert sure(postprocess([Detection(box := Box(100, 100, 380, 250), "book", 0.9)], carton)) == [
        box
    ]


def test_an_object_that_the_detector_misses_stays_while_it_looks_the_same(backbone, cup):
    class Blinks:
        def detect_batch(self, pictures):
            return [[Detection(FLASK, "cup", 0.9)] * (pictures[0].pixels is cup[0])]

    def counts(*images):
        pipeline, engine = (
            DrawnCamera(regions="objects").pipeline,
            InferenceEngine(backbone, Blinks()),
        )
        for at, image in enumerate(images):
            pipeline.step(Frame(ns(at * 0.3), image))
            request = replace(pipeline.request(), detect=True)
            yield len(pipeline.apply(request, *engine.run([request]))[0].objects)

    assert list(counts(cup[0], cup[1], cup[2])) == [1, 1, 0]
    assert list(counts(cup[0], cup[0][::-1, ::-1].copy())) == [1, 0]


def test_a_table_is_not_named_after_what_lies_on_it(backbone, detector, box):
    pipeline = DrawnCamera(regions="objects").pipeline
    pipeline.step(Frame(0, box[200]))
    found = InferenceEngine(backbone, detector).run([pipeline.request()])[0].found
    carton = max(found, key=lambda pair: pair[0].box.iou(Box(200, 60, 330, 230)))[1]
    others = [view for detection, view in found if detection.box.area > 1e5 and view is not carton]
    assert others
    assert all(view.embedding @ carton.embedding < 0.5 for view in others)


def test_cameras_examined_together_get_what_each_would_alone(backbone, detector, cup):
    engine, requests = InferenceEngine(backbone, detector), []
    for image in (cup[0], cup[100][::2, ::2].copy(), cup[200]):
        (pipeline := DrawnCamera(regions="objects").pipeline).step(Frame(0, image))
        requests.append(pipeline.request())
    for request, together in zip(requests, engine.run(requests), strict=True):
        (alone, _), shared = engine.run([request])[0], together.found[0]
        assert alone[0][0].box.iou(shared[0].box) > 0.9
        assert alone[0][1].embedding @ shared[1].embedding > 0.95


def test_a_crop_is_the_same_on_the_device_and_its_frame_goes_there_once(backbone, cup):
    picture = Picture(cup[0])
    crop = Crop(picture, FLASK, [Box(200.5, 50, 100, 100.5), Box(380, 350, 200, 200)])
    assert (crop.on(backbone.device).cpu().numpy() == crop.pixels).all()
    assert (crop.pixels != Crop(picture, FLASK).pixels).any()
    assert picture.on(backbone.device) is picture.on(backbone.device)
    assert (picture.on(backbone.device).cpu().numpy() == cup[0]).all()


def test_no_compiled_operator_of_torchvision_is_needed(backbone, detector, cup):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        assert InferenceEngine(backbone, detector).examples(cup[0])
    built_in = {"aten", "mkldnn"}
    assert {event.key.partition("::")[0] for event in profile.key_averages()} <= built_in


def test_another_architecture_loads_from_a_folder(tmp_path, cup):
    from transformers import YolosConfig, YolosForObjectDetection

    small = {"hidden_size": 24, "num_hidden_layers": 2, "intermediate_size": 24}
    YolosForObjectDetection(YolosConfig(num_detection_tokens=7, **small)).save_pretrained(tmp_path)
    with pytest.raises(NoveltyError, match="has no preprocessor_config"):
        Detector(str(tmp_path))
    wants = {"do_normalize": False, "size": {"height": 64, "width": 96}}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(wants))
    proposals = Detector(str(tmp_path)).propose(cup[0])
    assert [0 < found.score < 1 and found.box.right <= 640 for found in proposals] == [True] * 7


def test_a_detector_that_does_not_exist_is_named():
    with pytest.raises(NoveltyError, match="the detector no such/thing is not a folder"):
        Detector("no such/thing")


def test_the_example_zones_are_every_cameras():
    zones = load_zones(str(Path(__file__).parents[2] / "config/zones.yaml"), ["a", "b"])
    assert [zone.name for zone in zones["b"]] == ["left slot", "right slot"]


@pytest.mark.parametrize(
    ("zones", "cause"),
    [
        ("[{name: a, box: [0, 0, 9]}]", ":1: `box` has too few values"),
        ("[{name: a, box: [0, 0, 9, -9]}]", ":1: box: .*greater than 0"),
        ("[{name: a, box: [0, 0, 9, 9]}, {name: A, box: [1, 1, 9, 9]}]", "2 zones .* called 'a'"),
        ("[{name: a, box: [0, 0, 9, 9], camera: frnot}]", "'frnot', but .* called 'front'"),
        ("[]", "at least 1 item"),
    ],
)
def test_a_mistake_in_a_zone_file_is_named(tmp_path, zones, cause):
    (tmp_path / "zones.yaml").write_text(f"zones: {zones}")
    with pytest.raises(NoveltyError, match=cause):
        load_zones(str(tmp_path / "zones.yaml"), ["front"])


@pytest.mark.parametrize("typed", ["Rear", "rear.", "/rear", "\uff52ear"])
def test_a_zone_is_not_lost_to_its_cameras_spelling(tmp_path, typed):
    zones = "zones: [{name: a, box: [0, 0, 9, 9]}, {name: b, box: [0, 0, 9, 9], camera: %s}]"
    (file := tmp_path / "zones.yaml").write_text(zones % typed)
    assert [zone.name for zone in load_zones(str(file), ["front"])["front"]] == ["a"]
    with pytest.raises(NoveltyError, match="the cameras here are called 'rear'"):
        load_zones(str(file), ["rear"])
