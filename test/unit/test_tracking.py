import math

import cv2
import numpy as np
import pytest
from drawn_camera import DrawnCamera, Part
from drawn_camera import frame as draw
from samples import ns, view

from novelty_ros.io.frame import Frame
from novelty_ros.models.request import InferenceResult
from novelty_ros.tracking.gallery import AppearanceGallery
from novelty_ros.tracking.optical_flow import OpticalFlow
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import View
from novelty_ros.types.scene import State


@pytest.fixture
def camera():
    return DrawnCamera()


def test_twins_keep_their_ids_and_speeds_as_they_cross(camera):
    for frame in range(21):
        lefts = sorted([20 + 10 * frame, 225 - 10 * frame])
        objects = camera.process(frame / 10, *map(Part, lefts))
    assert [found.id for found in objects] == [2, 1]
    assert objects[0].pixel_velocity == pytest.approx((-100, 0))


@pytest.mark.parametrize("gap", [70, 110, 170, 250, 320])
@pytest.mark.parametrize("step", [-9, 6])
def test_twins_on_a_plain_belt_are_not_taken_for_a_camera_that_pans(gap, step):
    def flow_of(half_gap):
        image = np.full((360, 480, 3), 180, np.uint8)
        for x in (240 - half_gap, 240 + half_gap):
            cv2.circle(image, (x, 180), 24, (150, 140, 40), -1)
            cv2.circle(image, (x - 6, 172), 8, (60, 50, 20), -1)
        return OpticalFlow(image)

    before, after = flow_of(gap // 2), flow_of(gap // 2 + step)
    boxes = [Box(216 + side * (gap // 2), 156, 48, 48) for side in (-1, 1)]
    shifts = after.box_shifts_since(before, boxes, after.camera_shift_since(before))
    assert shifts[:, 0] == pytest.approx([-step, step], abs=1)


@pytest.mark.parametrize("seed", range(8))
def test_the_box_of_an_object_that_was_taken_away_stays_where_it_was(seed):
    """Until the next search, it must not slide over the bare table into a rule's zone."""
    random = np.random.default_rng(seed)
    grain = cv2.resize(random.normal(150, 3, (240, 12, 1)), (640, 480))
    table = np.dstack([grain + np.linspace(-30, 30, 640)] * 3).astype(np.uint8)
    with_object = cv2.circle(table.copy(), (320, 360), 60, (200, 100, 40), -1)
    with_object[330:390, 290:350] += random.integers(0, 20, (60, 60, 1), np.uint8)
    box = Box(260, 300, 120, 120)
    before, after = OpticalFlow(with_object), OpticalFlow(table)
    (shift,) = after.box_shifts_since(before, [box], after.camera_shift_since(before))
    assert shift == pytest.approx([0, 0], abs=3)


class SlidingPart:
    """A noisy camera with the built-in search. It sees one textured part on a plain table."""

    def __init__(self, size):
        self.random, self.size, self.frames = np.random.default_rng(0), size, 0
        self.pipeline = DrawnCamera(regions="objects").pipeline
        self.side = size[1] // 4
        pattern = self.random.integers(60, 200, (12, 12, 3), np.uint8)
        self.part = cv2.resize(pattern, (self.side, self.side))
        self.noise = self.random.integers(0, 6, (3, *size[::-1], 3), np.uint8)

    def show(self, left):
        self.frames += 1
        place = np.array([[1, 0, left], [0, 1, 100]], float)
        image = cv2.warpAffine(self.part, place, self.size, borderValue=(220, 220, 220))
        self.pipeline.step(Frame(ns(self.frames / 30), image + self.noise[self.frames % 3]))

    def find(self, request, *lefts):
        boxes = [Detection(Box(left, 100, self.side, self.side), score=0.9) for left in lefts]
        self.pipeline.apply(request, InferenceResult([(box, view(0)) for box in boxes]))

    @property
    def lefts(self):
        return [found.box.left for found in self.pipeline.scene().objects]


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080)])
@pytest.mark.parametrize("px_per_frame", [0, 0.05, 3])
def test_a_box_follows_any_slow_motion_and_ignores_noise(size, px_per_frame):
    camera = SlidingPart(size)
    camera.show(100)
    camera.find(camera.pipeline.request(), 100)
    for frame in range(1, 61):
        camera.show(100 + px_per_frame * frame)
    tolerance = size[0] / 640 * (0.3 + px_per_frame / 2) if px_per_frame else 0
    assert camera.lefts == pytest.approx([100 + 60 * px_per_frame], abs=tolerance)


def test_a_late_result_takes_over_the_motion_that_was_measured_meanwhile(monkeypatch):
    camera = SlidingPart((640, 480))
    camera.show(100)
    camera.find(camera.pipeline.request(), 100)
    camera.show(102)
    request = camera.pipeline.request()
    for frame in range(2, 31):
        camera.show(100 + 2 * frame)
    monkeypatch.delattr(cv2, "calcOpticalFlowPyrLK")
    camera.find(request, 105)
    assert camera.lefts == pytest.approx([163], abs=1)


def test_only_an_unusual_step_between_embeddings_suggests_a_swap():
    def count_after(*angles):
        gallery = AppearanceGallery(radius=1)
        for stamp, angle in enumerate(angles):
            embedding = np.array([math.cos(angle), math.sin(angle)], np.float32)
            gallery.add(View(embedding, b""), stamp, whole=True, changed=False)
        return gallery.count_since_change

    assert count_after(0, 0.1, 0.2, 0.8) == 1
    assert count_after(0, 0.6, 0, 0.6) == 3
    assert count_after(0, 0.6, 0, 1.2) == 1


@pytest.mark.parametrize("regions", ["objects", "detections", "frame"])
@pytest.mark.parametrize(
    ("pan", "brighter", "same"), [(0, 0, True), (0, 40, True), (700, 40, False)]
)
def test_a_switch_to_infrared_keeps_the_ids_and_a_cut_does_not(regions, pan, brighter, same):
    pipeline, day = DrawnCamera(regions=regions).pipeline, draw(0, [Part(50)])
    grey = cv2.cvtColor(draw(0, [Part(50 if same else 56)], pan).image, cv2.COLOR_RGB2GRAY)
    night, ids = cv2.merge([cv2.add(grey, brighter)] * 3), []
    for number, (image, thing) in enumerate([(day.image, 0)] * 3 + [(night, 1)] * 3 + [(night, 2)]):
        pipeline.step(Frame(ns(number / 10), image, day.detections))
        request = pipeline.request()
        (box,) = [o.detection for o in request.record.observations or ()] or day.detections
        ids += [
            o.id for o in pipeline.apply(request, InferenceResult([(box, view(thing))]))[0].objects
        ]
    assert (ids[2] == ids[3]) == same
    assert ids[3] == ids[5] != ids[6]


def test_an_id_outlasts_an_occlusion_and_is_never_reused(camera):
    for frame in range(5):
        camera.process(frame / 10, Part(20 + 5 * frame))
    assert camera.ids(1.5) == []
    assert camera.ids(2.4, Part(140)) == [1]
    for at in range(3, 8):
        camera.process(at)
    assert camera.ids(7.1, Part(375)) == [2]


def test_twins_keep_their_ids_while_the_camera_pans_by_their_spacing(camera):
    for frame in range(5):
        twins = [Part(left - 45 * frame) for left in (300, 345, 390)]
        assert camera.ids(frame / 30, *twins, pan=45 * frame) == [1, 2, 3]


def test_an_object_that_jumps_keeps_its_id_and_shows_its_speed(camera):
    camera.process(0, Part(20))
    camera.process(0.1, Part(20))
    (found,) = camera.process(0.2, Part(500))
    assert (found.id, found.pixel_velocity[0] > 2000) == (1, True)


def test_a_jump_between_two_examinations_is_put_right_by_the_second(camera):
    camera.process(0, Part(20))
    camera.step(0.1, Part(500))
    complete = camera.step(0.2, Part(500))
    camera.step(0.3, Part(500))
    assert camera.objects[0].recognition.state is State.PENDING
    complete()
    assert [(found.id, found.jump) for found in camera.objects] == [(1, (0.1, 480, None))]


def test_something_else_far_away_is_no_jump(camera):
    camera.process(0, Part(20))
    assert camera.ids(0.1, Part(500, kind=1)) == [2]


def test_a_twin_that_arrives_as_a_part_leaves_the_belt_is_no_jump(camera):
    for frame in range(4):
        camera.process(frame / 10, Part(480 + 40 * frame))
    assert camera.ids(0.4, Part(20)) == [2]


def test_an_object_is_pending_until_a_late_result_comes_back(camera):
    complete = camera.step(1, Part(20))
    camera.step(1.1, Part(300, kind=1), Part(22))
    before = [(found.id, found.examined) for found in camera.objects]
    complete()
    assert before == [(2, None), (1, None)]
    assert [(found.id, found.examined) for found in camera.objects] == [(2, None), (1, ns(1))]


def test_a_box_that_was_found_late_is_carried_to_the_present():
    camera = DrawnCamera(regions="objects")
    complete = camera.step(0, Part(100))
    for frame in range(1, 16):
        camera.step(frame / 30, Part(100 + 4 * frame))
    assert camera.pipeline.scene() is None, "not detected yet is not the same as empty"
    complete()
    (found,) = camera.objects
    assert found.box.left == pytest.approx(160, abs=3)
    assert found.pixel_velocity == pytest.approx((120, 0), abs=8)


@pytest.mark.parametrize("regions", ["objects", "detections", "frame"])
@pytest.mark.parametrize("newcomer", [view(1), view(0, 1.2)], ids=["other object", "look-alike"])
def test_an_object_swapped_in_place_gets_a_new_id(regions, newcomer):
    camera, views = DrawnCamera(regions=regions), [view(0), view(0, 0.1), newcomer]
    ids = [camera.ids(at / 10, Part(50, view=seen)) for at, seen in enumerate(views)]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize("regions", ["detections", "frame"])
def test_a_slow_change_does_not_join_two_things_under_one_id(regions):
    camera, ids = DrawnCamera(regions=regions), []
    for angle in np.linspace(0, math.pi / 2, 50):
        blend = math.cos(angle) * view(0).embedding + math.sin(angle) * view(1).embedding
        ids += camera.ids(angle, Part(50, view=View(blend, b"")))
    assert ids[0] == ids[10] != ids[-1]


@pytest.mark.parametrize("score", [0.84, 0.55])
def test_a_probable_box_is_an_object_whatever_it_overlaps(camera, score):
    assert camera.ids(0, Part(58, score=score), Part(50, score=0.95)) == [1, 2]


@pytest.mark.parametrize("scores", [(0.3, 0.9), (70, 90)])
def test_a_second_weaker_box_on_an_object_is_a_second_object_only_if_it_lasts(camera, scores):
    parts = Part(58, score=scores[0]), Part(50, score=scores[1])
    assert [len(camera.ids(frame / 2, *parts)) for frame in range(18)] == [1] * 14 + [2] * 4


def test_a_weak_box_continues_an_object_at_once_but_begins_one_only_if_it_lasts(camera):
    camera.process(0, *[Part(left, score=0.9) for left in (50, 150, 250)])
    parts = [Part(50, score=0.2), Part(150, score=0.9), Part(250, score=0.9)]
    parts += [Part(400, 1, score=0.2), Part(500, score=0.9)]
    assert [len(camera.ids(frame / 10, *parts)) for frame in range(1, 7)] == [4, 4, 4, 4, 5, 5]


def test_a_slow_camera_is_tracked_too(camera):
    camera.process(0, Part(20))
    (found,) = camera.process(1.5, Part(35))
    assert (found.id, found.pixel_velocity) == (1, pytest.approx((10, 0)))


@pytest.mark.parametrize("stamps", [(0, 0, 0), (5, 5, 4.95), (5, 5.000001, 5.000002), (5, 6, 6)])
def test_equal_and_jittered_stamps_give_no_speed_and_no_new_id(camera, stamps):
    for step, at in enumerate(stamps):
        (found,) = camera.process(at, Part(20 + step))
    assert (found.id, found.pixel_velocity) == (1, None)


@pytest.mark.parametrize("jump", [-5, 3600])
def test_a_jump_in_time_restarts_tracks(camera, jump):
    camera.process(10, Part(20))
    camera.process(10.1, Part(25))
    (found,) = camera.process(10.1 + jump, Part(30))
    assert (found.id, found.pixel_velocity) == (2, None)


def test_a_still_box_has_a_speed_of_exactly_zero(camera):
    for frame in range(9):
        (found,) = camera.process(frame / 15, Part(290.1))
    assert found.pixel_velocity == (0, 0)
