from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch
from drawn_camera import WALL, DrawnCamera, Part
from samples import monitor_of, ns, scene

from novelty_ros.detection.limits import MAX_BOXES
from novelty_ros.errors import BrokenFrameError
from novelty_ros.io.frame import Frame, RecordedFrame
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.models.request import InferenceResult
from novelty_ros.pipeline.image_health import CoverDetector
from novelty_ros.pipeline.inline import InlineRunner
from novelty_ros.tracking.scheduling.thumbnail import coarse_image
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.verdict import RuleState

MAY_BE_EMPTY = "the picture shows a bare surface or a covered lens"
RANDOM = np.random.default_rng(0)
SHADING = np.linspace(-30, 30, 640)[None, :, None]


def picture(level, noise=0.0, part=None):
    image = level + RANDOM.normal(0, noise, (480, 640, 3))
    if part is not None:
        image[200:212, 300:312] = part
    return image.clip(0, 255).astype(np.uint8)


def seen(image, regions="frame", *detections):
    pipeline = DrawnCamera(regions=regions).pipeline
    pipeline.step(Frame(0, WALL))
    pipeline.step(Frame(1, image, detections))
    return pipeline.scene()


def with_text(image, text, origin):
    return cv2.putText(image, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.9, (200, 200, 200), 2)


def why_covered(*images):
    detector = CoverDetector()
    found = [detector.update(coarse_image(image, 80)) for image in images]
    return [blindness and blindness.why for blindness in found]


@pytest.mark.parametrize("regions", ["frame", "objects", "detections"])
@pytest.mark.parametrize(
    ("image", "why"),
    [
        (picture(0), "black"),
        (picture(8, noise=8), "black"),
        (picture(253, noise=3), "blown out"),
        (picture(120), "featureless"),
        (picture(120 + SHADING, noise=4), "featureless"),
        (with_text(picture(4, noise=2), "2031-05-06 07:08:09", (8, 30)), "black"),
        (with_text(with_text(picture(4), "12:00:01", (250, 465)), "C", (600, 30)), "black"),
        (with_text(picture(90, noise=2), "Gate 2  07:08:09", (330, 460)), "featureless"),
    ],
)
def test_a_picture_that_shows_nothing_is_marked_and_has_no_objects(image, why, regions):
    blind = seen(image, regions, Detection(Box(9, 9, 50, 50)))
    assert (blind.blind, blind.objects) == (f"the picture is {why}", ())


def test_one_small_part_on_a_plain_surface_and_dim_footage_are_seen(cup):
    parts = [picture(3, 2, part=150), picture(252, 2, part=150), picture(120, 3, part=90)]
    assert [seen(image).blind for image in [*parts, cup[0] // 5]] == [None] * 4


@pytest.mark.parametrize(
    ("before", "after", "why"),
    [
        (picture(120 + SHADING, 3, part=20), picture(120 + SHADING, 3), None),
        (picture(120, 3, part=20), picture(70, 3), "the picture is featureless"),
        (picture(120, 3, part=20), picture(3, 2), "the picture is black"),
        (picture(3, 2, part=150), picture(3, 2), MAY_BE_EMPTY),
        (picture(120, 3), picture(120, 3), MAY_BE_EMPTY),
    ],
)
def test_a_bare_tray_is_told_from_a_cover_by_what_was_seen_before(before, after, why):
    assert why_covered(before, after, after)[1:] == [why] * 2


def test_a_lens_that_fogs_up_slowly_is_no_bare_tray(cup):
    fading = [np.uint8(140 + clarity * (cup[0] - 140.0)) for clarity in np.linspace(1, 0, 40)]
    assert why_covered(*fading)[-1] == "the picture is featureless"


def test_a_picture_that_may_be_empty_has_missing_parts_and_is_never_ok():
    monitor = monitor_of("{contains: {mug: 1}}", "{name: b, count: {max: 0}}")
    shown = scene(blind=MAY_BE_EMPTY, may_be_empty=True)
    for kit, nobody in monitor.check(shown, 0), monitor.check_stateless(shown):
        assert (kit.state, kit.why) == (RuleState.VIOLATED, "missing: 1 mug")
        assert (nobody.state, nobody.why) == (RuleState.NO_DATA, MAY_BE_EMPTY)


def test_perception_says_which_blind_pictures_may_be_empty():
    pipeline = DrawnCamera(regions="frame").pipeline
    pipeline.step(Frame(0, picture(120, 3)))
    assert (pipeline.scene().blind, pipeline.scene().why_unusable) == (MAY_BE_EMPTY, None)
    assert seen(picture(0)).why_unusable == "the picture is black"


def test_too_many_boxes_are_marked_whether_given_or_found():
    boxes = [Detection(Box(10, 10, 20, 20))] * (MAX_BOXES + 1)
    assert "the limit is 1000" in seen(WALL, "detections", *boxes).blind

    camera = DrawnCamera(regions="objects")
    camera.step(0)

    class Crowded(InferenceEngine):
        def start_search(self, _):
            return SimpleNamespace(run=list, focus=Box(0, 0, 1, 1))

    engine = Crowded(
        SimpleNamespace(embed_crops=list),
        SimpleNamespace(detect_batch=lambda _: [boxes], classes=()),
    )
    shown, _ = camera.pipeline.apply(request := camera.pipeline.request(), *engine.run([request]))
    assert "the limit is 1000" in shown.blind
    complete = camera.step(0.1, Part(50))
    assert camera.pipeline.scene().blind == shown.blind
    complete()
    assert camera.pipeline.scene().blind is None


def test_after_a_blind_frame_an_unsearched_one_is_not_taken_for_empty():
    camera = DrawnCamera(regions="objects")
    camera.process(0, Part(50))
    late = camera.step(0.1, Part(50))
    camera.pipeline.step(Frame(ns(0.2), np.zeros((200, 640, 3), np.uint8)))
    complete = camera.step(0.3, Part(50))
    late()
    assert camera.pipeline.scene() is None
    assert [found.id for found in complete()] == [1]


def wall(pan=0, noise=0):
    view = WALL[:, pan : pan + 640]
    return (view + RANDOM.normal(0, noise, view.shape)).round().clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("earlier", "settings", "frozen"),
    [
        pytest.param([wall(noise=1) for _ in range(3)], {}, True, id="a sensor"),
        pytest.param([wall(noise=15) for _ in range(3)], {}, True, id="a sensor at night"),
        pytest.param([wall(noise=1) for _ in range(3)], {"frozen_after": 0}, False, id="off"),
        pytest.param([], {}, False, id="a still simulator"),
        pytest.param([wall(pan=2 * n) for n in range(15)], {}, False, id="a simulator that pans"),
    ],
)
def test_one_picture_over_and_over_is_frozen_if_there_was_noise(earlier, settings, frozen):
    def blind(at, image):
        camera.pipeline.step(Frame(0, image, (Part(50).detection,), arrival=ns(at)))
        request = camera.pipeline.request()
        shown, sighting = camera.pipeline.apply(
            request, InferenceResult([(request.tracked[0].detection, Part(0).view)])
        )
        assert bool(shown.blind) != bool(sighting.unknown)
        return bool(shown.blind)

    camera = DrawnCamera(**settings)
    assert not any(blind(0, image) for image in earlier)
    assert [blind(at, wall(40)) for at in (1, 3, 5.9, 6, 7)] == [False] * 3 + [frozen] * 2
    assert not blind(8, wall(41))


def test_a_blind_scene_is_no_data_at_once_and_cannot_complete_a_violation():
    monitor = monitor_of("{count: {max: 0}, for: 4}", "{name: b, count: {max: 0}}")
    monitor.check(scene("mug"), 0)
    for at in (0.1, 1.5, 3):
        verdicts = monitor.check(scene(stamp=at, blind="it is black"), ns(at))
        assert {(v.state, v.why) for v in verdicts} == {(RuleState.NO_DATA, "it is black")}
    assert monitor.tick(ns(4)) == []
    states = [v.state.value for v in monitor.check(scene("mug", stamp=4.5), ns(4.5))]
    assert states == ["no_data", "violated"]


@pytest.mark.parametrize("fault", ["memory", "nan", "driver"])
def test_a_failed_pass_costs_one_frame(backbone, cup, monkeypatch, fault):
    def failing(inputs):
        if fault == "memory":
            raise torch.cuda.OutOfMemoryError
        if fault == "driver":
            raise RuntimeError("CUDA error: unspecified launch failure")
        return torch.full((len(inputs), 384), torch.nan)

    runner = InlineRunner(DrawnCamera(regions="frame").pipeline, InferenceEngine(backbone))
    with monkeypatch.context() as patch:
        patch.setattr(backbone, "_network", replace(backbone._network, module=failing))
        with pytest.raises(BrokenFrameError, match=r"no memory|not a number|launch failure"):
            runner.process(RecordedFrame(0, 0, cup[0].copy))
    (found,) = runner.process(RecordedFrame(ns(0.03), ns(0.03), cup[1].copy)).scene.objects
    assert found.recognition.state.value == "untrained"
