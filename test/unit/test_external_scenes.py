import math

import numpy as np
import pytest
from samples import monitor_of, ns

from novelty_ros.config.tuning.geometry import PixelVelocityTuning
from novelty_ros.errors import BrokenFrameError
from novelty_ros.geometry.pixel_velocity import Waypoint, box_velocity
from novelty_ros.rules.external_scenes import ExternalScenes
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import load_rules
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


@pytest.mark.parametrize(
    ("wanted", "given", "state", "why"),
    [
        ("persn", "person", "no_data", "has given person, but never persn"),
        ("dgo", "dog", "no_data", "has given dog, but never dgo"),
        ("person", "0", "no_data", "gives numbers as classes"),
        ("part_2", "part_1", "ok", "is 0"),
        ("cat", "car", "ok", "is 0"),
    ],
)
@pytest.mark.parametrize("key", ["label", "detected"])
def test_a_misspelt_class_is_no_data_from_when_the_right_one_is_seen(
    key, wanted, given, state, why
):
    verdicts = play(f"count: {{{key}: {wanted}, max: 0}}", [[], [person(scores=[(given, 1)])], []])
    assert [verdict.state.value for verdict in verdicts] == ["ok", state, state]
    assert why in verdicts[-1].why


def test_two_classes_in_one_label_are_no_data():
    (verdict,) = play("count: {label: 'person, dog', max: 0}", [[person()]])
    assert (verdict.state.value, "[person, dog]" in verdict.why) == ("no_data", True)


def test_the_speeds_of_many_boxes_are_those_of_each_alone():
    random, scenes, paths = np.random.default_rng(0), ExternalScenes("yolo"), {}
    for stamp in np.cumsum(random.integers(ns(0.02), ns(0.2), 40)).tolist():
        keys = [str(key) for key in range(9) if random.random() < 0.8]
        boxes = [person(5 * random.standard_t(1) + stamp / 1e7, key) for key in keys]
        for found in scenes.scene(stamp, boxes).objects:
            (path := paths.setdefault(found.id, [])).append(Waypoint(stamp, found.box))
            velocity, error = box_velocity(path, PixelVelocityTuning())
            assert found.pixel_velocity == pytest.approx(velocity)
            assert found.pixel_speed_error == pytest.approx(error)


def test_classes_that_the_file_lists_are_no_typos(tmp_path):
    (file := tmp_path / "rules.yaml").write_text(
        "classes: [car, cart]\nrules: [{name: it, count: {detected: cart, max: 0}}]"
    )
    seen = ExternalScenes("yolo").scene(0, [person(scores=[("car", 1)])])
    assert Monitor(load_rules(file), 2).check(seen, 0)[0].state.value == "ok"


@pytest.mark.parametrize(("stamp", "state"), [(ns(7), "no_data"), (0, "ok")])
def test_a_detector_that_repeats_one_stamp_is_stale_unless_it_sets_none(stamp, state):
    monitor, scenes = monitor_of("count: {max: 0}"), ExternalScenes("yolo")
    verdicts = [monitor.check(scenes.scene(stamp, []), ns(n / 2))[0] for n in range(7)]
    assert [verdict.state.value for verdict in verdicts] == ["ok"] * 5 + [state] * 2
    assert monitor.check_stateless(scenes.scene(stamp, []))[0].state.value == state
    assert monitor.check(scenes.scene(ns(8), []), ns(3.5))[0].state.value == "ok"
