import math

import pytest
from samples import monitor_of, ns

from novelty_ros.errors import BrokenFrameError
from novelty_ros.rules.external_scenes import ExternalScenes
from novelty_ros.types.box import Box, ExternalDetection


def person(left=0, track="", scores=(("person", 0.3),)):
    return ExternalDetection(Box(left, 0, 20, 20), scores, track)


def play(rule, frames):
    monitor, scenes = monitor_of(rule), ExternalScenes("yolo")
    return [monitor.check(scenes.scene(ns(n / 10), f), ns(n / 10))[0] for n, f in enumerate(frames)]


@pytest.mark.parametrize("key", ["label", "detected"])
def test_a_box_counts_in_full_whatever_the_detectors_scale(key):
    detections = [
        person(),
        person(scores=[("Person", 87.0)]),
        person(scores=[("person", math.nan)]),
    ]
    (verdict,) = play(f"count: {{{key}: person, max: 2}}", [detections])
    assert (verdict.state.value, verdict.score, verdict.objects) == ("violated", 1, (1, 2, 3))


def test_several_classes_share_a_box_and_our_own_unknown_is_one():
    (verdict,) = play("contains: {cat: 1}", [[person(scores=[("dog", 0.1), ("cat", 0.3)])]])
    assert (verdict.state.value, verdict.score) == ("ok", pytest.approx(0.25))
    (verdict,) = play("count: {state: unknown, max: 0}", [[person(scores=[("unknown", 0.9)])]])
    assert verdict.state.value == "violated"


@pytest.mark.parametrize(
    ("lefts", "limit", "why"),
    [
        pytest.param([0, 5, 10, 15], 40, "person #7 moves at 50.0 px/s", id="steady"),
        pytest.param([0] * 6 + [200] * 3, 1000, "jumped 200 px in 0.10 s", id="a jump"),
        pytest.param([0] * 6 + [200] + [0] * 9, 20, None, id="one stray box"),
    ],
)
def test_speeds_follow_the_detectors_ids(lefts, limit, why):
    frames = [[person(x, "7"), *[person(scores=[("chair", 1)])] * 2] for x in lefts]
    verdicts = play(f"velocity: {{label: person, max: {limit}, unit: px/s}}", frames)
    violations = [verdict.why for verdict in verdicts if verdict.state.value == "violated"]
    assert why in violations[0] if why else not violations


@pytest.mark.parametrize("track", ["", "0"])
def test_there_is_no_speed_without_ids_of_their_own(track):
    frames = [[person(x, track), person(300, track)] for x in (0, 50, 100)]
    assert "gives it no id" in play("velocity: {max: 1, unit: px/s}", frames)[-1].why


@pytest.mark.parametrize("detections", [[person(math.nan)], [person()] * 1001])
def test_a_bad_message_is_refused(detections):
    with pytest.raises(BrokenFrameError):
        ExternalScenes("yolo").scene(0, detections)
