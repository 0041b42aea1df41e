from dataclasses import replace

import pytest
import yaml
from samples import ns, scene

from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import Rule
from novelty_ros.scene import Location, Regions


def monitor_of(rule):
    return Monitor([Rule.model_validate({"name": "it", **yaml.safe_load(rule)})], timeout=2)


def person(speed=None, name="unknown"):
    velocity = None if speed is None else (0.6 * speed, -0.8 * speed)
    return {"name": name, "detected": "person", "pixel_velocity": velocity}


NO_MUGS = "count: {label: Mug, max: 0}"
PEOPLE = "count: {detected: person, max: 1}"
SUM = "sum: {values: {mug: 0.1, bolt: 0.2}, equals: 0.3}"
PACE = "velocity: {detected: person, max: 100, unit: px/s}"
METRES = PACE.replace("px/s", "m/s")
SLOT = "count: {zone: left, label: mug, equals: 1}"
WHEN = "{count: {min: 2}, when: {count: {label: mug, max: 0}}}"


@pytest.mark.parametrize(
    ("rule", "seen", "state", "why"),
    [
        (NO_MUGS, scene("bolt", "unknown"), "ok", "count of Mug is 0, expected at most 0"),
        (NO_MUGS, scene("bolt", "mug"), "violated", "is 1 (mug #2), expected at most 0"),
        (NO_MUGS, scene("pending"), "no_data", "not examined yet: object #1"),
        (NO_MUGS, scene("mug", "pending"), "violated", "is 1 (mug #1)"),
        (NO_MUGS, scene(taught=["bolt"]), "no_data", "never taught: Mug"),
        ("count: {min: 1, max: 2}", scene("pending", "mug"), "ok", "at least 1 and at most 2"),
        ("count: {min: 1}", scene(), "violated", "count of objects is 0, expected at least 1"),
        ("count: {state: unknown, max: 0}", scene("unknown"), "violated", "unknown objects is 1"),
        ("count: {state: unknown, max: 0}", scene(taught=[]), "no_data", "nothing has been taught"),
        (PEOPLE, scene(person(), person(), taught=[]), "violated", "2 (person #1, person #2)"),
        (PEOPLE, scene(person(), {"name": "mug", "detected": "cup"}), "ok", "is 1"),
        (PEOPLE, scene("mug", regions=Regions.FRAME), "no_data", "needs a detector"),
        (PEOPLE, scene("mug"), "no_data", "the detector gave none"),
        (SUM, scene("mug", "bolt"), "ok", "sum is 0.3 (0.1 + 0.2), expected 0.3"),
        (SUM, scene("bolt", "bolt"), "violated", "sum is 0.4 (0.2 + 0.2), expected 0.3"),
        (SUM, scene("mug", "unknown"), "violated", "unknown and not counted: object #2"),
        (SUM, scene("mug", "bolt", "pending"), "no_data", "not examined yet"),
        (SUM, scene("mug", taught=["mug"]), "no_data", "never taught: bolt"),
        (PACE, scene(person(30), person(99)), "ok", "the fastest is person #2 at 99.0 px/s"),
        (PACE, scene(person(), person(150)), "violated", "person #2 moves at 150.0 px/s"),
        (PACE, scene(person(), person(30)), "no_data", "no speed for person #1: it is too new"),
        (PACE, scene(), "ok", "no person in view"),
        (PACE, scene("mug", regions=Regions.FRAME), "no_data", "a whole frame has no speed"),
        (
            METRES,
            scene(person(0) | {"location": Location(why_not="no depth")}),
            "no_data",
            "#1: no depth",
        ),
        (PEOPLE, scene(person(), "mug", regions=Regions.OBJECTS), "ok", "is 1"),
        (
            SLOT,
            replace(scene({"name": "mug", "zone": "Left"}, "mug"), zones=("Left",)),
            "ok",
            "count of mug in left is 1",
        ),
        (SLOT, scene("mug"), "no_data", "no zone called left"),
        (
            "velocity: {label: mug, max: 1, unit: px/s}",
            scene(person(50, "pending")),
            "no_data",
            "not examined yet",
        ),
        (WHEN, scene("bolt"), "violated", "expected at least 2"),
        (WHEN, scene("mug"), "no_data", "its `when` does not hold: count of mug is 1"),
    ],
)
def test_a_verdict_and_its_sentence(rule, seen, state, why):
    (verdict,) = monitor_of(rule).check(seen, 0)
    assert (verdict.state.value, verdict.camera) == (state, "front")
    assert verdict.score == {"ok": 0, "violated": 1, "no_data": None}[state]
    assert why in verdict.why


def test_a_verdict_names_its_objects():
    assert monitor_of(NO_MUGS).check(scene("mug", "bolt", "mug"), 0)[0].objects == (1, 3)


@pytest.mark.parametrize(
    ("frames", "violated"),
    [
        pytest.param([(0, 0, 1), (0.9, 0.9, 1), (1, 1, 1)], [0, 0, 1], id="lasts"),
        pytest.param([(0, 0, 1), (0.5, 0.5, 0), (1, 1, 1)], [0, 0, 0], id="interrupted"),
        pytest.param([(0, 0, 1), (5, 5, 1), (6, 6, 1)], [0, 0, 1], id="gap"),
        pytest.param([(0, 60, 1), (1, 0, 1), (2, 1, 1)], [0, 0, 1], id="bag loops"),
        pytest.param([(9, 9, 1), (8, 8, 1), (9, 9, 1)], [0, 0, 1], id="clock goes back"),
        pytest.param([(0, 0, 1), (1, 0, 1)], [0, 1], id="zero stamps"),
    ],
)
def test_for_needs_an_unbroken_stretch(frames, violated):
    monitor = monitor_of("{count: {max: 0}, for: 1}")
    verdicts = [
        monitor.check(scene(*["mug"] * mugs, stamp=stamp), ns(now))[0]
        for now, stamp, mugs in frames
    ]
    assert [verdict.state.value == "violated" for verdict in verdicts] == violated


def test_silence_is_no_data_for_that_camera_whatever_its_stamps_say():
    monitor = monitor_of(NO_MUGS)
    assert "no scene has arrived" in monitor.tick(0)[0].why
    monitor.check(scene(stamp=3600), ns(1))
    assert monitor.tick(ns(2)) == []
    monitor.check(scene(camera="rear"), ns(3))
    assert [(v.camera, v.state.value) for v in monitor.tick(ns(4))] == [("front", "no_data")]


def test_for_is_not_ok_for_ever_on_a_camera_slower_than_the_timeout():
    monitor = monitor_of("{count: {max: 0}, for: 1}")
    verdicts = [monitor.check(scene("mug", stamp=at), ns(at))[0] for at in (0, 3, 6)]
    assert [verdict.state.value for verdict in verdicts] == ["ok", "no_data", "no_data"]


def test_a_camera_that_never_starts_is_no_data_while_another_runs():
    monitor = Monitor(monitor_of(NO_MUGS).rules, timeout=2, cameras=["front", "rear"])
    monitor.check(scene(), 0)
    assert [(v.camera, v.state.value) for v in monitor.tick(0)] == [("rear", "no_data")]
