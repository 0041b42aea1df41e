from dataclasses import replace

import pytest
from samples import monitor_of, scene, seen_as

from novelty_ros.config.shapes import parse_shape
from novelty_ros.rules.kinds import all_kinds
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Candidate, Jump, Location, Regions


def person(speed=None, name="untrained"):
    velocity = None if speed is None else (0.6 * speed, -0.8 * speed)
    return {"name": name, "detected": "person", "pixel_velocity": velocity}


NO_MUGS = "count: {label: Mug, max: 0}"
PEOPLE = "count: {detected: person, max: 1}"
SUM = "sum: {values: {mug: 0.1, bolt: 0.2}, equals: 0.3}"
PACE = "velocity: {detected: person, max: 100, unit: px/s}"
METRES = PACE.replace("px/s", "m/s")
SLOT = "{count: {label: mug, equals: 1}, zone: left}"
KIT = "contains: {mug: 1, Bolt: 2}"
MEMORY = "memory: {seen: [{mug: 1, bolt: 2}, {bolt: 4}, {}]}"
RED = "attribute: {label: mug, has: {Colour: red}}"
INSIDE = "part_of: {part: {label: bolt}, whole: {label: mug}}"
REQUIRED = "part_of: {part: {label: bolt}, whole: {label: mug}, required: true}"
BUT_UNKNOWN = "contains: {mug: 1, ignore: unknown}"
BUT_UNLISTED = "contains: {mug: 1, bolt: 0, ignore: unlisted}"
FAR = "{count: {max: 0}, zone: [400, 0, 99, 99]}"
LEFT = "{count: {equals: 1}, zone: [0, 0, 50, 50], when: {count: {min: 2}}}"
WHEN = "{count: {min: 2}, when: {count: {label: mug, max: 0}}}"


def coloured(name, value, novelty=0.0):
    thing = {"name": name, "has": {"colour": seen_as(novelty, **{value: 1})}}
    return scene(thing, attributes=("colour=blue", "colour=red"))


def at(name, *box):
    return {"name": name, "box": Box(*box)}


BLUE_MUG = replace(seen_as(0.95, mug=1), but_for_colour=Candidate("mug", 1))
ZONES = ("table", Box(0, 0, 640, 480)), ("Left", Box(0, 0, 50, 50))
RAMP = "{count: {max: 0}, zone: [[0, 0], [99, 0], [0, 99]]}"
DOOR = "crossing: {line: [[50, 0], [50, 50]], max: 0}"
CORNER = (("corner", parse_shape([[99, 9], [99, 99], [9, 99]])),)
ROWS = [
    (RAMP, scene(at("mug", 20, 20, 10, 10)), "violated", "is 1"),
    (RAMP, scene(at("mug", 70, 70, 10, 10)), "ok", "is 0"),
    (RAMP, scene(zones=CORNER), "no_data", "outside the zones that perception watches"),
    ("{count: {max: 0}, zone: corner}", scene(at("mug", 20, 20, 9, 9), zones=CORNER), "ok", "is 0"),
    (DOOR, scene(), "ok", "crossings of objects in the 0 s since the count began: 0"),
    (DOOR, scene(zones=ZONES[1:]), "no_data", "or on their edge: Left"),
    (DOOR, scene(picture=Box(0, 0, 40, 40)), "no_data", "outside the 40x40 picture"),
    (DOOR, scene(regions=Regions.FRAME), "no_data", "fixed boxes cross no line"),
    ("count: {label: [mug, bolt], max: 1}", scene("mug", "bolt"), "violated", "mug or bolt is 2"),
    ("count: {label: [mug, blot], max: 1}", scene(), "no_data", "never taught: blot"),
    (
        "count: {label: [mug, bolt], max: 0}",
        scene(seen_as(mug=0.5, bolt=0.5)),
        "violated",
        "mug or bolt is 1",
    ),
    ("count: {detected: [dog, person], max: 0}", scene(person()), "violated", "or person is 1"),
    (KIT, scene("bolt", "mug", "bolt"), "ok", "complete: 2 bolt, 1 mug"),
    (KIT, scene("bolt", "mug"), "violated", "missing: 1 Bolt"),
    (KIT, scene("bolt", "bolt", "bolt"), "violated", "1 mug; extra: 1 bolt (of bolt #1, "),
    (KIT, scene("bolt", "mug", "bolt", "unknown"), "violated", "foreign: unknown #4"),
    (KIT, scene("bolt", "mug", "bolt", "nut"), "violated", "extra: 1 nut (nut #4)"),
    (KIT, scene("bolt", "pending"), "no_data", "not examined yet"),
    (KIT, scene(taught=["mug", "bolts"]), "no_data", "Bolt; did you mean bolts?"),
    ("contains: {}", scene(), "ok", "complete: nothing"),
    ("contains: {counts: 1}", scene("counts", taught=["counts"]), "ok", "1 counts"),
    (MEMORY, scene("bolt", "mug", "bolt"), "ok", "seen before: 2 bolt, 1 mug"),
    (MEMORY, scene(), "ok", "seen before: nothing"),
    (MEMORY, scene(*["bolt"] * 3), "violated", "never seen: 3 bolt; against the nearest"),
    (MEMORY, scene(*["bolt"] * 4, "unknown"), "violated", "foreign: unknown #5"),
    (RED, coloured("mug", "red"), "ok", "mug #1: Colour is red"),
    (RED, coloured("mug", "blue"), "violated", "mug #1: Colour is blue, expected red"),
    (RED, coloured("mug", "red", 1.0), "violated", "is like none that was taught"),
    (RED, coloured(BLUE_MUG, "blue"), "violated", "unknown #1: Colour is blue"),
    (RED, coloured("bolt", "blue"), "ok", "no mug in view"),
    (RED, coloured("pending", "red"), "no_data", "not examined yet"),
    (RED, scene("mug"), "no_data", "never taught: Colour=red"),
    (INSIDE, scene(at("mug", 0, 0, 99, 99), "bolt"), "ok", "bolt #2 is within mug #1"),
    (INSIDE, scene(at("mug", 5, 0, 99, 99), "bolt"), "violated", "within no mug: bolt #2"),
    (INSIDE, scene("mug", at("bolt", 0, 0, 11, 11)), "violated", "within no mug"),
    (INSIDE, scene(at("pending", 0, 0, 99, 99), "bolt"), "no_data", "examined yet: pending #1"),
    (INSIDE, scene(at("mug", 0, 0, 99, 99), "pending"), "ok", "is within"),
    (INSIDE, scene(), "ok", "nothing was checked: no bolt in view"),
    (REQUIRED, scene(at("mug", 0, 0, 99, 99)), "violated", "missing: no bolt in view"),
    (REQUIRED, scene("pending"), "no_data", "not examined yet"),
    (REQUIRED, scene(at("mug", 0, 0, 99, 99), "bolt"), "ok", "is within"),
    (BUT_UNKNOWN, scene("mug", "unknown"), "ok", "complete: 1 mug, 1 unknown"),
    (BUT_UNKNOWN, scene("mug", "unknown", "bolt"), "violated", "extra: 1 bolt (bolt #3)"),
    (BUT_UNKNOWN, scene("unknown"), "violated", "missing: 1 mug"),
    (BUT_UNLISTED, scene("mug", "unknown", "nut"), "ok", "complete"),
    (BUT_UNLISTED, scene("mug", "bolt"), "violated", "extra: 1 bolt"),
    (BUT_UNLISTED, scene("mug", "mug"), "violated", "extra: 1 mug"),
    ("contains: {ignore: 1}", scene("ignore", taught=["ignore"]), "ok", "1 ignore"),
    (KIT, scene({"name": "unknown", "detected": "glove"}), "violated", "foreign: unknown #1"),
    (
        PEOPLE,
        scene(classes=("dog", "Persons")),
        "no_data",
        "no class person; its nearest is Persons",
    ),
    (PEOPLE, scene(classes=("dog", "Person")), "ok", "is 0"),
    (FAR, scene(picture=Box(0, 0, 320, 240)), "no_data", "outside the 320x240 picture"),
    (FAR, scene(picture=Box(0, 0, 640, 480)), "ok", "is 0"),
    (FAR, scene(zones=ZONES[1:]), "no_data", "outside the zones that perception watches: Left"),
    (FAR, scene(zones=ZONES, regions=Regions.ZONES), "no_data", "the centre of none"),
    (LEFT, scene("mug", at("mug", 45, 0, 20, 20)), "ok", "is 1 (mug #1)"),
    ("count: {label: mug, min: 1}", scene("unknown"), "violated", "; not counted: unknown #1"),
    ("sum: {values: {mug: 1, bolt: -1}, max: 0}", scene("mug", "bolt"), "ok", "0 (1 - 1)"),
    (
        PACE,
        scene(person(50) | {"jump": Jump(0.1, 240)}),
        "violated",
        "person #1 jumped 240 px in 0.10 s, which is 2400.0 px/s",
    ),
    (NO_MUGS, scene("bolt", "unknown"), "ok", "count of Mug is 0, expected at most 0"),
    (NO_MUGS, scene("bolt", "mug"), "violated", "is 1 (mug #2), expected at most 0"),
    (NO_MUGS, scene("pending"), "no_data", "not examined yet: pending #1"),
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
    (SUM, scene("mug", "unknown"), "violated", "; not counted: unknown #2"),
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
    (SLOT, scene({"name": "mug", "zone": "table"}, zones=ZONES), "ok", "count of mug is 1"),
    (
        SLOT,
        scene({"name": "mug", "zone": "table"}, zones=ZONES, regions=Regions.ZONES),
        "violated",
        "is 0",
    ),
    (LEFT, scene("mug", "mug", regions=Regions.FRAME), "no_data", "a whole frame has no zones"),
    (INSIDE + "\nzone: [0, 0, 20, 20]", scene(at("mug", 0, 0, 99, 99), "bolt"), "ok", "is within"),
    (SLOT, scene("mug"), "no_data", "no zone called left"),
    (
        "velocity: {label: mug, max: 1, unit: px/s}",
        scene(person(50, "pending")),
        "no_data",
        "not examined yet",
    ),
    (WHEN, scene("bolt"), "violated", "expected at least 2"),
    (WHEN, scene("mug"), "no_data", "its `when` does not hold: count of mug is 1"),
]


@pytest.mark.parametrize(("rule", "seen", "state", "why"), ROWS)
def test_a_verdict_and_its_sentence(rule, seen, state, why):
    (verdict,) = monitor_of(rule).check(seen, 0)
    assert (verdict.state.value, verdict.camera) == (state, "front")
    assert verdict.score == {"ok": 0, "violated": 1, "no_data": None}[state]
    assert why in verdict.why


def test_a_verdict_names_its_objects():
    assert monitor_of(NO_MUGS).check(scene("mug", "bolt", "mug"), 0)[0].objects == (1, 3)


@pytest.mark.parametrize(
    ("rule", "seen", "value"),
    [
        (NO_MUGS, scene("mug", "mug", "bolt"), 2),
        (SUM, scene("bolt", "bolt"), 0.4),
        (PACE, scene(person(50), person(20)), 50),
        (PACE, scene(person(150), person(200)), 200),
        (PACE, scene(), None),
        (KIT, scene("mug"), None),
        (NO_MUGS, scene(blind="it is black"), None),
    ],
)
def test_a_verdict_has_the_number_that_was_measured(rule, seen, value):
    assert monitor_of(rule).check(seen, 0)[0].value == value


def test_every_kind_has_rows_above():
    tried = {type(monitor_of(rule).rules[0].kind) for rule, *_ in ROWS}
    assert tried == set(all_kinds(set()).values())


@pytest.mark.parametrize(
    ("rule", "state"),
    [
        ("count: {detected: person, max: 0}", "violated"),
        ("{count: {detected: person, max: 0}, zone: [0, 0, 99, 99]}", "violated"),
        ("{count: {detected: person, max: 0}, zone: [200, 0, 99, 99]}", "ok"),
        (PACE, "violated"),
        ("part_of: {part: {label: bolt}, whole: {detected: person}}", "ok"),
        ("part_of: {part: {detected: person}, whole: {label: bolt}}", "violated"),
        ("attribute: {detected: person, has: {colour: red}}", "violated"),
        ("count: {detected: person, state: unknown, max: 0}", "ok"),
        ("count: {state: unknown, max: 0}", "ok"),
        ("count: {equals: 1}", "ok"),
        ("velocity: {max: 100, unit: px/s}", "ok"),
        ("contains: {bolt: 1}", "ok"),
    ],
)
def test_only_a_rule_that_selects_by_detected_alone_sees_background_objects(rule, state):
    bolt = {"name": "bolt", "pixel_velocity": (0, 0)}
    seen = scene(bolt, person(500) | {"box": Box(0, 0, 99, 99)}, attributes=("colour=red",))
    visible, hidden = seen.objects[:1], seen.objects[1:]
    seen = replace(seen, regions=Regions.OBJECTS, objects=visible, background_objects=hidden)
    assert monitor_of(rule).check_stateless(seen)[0].state == state
