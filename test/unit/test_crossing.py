from dataclasses import replace

import numpy as np
import pytest
import yaml
from samples import monitor_of, ns, scene

from novelty_ros.errors import NoveltyError
from novelty_ros.rules.external_scenes import ExternalScenes
from novelty_ros.rules.rule import parse_rules
from novelty_ros.types.box import Box, ExternalDetection

LINE = "line: [[100, 0], [100, 200]]"
RIGHT, LEFT = [60, 80, 97, 120, 140], [140, 120, 103, 80, 60]


class Door:
    """A monitor with one rule for an upright line, on a camera at 10 Hz."""

    def __init__(self, keys="max: 1", more=""):
        self.monitor, self.time = monitor_of(f"{{crossing: {{{LINE}, {keys}}}, {more}}}"), 0

    def show(self, *things, **fields):
        """Each thing is an id, an x and optionally a y and a label."""
        self.time += 0.1
        objects = []
        for number, x, y, name in (thing + (100, "mug")[len(thing) - 2 :] for thing in things):
            (found,) = scene({"name": name, "box": Box(x - 25, y - 25, 50, 50)}).objects
            objects.append(replace(found, id=number))
        self.scene = scene(stamp=self.time, objects=tuple(objects), **fields)
        (self.verdict,) = self.monitor.check(self.scene, ns(self.time))
        return self.verdict.state.value, self.verdict.value

    def walk(self, xs, number=1, y=100, name="mug"):
        return [self.show((number, x, y, name)) for x in xs][-1]

    def wait(self, seconds, **fields):
        return [self.show(**fields) for _ in range(round(10 * seconds))][-1]

    def reload(self, keys, name="it"):
        rule = {"name": name, "crossing": yaml.safe_load(f"{{{keys}}}")}
        self.monitor.set_rules(parse_rules([rule]))
        return self.wait(0.2)


@pytest.mark.parametrize(
    ("keys", "xs", "y", "count"),
    [
        ("", RIGHT + LEFT + RIGHT, 100, 3),
        ("direction: right", RIGHT + LEFT + RIGHT, 100, 2),
        ("direction: left", RIGHT + LEFT + RIGHT, 100, 1),
        ("", [60, 100, 100, 140], 100, 1),
        ("", [60, *[95, 105] * 20, 60], 100, 0),
        ("", [60, *[95, 105] * 20, 140], 100, 1),
        ("", [95, 105] * 20, 100, 0),
        ("", RIGHT, 210, 0),
        ("label: bolt", RIGHT, 100, 0),
        ("label: [bolt, mug]", RIGHT, 100, 1),
    ],
)
def test_centres_that_cross_between_the_ends_count_and_jitter_does_not(keys, xs, y, count):
    assert Door(f"max: 9, {keys}").walk(xs, y=y) == ("ok", count)


@pytest.mark.parametrize("seed", range(8))
def test_a_direction_is_the_pictures_whichever_way_the_line_is_drawn(seed):
    random, door = np.random.default_rng(seed), Door()
    ends = random.permutation([[0, random.uniform(50, 150)], [200, random.uniform(50, 150)]])
    door.reload(f"line: {ends.tolist()}, direction: down, max: 9", "down")
    values = [door.show((1, 100, y))[1] for y in (0, 200, 0, 200)]
    assert values == [0, 1, 1, 2]


def test_only_crossings_in_the_rules_zone_count_even_if_the_line_is_its_edge():
    door = Door("max: 9", "zone: [[100, 0], [200, 0], [100, 100]]")
    assert door.walk(RIGHT + LEFT, y=30) == ("ok", 2)
    assert door.walk(RIGHT, y=150) == ("ok", 2)


def test_a_violation_lasts_until_the_reset_which_keeps_the_sides():
    door = Door()
    assert door.walk(RIGHT + LEFT) == ("violated", 2)
    assert door.verdict.objects == (1,)
    assert door.wait(6) == ("violated", 2)
    assert door.monitor.check_stateless(door.scene)[0].value == 2
    door.walk([60, 80], 2)
    assert door.monitor.reset_counts(ns(door.time)) == "reset the count of it"
    assert door.walk([120], 2) == ("ok", 1)
    for wrong, why in [({"rule": "ti"}, "there is it"), ({"camera": "rear"}, "there is front")]:
        with pytest.raises(NoveltyError, match=why):
            door.monitor.reset_counts(0, **wrong)


def test_a_window_forgets_and_its_minimum_waits_until_it_is_full():
    door = Door("equals: 1, window: 2")
    assert door.wait(1) == ("no_data", 0)
    assert door.walk(RIGHT) == ("ok", 1)
    assert door.wait(1.7) == ("ok", 1)
    assert door.wait(0.5) == ("violated", 0)
    assert door.verdict.why == "crossings of objects in the last 2 s: 0, expected 1"


def silence(door):
    door.time += 3
    return {}


def blindness(door, **fields):
    door.wait(1, blind="it is black", **fields)
    return {}


def bag_loop(door):
    door.time = -9
    return {}


@pytest.mark.parametrize(
    "gap",
    [
        silence,
        blindness,
        lambda d: blindness(d, may_be_empty=True),
        bag_loop,
        lambda _: {"last_cut": 9},
    ],
)
def test_after_a_gap_a_count_is_only_a_lower_bound(gap):
    doors = [Door(keys) for keys in ("max: 1", "max: 0", "min: 1", "min: 2", "max: 1, window: 9")]
    for door in doors:
        door.walk(RIGHT)
        door.wait(2.5, **(after := gap(door)))
    states = [door.verdict.state.value for door in doors]
    assert states == ["no_data", "violated", "ok", "no_data", "no_data"]
    assert [door.verdict.value for door in doors] == [1] * 5
    assert doors[-1].wait(9, **after) == ("ok", 0)
    assert doors[0].wait(9, **after) == ("no_data", 1)
    doors[0].monitor.reset_counts(ns(doors[0].time))
    assert doors[0].show(**after) == ("ok", 0)


def test_a_few_blind_frames_and_a_blind_start_do_no_harm():
    door = Door()
    door.wait(3, blind="no model yet")
    door.walk([60, 80])
    door.wait(0.2, blind="it is black")
    assert door.walk([120]) == ("ok", 1)


@pytest.mark.parametrize(
    ("before", "after", "number", "result"),
    [
        pytest.param([60, 80], [130, 150], 1, ("violated", 1), id="hidden, with the same id"),
        pytest.param([60, 80], [130, 150], 2, ("no_data", 0), id="hidden, with a new id"),
        pytest.param([60, 80], [80, 60], 2, ("ok", 0), id="a new id on the same side"),
        pytest.param([60, 80], [600, 620], 2, ("ok", 0), id="somebody else, far away"),
        pytest.param([60, 80, 104], [], 2, ("no_data", 0), id="gone just past the line"),
        pytest.param([], [98, 130], 2, ("no_data", 0), id="first seen on the line"),
    ],
)
def test_a_crossing_that_a_lost_track_may_hide_is_never_ok(before, after, number, result):
    door = Door("max: 0")
    for x in before:
        door.show((1, x))
    door.wait(0.5)
    for x in after:
        door.show((number, x))
    assert door.wait(0.2) == result
    assert door.wait(5) == result


@pytest.mark.parametrize("seed", range(20))
def test_on_a_random_walk_with_lost_ids_no_verdict_contradicts_the_true_count(seed):
    random, door = np.random.default_rng(seed), Door("max: 2")
    x, number, crossings = 70, 1, 0
    for _ in range(80):
        before, x = x, int(np.clip(x + random.choice([-20, 20]), 50, 150))
        crossings += (before < 100) != (x < 100) and door.time > 0
        number += int(random.random() < 0.1)
        state, value = door.show((number, x))
        assert value <= crossings
        assert state != ("ok" if crossings > 2 else "violated")


def test_an_object_that_is_too_fast_to_track_is_never_ok():
    door = Door("max: 0")
    assert [door.show((x, x)) for x in (10, 300)][-1] == ("no_data", 0)


def test_an_object_that_gets_its_old_id_back_counts_once():
    door = Door()
    door.walk([40, 50])
    door.walk(RIGHT, 2)
    assert door.walk([150, 160]) == ("ok", 1)


@pytest.mark.parametrize(("name", "result"), [("mug", ("violated", 1)), ("bolt", ("ok", 0))])
def test_a_crossing_waits_for_the_objects_label(name, result):
    door = Door("label: mug, max: 0")
    assert door.walk(RIGHT, name="pending") == ("no_data", 0)
    assert door.walk([150, 160], name=name) == result


def test_a_label_that_flickers_at_the_line_still_counts():
    door = Door("label: mug, max: 9")
    door.walk([40, 60, 80])
    assert door.walk([120], name="unknown") == ("ok", 1)


@pytest.mark.parametrize(
    ("keys", "name", "result"),
    [
        (f"{LINE}, max: 1", "it", ("violated", 2)),
        (f"{LINE}, max: 5", "it", ("ok", 2)),
        (f"{LINE}, max: 1", "renamed", ("violated", 2)),
        ("line: [[101, 0], [101, 200]], max: 1", "it", ("no_data", 0)),
        (f"{LINE}, label: mug, max: 1", "it", ("no_data", 0)),
    ],
)
def test_editing_the_rule_never_clears_its_count_silently(keys, name, result):
    door = Door()
    door.walk(RIGHT + LEFT)
    assert door.reload(keys, name) == result


def test_a_when_can_count_too():
    door = Door()
    door.monitor = monitor_of(f"{{count: {{max: 9}}, when: {{crossing: {{{LINE}, min: 1}}}}}}")
    assert [door.walk(xs) for xs in (RIGHT[:2], RIGHT[2:])] == [("no_data", None), ("ok", 1)]


@pytest.mark.parametrize(
    ("key", "period", "result"),
    [("a", 0.1, ("ok", 1)), ("a", 0, ("ok", 1)), ("", 0.1, ("no_data", 0))],
)
def test_another_detector_needs_ids_but_no_stamps(key, period, result):
    monitor, scenes = Door("detected: [car, bus], max: 9").monitor, ExternalScenes("yolo")
    for n, x in enumerate(RIGHT):
        boxes = [ExternalDetection(Box(x - 25, 50, 50, 50), [("bus", 1)], key)]
        (verdict,) = monitor.check(scenes.scene(ns(n * period), boxes), ns(n / 10))
    assert (verdict.state.value, verdict.value) == result
