"""Tests that the scheduler skips work and hides no change. Fake networks count their calls."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
from drawn_camera import COLOURS, DrawnCamera, Part, frame
from samples import SPACE, learned, ns, view

from novelty_ros.detection.zones import Zone
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.learning.patch_bank import PatchBank
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.models.request import InferenceResult
from novelty_ros.pipeline.inline import InlineRunner
from novelty_ros.tracking.scheduling.changes import ChangeMap, cells_of
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import PATCH_DIMENSIONS
from novelty_ros.types.mask import Mask

FPS = 30
NOISE = np.random.default_rng(0).integers(0, 5, (7, 200, 640, 3), np.uint8)


class ChangedPartsSearch:
    """A search that keeps the settled objects, and takes the detector's boxes in changed cells."""

    def __init__(self, request):
        self.request = request

    @property
    def focus(self):
        return Box.around(self.request.frame.image)

    def shows_background(self, tracked):
        return False

    def run(self, named):
        changed, image = self.request.changed, Box.around(self.request.frame.image)
        settled = [tracked.detection for tracked in self.request.tracked if tracked.is_settled]
        return settled + [
            replace(found, mask=Mask.filling(found.box, self.request.frame.image.shape))
            for found in named
            if (changed is None or changed[cells_of(found.box, image, changed)].any())
            and all(found.box.iou(other.box) < 0.5 for other in settled)
        ]


class FakeEngine(InferenceEngine):
    def start_search(self, request):
        return ChangedPartsSearch(request) if self.detector else None


class CountingCamera:
    """A pipeline with fake networks, which know a part by its colour and a look-alike by a stripe.

    It is its own backbone and detector, and counts their work.
    """

    space = SPACE
    crop_margin = 0.1
    classes = ("part",)

    def __init__(self, regions, fps=FPS):
        self.work, self.frames, self.fps = Counter(), 0, fps
        pipeline = DrawnCamera(regions=regions).pipeline
        pipeline.model = learned([(name, view(n)) for n, name in enumerate(["red", "blue"])])
        self.pipeline = pipeline
        self.runner = InlineRunner(
            pipeline, FakeEngine(self, self if regions == "objects" else None)
        )

    def detect_batch(self, parts):
        self.work["detections"] += 1
        painted = (np.ptp(parts[0].picture.pixels, axis=2) > 150).astype(np.uint8)
        stats = cv2.connectedComponentsWithStats(painted)[2][1:, :4].tolist()
        return [[Detection(Box(*box), "part", 0.9) for box in stats]]

    def embed_crops(self, crops):
        self.work["embeddings"] += len(crops)
        edges = [c.picture.pixels[int(c.box.top) + 3 :, int(c.box.left) + 3] for c in crops]
        things = [np.abs(edge[0].astype(int) - COLOURS).sum(axis=1).argmin() for edge in edges]
        return [view(9 if e[3].sum() < 50 else t) for e, t in zip(edges, things, strict=True)]

    def labels(self, *parts, pan=0, striped=False):
        at, self.frames = self.frames / self.fps, self.frames + 1
        shown = frame(at, parts, pan)
        if striped:
            shown.image[85:88, round(parts[0].left) + 2 : round(parts[0].left) + 28] = 0
        image = cv2.add(shown.image, NOISE[self.frames % len(NOISE)])
        played = self.runner.process(
            RecordedFrame(ns(at), ns(at), image.copy, detections=shown.detections)
        )
        objects = sorted(played.scene.objects, key=lambda found: found.box.left)
        return [found.recognition.label or found.recognition.state.value for found in objects]


@pytest.mark.parametrize("regions", ["objects", "detections"])
def test_a_still_scene_costs_almost_nothing(regions):
    camera = CountingCamera(regions)
    assert all(camera.labels(Part(50), Part(300, 1)) == ["red", "blue"] for _ in range(120))
    assert camera.work["embeddings"] == 2
    assert camera.work["detections"] == (regions == "objects")


def test_a_given_box_that_moves_on_and_always_flickers_is_embedded_once():
    """Its usual step is its own, and not that of the still background where it was embedded."""
    camera, random = CountingCamera("detections"), np.random.default_rng(0)
    for number in range(80):
        shown = frame(number / FPS, [Part(20 + 7 * number)])
        left, top, width, height = map(int, shown.detections[0].box)
        legs = shown.image[top + 8 : top + height, left : left + width]
        legs[:] = np.roll(np.repeat([60, 190] * 3, 5), random.integers(10))[:, None]
        recorded = RecordedFrame(shown.stamp, 0, shown.image.copy, detections=shown.detections)
        camera.runner.process(recorded)
    assert camera.work["embeddings"] == 1


def test_only_what_has_changed_is_searched():
    camera = CountingCamera("objects")
    camera.labels(Part(50), Part(300, 1))
    camera.pipeline.step(frame(1, [Part(50), Part(300, 1), Part(500)]))
    request = camera.pipeline.request()
    assert [tracked.is_settled for tracked in request.tracked] == [True, True]
    columns = np.flatnonzero(request.changed.any(axis=0)) * 640 / request.changed.shape[1]
    assert 480 <= columns.min() <= 500 < 520 <= columns.max() <= 545


def test_a_soft_shadow_is_no_change_but_a_faint_part_in_it_is():
    changes, table = ChangeMap(), np.full((480, 640, 3), 180, np.uint8)
    changes.record_search(table, None)
    shadow = cv2.GaussianBlur(cv2.circle(np.ones((480, 640)), (300, 240), 150, 0.8, -1), (0, 0), 40)
    shaded = (table * shadow[..., None]).astype(np.uint8)
    assert not changes.changed(shaded).any()
    shaded[232:248, 288:304] -= 16
    rows, columns = np.nonzero(changes.changed(shaded))
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (28, 31, 35, 38)


def test_a_highlight_on_an_unchanged_object_is_no_change_but_a_faint_part_on_it_is():
    changes, table = ChangeMap(), np.full((480, 640, 3), 180, np.uint8)
    table[160:320, 160:320], table[200:208, 200:208] = 100, 190
    board = Detection(Box(160, 160, 160, 160))
    changes.record_search(table, None)
    table[200:208, 200:208] = 230
    assert changes.changed(table).any()
    assert not changes.changed(table, [board]).any()
    table[264:280, 264:280] = 116
    assert changes.changed(table, [board]).sum() == 4 * 4


def test_an_edge_that_trembles_is_no_change_but_a_part_at_it_is():
    changes, table = ChangeMap(), np.full((480, 640, 3), 220, np.uint8)
    table[:240] = 60
    changes.record_search(table, None)
    table[239, :200] = 220
    assert not changes.changed(table).any()
    table[240:248, 400:408] = 180
    assert changes.changed(table).sum() == 3 * 3


@pytest.mark.parametrize(("kind", "searches"), [(0, 0), (2, 1)], ids=["known", "unknown"])
def test_an_old_view_is_renewed_without_a_search_only_for_a_known_object(kind, searches):
    camera = CountingCamera("objects", fps=10)
    for _ in range(10):
        camera.labels(Part(50, kind))
    before = camera.work.copy()
    for number in range(10, 70):
        image = cv2.add(frame(0, [Part(50, kind)]).image, (8, 8, 8, 0))
        camera.runner.process(RecordedFrame(ns(number / 10), 0, image.copy))
    assert camera.work - before == Counter(embeddings=1, detections=searches)


def test_a_box_that_its_object_has_left_is_pending_though_its_colours_are_the_same():
    def show(number, pattern):
        image = frame(0, []).image
        image[80:120, 50:80] = (128 + 60 * pattern[..., None]).astype(np.uint8)
        return replace(frame(number / FPS, []), image=image)

    camera, stripes = DrawnCamera(regions="objects"), np.sin(np.indices((40, 30)) / 3)
    camera.pipeline.model = learned([(name, view(n)) for n, name in enumerate(["red", "blue"])])
    camera.pipeline.step(show(0, stripes[0]))
    request = camera.pipeline.request()
    camera.pipeline.apply(request, InferenceResult([(Part(50, score=0.9).detection, view(0))]))
    nouns = []
    for number in range(1, 12):
        camera.pipeline.step(show(number, stripes[int(number >= 5)]))
        nouns += [found.noun for found in camera.objects]
    assert (nouns[:4], nouns[5:]) == (["red"] * 4, ["pending"] * 6)


@pytest.mark.parametrize("step", [1, 3])
def test_while_the_camera_pans_only_what_is_new_is_searched(step):
    camera = CountingCamera("objects")
    camera.labels(Part(150), Part(300, 1))
    for number in range(1, 10):
        pan = step * number
        parts = [Part(150 - pan), Part(300 - pan, int(number < 9))]
        camera.pipeline.step(frame(number / FPS, parts, pan))
    request = camera.pipeline.request()
    assert [tracked.is_settled for tracked in request.tracked] == [True, False]
    assert request.changed[:, -1].all()
    assert not request.changed[:, : request.changed.shape[1] // 3].any()


@pytest.mark.parametrize(("regions", "again"), [("objects", 0), ("detections", 1)])
def test_only_a_given_box_is_embedded_again_though_nothing_seems_to_change(regions, again):
    camera = CountingCamera(regions, fps=10)
    for _ in range(60):
        camera.labels(Part(50))
    assert camera.work["embeddings"] == 1 + again


@pytest.mark.parametrize("regions", ["objects", "detections"])
@pytest.mark.parametrize("speed", [0, 3], ids=["still", "panning"])
@pytest.mark.parametrize("change", ["swap", "look-alike", "newcomer", "gone"])
@pytest.mark.parametrize("when", [31, 38])
def test_a_change_has_its_right_state_within_half_a_second(regions, speed, change, when):
    def labels(changed):
        pan = speed * camera.frames
        parts = [Part(400 - pan, kind=int(changed and change == "swap"))]
        parts += [Part(500 - pan, 1)] * (changed and change == "newcomer")
        parts = parts[changed and change == "gone" :]
        return camera.labels(*parts, pan=pan, striped=changed and change == "look-alike")

    camera = CountingCamera(regions)
    assert all(labels(False) == ["red"] for _ in range(when))
    assert camera.work["embeddings"] <= 2
    assert camera.work["detections"] <= 5
    right = {"swap": ["blue"], "look-alike": ["unknown"], "newcomer": ["red", "blue"], "gone": []}
    assert [labels(True) for _ in range(FPS)][FPS // 2 - 1 :] == [right[change]] * (FPS // 2 + 1)


@pytest.mark.parametrize("regions", ["objects", "detections"])
def test_where_every_frame_is_new_each_gets_its_own_answer(regions):
    camera, random = CountingCamera(regions, fps=10), np.random.default_rng(0)
    for _ in range(40):
        things = {left: random.integers(2) for left in (50, 250, 450) if random.random() < 0.6}
        seen = camera.labels(*(Part(left, thing) for left, thing in things.items()))
        assert seen == [["red", "blue"][thing] for thing in things.values()]


@pytest.mark.parametrize("regions", ["objects", "detections"])
def test_each_part_under_a_triggered_camera_gets_its_own_answer(regions):
    camera = CountingCamera(regions, fps=1)
    parts = [(0, False), (0, True), (1, False), (0, False), (0, True)]
    seen = [camera.labels(Part(50, thing), striped=striped)[0] for thing, striped in parts]
    assert seen == ["red", "unknown", "blue", "red", "unknown"]


@pytest.mark.parametrize("regions", ["objects", "detections"])
def test_an_object_that_turns_unknown_is_examined_again_at_once_and_only_once(regions):
    camera = CountingCamera(regions, fps=10)
    for _ in range(10):
        camera.labels(Part(50))
    work = []
    for _ in range(10):
        before = camera.work.copy()
        assert camera.labels(Part(50), striped=True) == ["unknown"]
        work.append(camera.work - before)
    one_look = Counter(embeddings=1, detections=int(regions == "objects"))
    assert work == [one_look] * 2 + [Counter()] * 8


def show_arm(camera, length, *parts):
    """Show an arm, in no taught colour, that hangs down from the upper edge. Return the labels."""
    at, camera.frames = camera.frames / camera.fps, camera.frames + 1
    image = frame(at, parts).image
    image[:length, 200:260] = COLOURS[2]
    scene = camera.runner.process(RecordedFrame(ns(at), ns(at), image.copy)).scene
    return sorted(found.noun for found in scene.objects)


def test_a_moving_arm_is_searched_seldom_but_hides_no_other_change():
    camera, lengths = CountingCamera("objects"), [*range(40, 70, 5), *range(70, 40, -5)] * 10
    assert show_arm(camera, 45) == ["unknown"]
    for length in lengths[:FPS]:
        show_arm(camera, length)
    assert camera.work["detections"] == 1
    assert [show_arm(camera, length, Part(500)) for length in lengths[FPS:][:4]][-1] == [
        "red",
        "unknown",
    ]
    assert "unknown" not in [show_arm(camera, 0, Part(500)) for _ in range(FPS // 2)][-1]


def test_each_frame_of_a_slow_camera_is_searched_though_an_arm_moves():
    camera = CountingCamera("objects", fps=1)
    for length in 40, 70, 40, 70:
        show_arm(camera, length)
    assert camera.work["detections"] == 4


def test_a_change_too_slow_to_see_between_frames_is_searched_every_two_seconds():
    camera = CountingCamera("objects")
    for number in range(3 * FPS):
        image = frame(0, []).image
        image[40:70, 200:230] = 100 + number
        camera.runner.process(RecordedFrame(ns(number / FPS), 0, image.copy))
    assert camera.work["detections"] == 2


def test_a_stray_box_on_a_still_picture_does_not_last():
    camera = CountingCamera("objects", fps=10)
    camera.detect_batch = lambda _: [[Detection(Box(300, 80, 30, 40), "part", 0.9)]]
    camera.embed_crops = lambda crops: [view(9) for _ in crops]
    assert camera.labels() == ["unknown"]
    camera.detect_batch = lambda _: [[]]
    assert [camera.labels() for _ in range(50)][-1] == []


def test_a_still_object_that_was_found_in_part_is_embedded_again_once_found_whole():
    camera = CountingCamera("objects")
    camera.detect_batch = lambda _: [[Detection(Box(50, 90, 30, 30), "part", 0.9)]]
    for _ in range(FPS):
        camera.labels(Part(50), striped=True)
    del camera.detect_batch
    # The pixels are the same, so it takes a lesson to have the frame searched again.
    patches = PatchBank(background=np.eye(1, PATCH_DIMENSIONS, dtype=np.float32))
    camera.pipeline.model = replace(camera.pipeline.model, patches=patches)
    labels = camera.labels(Part(50), striped=True)
    assert (camera.work["embeddings"], labels) == (2, ["unknown"])


def test_a_change_during_inference_is_not_lost_with_its_result():
    camera = DrawnCamera()
    for number in range(5):
        camera.process(number / FPS, Part(50))
    complete = camera.step(5 / FPS, Part(50))
    for number in (6, 7, 8):
        shown = frame(number / FPS, [Part(50)])
        shown.image[85:88, 52:78] *= number == 6
        camera.pipeline.step(shown)
    complete()
    assert camera.pipeline.needs_inference()


def test_a_swap_in_a_zone_within_a_zone_is_a_change_of_both():
    zones = [Zone(name="tray", box=(30, 60, 90, 80)), Zone(name="slot", box=(50, 80, 30, 40))]
    camera = DrawnCamera(zones, regions="zones")
    for number in range(3):
        camera.process(number / FPS, Part(50), Part(50))
    camera.pipeline.step(frame(3 / FPS, [Part(50, kind=1)]))
    assert [tracked.view for tracked in camera.pipeline.request().tracked] == [None, None]
