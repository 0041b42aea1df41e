"""What is skipped, and that nothing is hidden by it. The networks are stand-ins that count."""

from collections import Counter

import cv2
import numpy as np
import pytest
from puppets import PAINTS, Puppet, Theatre, frame
from samples import SPACE, learned, ns, view

from novelty_ros.detection.zones import Zone
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.inline import InlineRunner
from novelty_ros.types.box import Box, Detection

FPS = 30
NOISE = np.random.default_rng(0).integers(0, 5, (7, 200, 640, 3), np.uint8)


class Stage:
    """It sees a puppet by its paint, and a look-alike by a stripe."""

    space = SPACE

    def __init__(self, regions):
        self.work, self.frames = Counter(), 0
        pipeline = Theatre(regions=regions).pipeline
        pipeline.model = learned([(name, view(n)) for n, name in enumerate(["red", "blue"])])
        self.runner = InlineRunner(
            pipeline, InferenceEngine(self, self if regions == "objects" else None)
        )

    def detect_batch(self, pictures):
        self.work["searches"] += 1
        painted = (np.ptp(pictures[0].pixels, axis=2) > 150).astype(np.uint8)
        stats = cv2.connectedComponentsWithStats(painted)[2][1:, :4].tolist()
        return [[Detection(Box(*box), "part", 0.9) for box in stats]]

    def embed_crops(self, crops):
        self.work["embeddings"] += len(crops)
        edges = [c.picture.pixels[int(c.box.top) + 3 :, int(c.box.left) + 3] for c in crops]
        things = [np.abs(edge[0].astype(int) - PAINTS).sum(axis=1).argmin() for edge in edges]
        return [view(9 if e[3].sum() < 50 else t) for e, t in zip(edges, things, strict=True)]

    def labels(self, *puppets, pan=0, striped=False):
        at, self.frames = self.frames / FPS, self.frames + 1
        shown = frame(at, puppets, pan)
        if striped:
            shown.image[85:88, round(puppets[0].left) + 2 : round(puppets[0].left) + 28] = 0
        image = cv2.add(shown.image, NOISE[self.frames % len(NOISE)])
        played = self.runner.process(
            RecordedFrame(ns(at), ns(at), image.copy, detections=shown.detections)
        )
        objects = sorted(played.scene.objects, key=lambda found: found.box.left)
        return [found.recognition.label or found.recognition.state.value for found in objects]


@pytest.mark.parametrize("regions", ["objects", "detections"])
def test_a_still_scene_costs_almost_nothing(regions):
    stage = Stage(regions)
    assert all(stage.labels(Puppet(50), Puppet(300, 1)) == ["red", "blue"] for _ in range(120))
    assert stage.work["embeddings"] == 2
    assert stage.work["searches"] <= 3


@pytest.mark.parametrize("regions", ["objects", "detections"])
@pytest.mark.parametrize("speed", [0, 3], ids=["still", "panning"])
@pytest.mark.parametrize("change", ["swap", "look-alike", "newcomer", "gone"])
@pytest.mark.parametrize("when", [31, 38])
def test_a_change_has_its_right_state_within_half_a_second(regions, speed, change, when):
    def labels(changed):
        pan = speed * stage.frames
        puppets = [Puppet(400 - pan, thing=int(changed and change == "swap"))]
        puppets += [Puppet(500 - pan, 1)] * (changed and change == "newcomer")
        puppets = puppets[changed and change == "gone" :]
        return stage.labels(*puppets, pan=pan, striped=changed and change == "look-alike")

    stage = Stage(regions)
    assert all(labels(False) == ["red"] for _ in range(when))
    assert stage.work["embeddings"] <= 2
    assert stage.work["searches"] <= 5
    right = {"swap": ["blue"], "look-alike": ["unknown"], "newcomer": ["red", "blue"], "gone": []}
    assert [labels(True) for _ in range(FPS)][FPS // 2 - 1 :] == [right[change]] * (FPS // 2 + 1)


@pytest.mark.parametrize("regions", ["objects", "detections"])
def test_where_every_frame_is_new_each_gets_its_own_answer(regions, monkeypatch):
    monkeypatch.setitem(globals(), "FPS", 10)
    stage, random = Stage(regions), np.random.default_rng(0)
    for _ in range(40):
        things = {left: random.integers(2) for left in (50, 250, 450) if random.random() < 0.6}
        seen = stage.labels(*(Puppet(left, thing) for left, thing in things.items()))
        assert seen == [["red", "blue"][thing] for thing in things.values()]


@pytest.mark.parametrize("regions", ["objects", "detections"])
def test_each_part_under_a_triggered_camera_gets_its_own_answer(regions, monkeypatch):
    monkeypatch.setitem(globals(), "FPS", 1)
    stage, parts = Stage(regions), [(0, False), (0, True), (1, False), (0, False), (0, True)]
    seen = [stage.labels(Puppet(50, thing), striped=striped)[0] for thing, striped in parts]
    assert seen == ["red", "unknown", "blue", "red", "unknown"]


def test_a_still_object_that_was_found_in_part_is_embedded_again_once_found_whole():
    stage = Stage("objects")
    stage.detect_batch = lambda _: [[Detection(Box(50, 90, 30, 30), "part", 0.9)]]
    for _ in range(FPS):
        stage.labels(Puppet(50), striped=True)
    del stage.detect_batch
    while not stage.work["searches"]:
        labels = stage.labels(Puppet(50), striped=True)
    assert (stage.work["embeddings"], labels) == (2, ["unknown"])


def test_a_change_during_a_job_is_not_lost_with_its_result():
    theatre = Theatre()
    for number in range(5):
        theatre.play(number / FPS, Puppet(50))
    examine = theatre.show(5 / FPS, Puppet(50))
    for number in (6, 7, 8):
        shown = frame(number / FPS, [Puppet(50)])
        shown.image[85:88, 52:78] *= number == 6
        theatre.pipeline.step(shown)
    examine()
    assert theatre.pipeline.needs_inference()


def test_a_swap_in_a_zone_within_a_zone_is_a_change_of_both():
    zones = [Zone(name="tray", box=(30, 60, 90, 80)), Zone(name="slot", box=(50, 80, 30, 40))]
    theatre = Theatre(zones, regions="zones")
    for number in range(3):
        theatre.play(number / FPS, Puppet(50), Puppet(50))
    theatre.pipeline.step(frame(3 / FPS, [Puppet(50, thing=1)]))
    assert [followed.view for followed in theatre.pipeline.request().tracked] == [None, None]
