"""Tests of the search for objects, with the real networks."""

from dataclasses import replace
from itertools import count

import cv2
import numpy as np
import pytest
import torch
from drawn_camera import DrawnCamera
from samples import learned, ns
from table import PLACES, table

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.io.frame import Frame
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.models.segmenter import Segmenter
from novelty_ros.pipeline.single_picture import find_objects
from novelty_ros.types.box import Box, Point

SETTINGS = PerceptionSettings()
FLASK = Box(303, 125, 120, 260)


@pytest.fixture(scope="module")
def engine(engines):
    return engines(SETTINGS)


@pytest.fixture
def find(engine):
    return lambda image, model=None: (
        find_objects(image, engine, SETTINGS, model, count(1))[0].objects
    )


@pytest.fixture
def taught(engine):
    """Return the model of one lesson for each label, given as a picture and a point or a box."""

    def taught(**lessons):
        views = [(label, engine.lessons.pointed(*shown)[1]) for label, shown in lessons.items()]
        return learned(views, engine.backbone.space)

    return taught


def boxes_on(parts, objects):
    return [sum(part.iou(found.box) > 0.5 for found in objects) for part in parts]


def test_the_flask_and_the_hand_that_holds_it_are_two_objects(find, cup):
    objects = find(cup[0])
    (flask,) = [found for found in objects if found.box.iou(FLASK) > 0.7]
    assert (len(objects), flask.recognition.state.value) == (2, "untrained")
    assert flask.detected
    pixels = flask.mask.to_array()
    assert pixels.shape == cup[0].shape[:2]
    assert np.median(cup[0][pixels]) < 60  # The flask is black, and the wall is light.


def test_each_part_on_a_tray_gets_one_box_though_no_detector_knows_it(find):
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
    objects = find(tray)
    assert (boxes_on(parts, objects), len(objects)) == ([1] * 12, 12)


@pytest.mark.parametrize("gain", [0.6, 1.3, 0], ids=["shadow", "light patch", "black rim"])
def test_lighting_and_a_rim_are_not_objects(find, gain):
    light = np.ones((240, 320), np.float32)
    if gain:
        cv2.fillPoly(light, [np.array([[130, 140], [250, 130], [270, 210], [150, 220]])], gain)
        light = cv2.GaussianBlur(light, (0, 0), 2)
    else:
        light[:14] = light[-14:] = 0
    objects = find((table("red", "green") * light[..., None]).clip(0, 255).astype(np.uint8))
    assert (boxes_on([PLACES["red"], PLACES["green"]], objects), len(objects)) == ([1, 1], 2)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3)])
def test_a_picture_that_is_too_thin_to_show_anything_has_no_object(find, shape):
    assert not find(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))


def test_one_tap_finds_a_thing_at_any_rotation_but_not_in_another_colour(find, taught, box):
    model = taught(carton=(box[200], Point(350, 150)))
    turn = cv2.getRotationMatrix2D((350, 160), 130, 0.7)
    turned = cv2.warpAffine(box[205], turn, (640, 480), borderMode=cv2.BORDER_REPLICATE)
    (carton,) = [found for found in find(turned, model) if found.recognition.label]
    assert carton.box.contains_centre_of(Box(350, 160, 0, 0))
    assert carton.mask.area > 20_000
    blue = find(box[205][..., ::-1].copy(), model)
    assert [found.recognition.label for found in blue] == [None] * len(blue)
    assert boxes_on([Box(180, 51, 345, 224)], blue) == [1]


def test_labels_that_differ_only_by_a_half_turn_stay_apart(find, taught):
    def tiles(*turns):
        image, tile = table(), np.full((70, 70, 3), 245, np.uint8)
        cv2.putText(tile, "6", (15, 55), cv2.FONT_HERSHEY_SIMPLEX, 2, (0, 0, 0), 5)
        for index, turn in enumerate(turns):
            image[85:155, 50 + 150 * index : 120 + 150 * index] = np.rot90(tile, turn)
        return image

    left, right = Box(50, 85, 70, 70), Box(200, 85, 70, 70)
    model = taught(six=(tiles(0, 2), left), nine=(tiles(0, 2), right))
    objects = sorted(find(tiles(2, 0), model), key=lambda found: found.box.left)
    assert [found.recognition.label for found in objects] == ["nine", "six"]


def test_parts_under_a_patch_wide_are_found_from_one_of_them(find, taught):
    tray = cv2.resize(table(), (640, 480))
    parts = [Box(x - 8, y - 8, 17, 17) for x in (90, 300, 550) for y in (100, 380)]
    for part in parts:
        cv2.circle(tray, tuple(map(int, part.centre)), 6, (40, 60, 110), 4)
    objects = find(tray, taught(washer=(tray, parts[0])))
    assert boxes_on(parts, [found for found in objects if found.recognition.label]) == [1] * 6


def test_a_tray_with_more_parts_than_prompts_is_counted_in_full(find, taught):
    tray = cv2.resize(table(), (800, 600))
    parts = [Box(40 + 74 * x, 60 + 70 * y, 49, 49) for x in range(10) for y in range(7)]
    for part in parts:
        centre = tuple(map(int, part.centre))
        cv2.circle(tray, centre, 24, (200, 30, 30), cv2.FILLED)
        cv2.circle(tray, centre, 8, (250, 220, 220), cv2.FILLED)
    objects = [
        found for found in find(tray, taught(cap=(tray, parts[34]))) if found.recognition.label
    ]
    assert (boxes_on(parts, objects), len(objects)) == ([1] * 70, 70)


def test_an_object_that_the_search_misses_stays_while_it_looks_the_same(engine, cup):
    class Blinks(InferenceEngine):
        def start_search(self, request):
            search = super().start_search(request)
            if request.frame.stamp:
                search.run = lambda _: []
            return search

    def flasks(*images):
        pipeline = DrawnCamera(regions="objects").pipeline
        blinking = Blinks(engine.backbone, engine.detector, engine.networks)
        for at, image in enumerate(images):
            pipeline.step(Frame(ns(at * 0.3), image))
            request = replace(pipeline.request(), detect=True, changed=None)
            scene, _ = pipeline.apply(request, *blinking.run([request]))
            yield sum(found.mask.box.iou(FLASK) > 0.7 for found in scene.objects)

    assert list(flasks(cup[0], cup[1], cup[0][::-1, ::-1].copy())) == [1, 1, 0]


def test_a_search_of_one_corner_finds_what_a_whole_search_would(engine, find, taught):
    def shelf(*corners):
        image = cv2.resize(table(), (640, 480))
        for x, y in corners:
            image[y : y + 41, x : x + 81] = table("green")[60:101, 190:271]
        return image

    places = [(60, 60), (500, 380)]
    pipeline = DrawnCamera(regions="objects").pipeline
    pipeline.model = taught(bar=(shelf(places[0]), Box(60, 60, 81, 41)))
    for shown in (1, 2):
        pipeline.step(Frame(ns(shown * 0.2), shelf(*places[:shown])))
        scene, _ = pipeline.apply(request := pipeline.request(), *engine.run([request]))
    assert engine.start_search(request).focus == Box(320, 240, 320, 240)
    assert [found.recognition.label for found in scene.objects] == ["bar", "bar"]
    whole = find(shelf(*places), pipeline.model)
    for found in scene.objects:
        assert max(found.box.iou(other.box) for other in whole) > 0.9


def test_a_photo_has_the_same_objects_without_its_crops(engine, find, taught, monkeypatch):
    image = table("red", "green")
    expected = find(image, model := taught(disc=(image, PLACES["red"])))
    embedded, embed = [], engine.backbone.embed_crops
    monkeypatch.setattr(engine.backbone, "embed_crops", lambda c: embedded.extend(c) or embed(c))
    scene, _ = find_objects(image, engine, SETTINGS, model, count(1), needs_crops=False)
    assert (scene.objects, len(expected), embedded) == (expected, 2, [])


def test_prompts_in_batches_as_on_a_gpu_give_the_same_objects(engine, find, monkeypatch, cup):
    expected = find(cup[0])
    monkeypatch.setattr(engine.networks.segmenter, "batch_size", 6)
    batched = find(cup[0])
    assert boxes_on([found.box for found in expected], batched) == [1] * len(batched)


def test_cameras_examined_together_get_what_each_would_alone(engine):
    requests = []
    for image in (table("red"), table("green", "blue")[:, 20:].copy()):
        (pipeline := DrawnCamera(regions="objects").pipeline).step(Frame(0, image))
        requests.append(pipeline.request())
    for request, together in zip(requests, engine.run(requests), strict=True):
        alone = engine.run([request])[0].found
        assert alone
        assert [found.mask for found, _ in together.found] == [found.mask for found, _ in alone]


def test_no_compiled_operator_of_torchvision_is_needed(engine):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        assert engine.example(table("red"))
    built_in = {"aten", "mkldnn"}
    assert {event.key.partition("::")[0] for event in profile.key_averages()} <= built_in


def test_a_segmenter_that_cannot_be_loaded_is_named(tmp_path):
    with pytest.raises(NoveltyError, match=r"the segmenter .* has no config\.json"):
        Segmenter(str(tmp_path))


def test_two_identical_parts_that_touch_are_two_objects(find, taught):
    def bars(*tops):
        image = table()
        for top in tops:
            image[top : top + 41, 120:201] = table("green")[60:101, 190:271]
        return image

    model = taught(bar=(bars(100), Box(120, 100, 81, 41)))
    objects = find(bars(70, 112), model)
    assert [found.recognition.label for found in objects] == ["bar", "bar"]
    assert boxes_on([Box(120, top, 81, 41) for top in (70, 112)], objects) == [1, 1]
