"""For generated scene sequences, `ok` never stands while the shown objects break the rule.

Each rule has a predicate of its own here, which reads only what the overlay shows.
"""

import math
from collections import Counter
from random import Random

import pytest
from samples import monitor_of, ns, scene, seen_as

from novelty_ros.rules.kinds import all_kinds
from novelty_ros.types.box import Box

LABELS = "a", "b", "c"


def counts(objects):
    return Counter(found.recognition.label for found in objects)


def labelled(objects, label):
    return [found for found in objects if found.recognition.label == label]


def is_within(part, whole):
    return part.box.left == whole.box.left and part.box.area < whole.box.area


SATISFIES = {
    "count: {label: a, min: 1, max: 2}": lambda o: 1 <= counts(o)["a"] <= 2,
    "count: {state: unknown, max: 0}": lambda o: not counts(o)[None],
    "count: {detected: person, max: 0}": lambda o: all(x.detected != "person" for x in o),
    "count: {max: 1}, zone: [0, 0, 99, 99]": lambda o: sum(x.box.left == 0 for x in o) <= 1,
    "count: {max: 1}, when: {count: {label: c, max: 0}}": lambda o: len(o) <= 1,
    "contains: {a: 1}": lambda o: counts(o) == Counter(a=1),
    "contains: {a: 1, ignore: unknown}": lambda o: (
        counts(o).keys() <= {"a", None} and counts(o)["a"] == 1
    ),
    "contains: {a: 1, b: 0, ignore: unlisted}": lambda o: (
        (counts(o)["a"], counts(o)["b"]) == (1, 0)
    ),
    "sum: {values: {a: 1, b: 2}, equals: 2}": lambda o: counts(o)["a"] + 2 * counts(o)["b"] == 2,
    "memory: {seen: [{a: 1}, {a: 1, b: 1}]}": lambda o: (
        counts(o) in (Counter(a=1), Counter(a=1, b=1))
    ),
    "attribute: {label: a, has: {colour: red}}": lambda o: all(
        x.recognition.attributes["colour"].label == "red" for x in labelled(o, "a")
    ),
    "part_of: {part: {label: a}, whole: {label: b}}": lambda o: all(
        any(is_within(part, whole) for whole in labelled(o, "b")) for part in labelled(o, "a")
    ),
    "velocity: {label: a, max: 50, unit: px/s}": lambda o: all(
        math.hypot(*x.pixel_velocity) <= 50 for x in labelled(o, "a")
    ),
}


def reading(random, labels):
    """Return a recognition that may be sure, a near call, borderline or clearly unknown."""
    first, second = random.choices([labels, random.sample(labels, 2)])[0][:2]
    share = random.choice([1, 1, 0.9, 0.55])
    return seen_as(
        random.choice([0, 0, 0.1, 0.45, 0.55, 0.95]), **{first: share, second: 1 - share}
    )


def thing(random):
    side = random.choice([10, 60])
    return {
        "name": reading(random, LABELS),
        "has": {"colour": reading(random, ("red", "blue"))},
        "box": Box(random.choice([0, 200]), 0, side, side),
        "detected": random.choice(["person", "dog", "dog"]),
        "pixel_velocity": (random.choice([0, 40, 55, 200]), 0),
    }


def sequence(random):
    """Yield scenes of a fast or a slow camera, with flicker, late examinations, gaps and cuts."""
    period, unrest = random.choice([0.03, 0.1, 0.1, 0.5, 1, 3]), random.choice([0.05, 0.2, 0.6])
    seconds, things, numbers = 0, [], {}
    for number in range(1, 60):
        seconds += period * random.choice([1] * 30 + [40])
        if random.random() < unrest:
            things = [thing(random) for _ in range(random.randrange(4))]
        for name, chance in ("examination", 0.4), ("last_abrupt_change", 0.05), ("last_cut", 0.02):
            if number == 1 or random.random() < chance:
                numbers[name] = number
        shown = [*things, thing(random)] if random.random() < 0.05 else things
        shown = [*shown, thing(random) | {"name": "pending"}] if random.random() < 0.03 else shown
        yield scene(*shown, taught=LABELS, attributes=("colour=red",), stamp=seconds, **numbers)


@pytest.mark.parametrize("must_last", [0, 0.5])
@pytest.mark.parametrize("rule", SATISFIES)
def test_ok_never_stands_for_longer_than_for_while_the_shown_objects_break_the_rule(
    rule, must_last
):
    tally = Counter()
    for seed in range(25):
        monitor, broken_since, ever_broken = (
            monitor_of(f"{{{rule}, for: {must_last}}}"),
            None,
            False,
        )
        for seen in sequence(Random(seed)):
            (verdict,) = monitor.check(seen, seen.stamp)
            assert "its kind failed" not in verdict.why
            examined = [found for found in seen.objects if str(found.recognition) != "pending"]
            is_broken = len(examined) == len(seen.objects) and not SATISFIES[rule](examined)
            can_tell = monitor.check_stateless(seen)[0].state != "no_data"
            ever_broken |= not SATISFIES[rule](seen.objects) or len(examined) < len(seen.objects)
            # `for` is timed from the first scene that is certain, and doubt must not be `ok`.
            broken_since = (broken_since or seen.stamp) if is_broken and can_tell else None
            if is_broken and verdict.state == "ok":
                assert broken_since, (seed, verdict)
                assert seen.stamp - broken_since < ns(must_last), (seed, verdict)
            assert ever_broken or verdict.state != "violated", (seed, verdict)
            tally[verdict.state.value] += 1
    assert min(tally["ok"], tally["violated"]) > 20


def test_every_kind_has_a_predicate():
    tried = {type(monitor_of(f"{{{rule}}}").rules[0].kind) for rule in SATISFIES}
    # No predicate on one scene fits `crossing`, so test_crossing.py checks it on random walks.
    assert tried == {kind for key, kind in all_kinds(set()).items() if key != "crossing"}
