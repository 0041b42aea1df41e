"""The time for 100 rules of every kind over 50 objects, against one pass of the backbone."""

import time
from itertools import cycle, islice

import numpy as np

from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.models.backbone import Backbone
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import parse_rules
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Candidate, Recognition, Regions, Scene, SceneObject, State
from novelty_ros.types.time import SECOND

RULES, OBJECTS, ROUNDS = 100, 50, 100
LABELS, COLOURS = [f"part {n}" for n in range(12)], ["red", "green", "blue"]


def rule(number, kind, random):
    def contents():
        return dict(zip(LABELS, random.integers(2, 7, len(LABELS)).tolist(), strict=True))

    label, other = random.choice(LABELS, 2, replace=False).tolist()
    keys = {
        "count": {"label": label, "max": 4},
        "contains": contents(),
        "sum": {"values": contents(), "equals": 200},
        "memory": {"seen": [contents() for _ in range(30)]},
        "attribute": {"label": label, "has": {"colour": "red"}},
        "part_of": {"part": {"label": label}, "whole": {"label": other}},
        "velocity": {"label": label, "max": 100, "unit": "px/s"},
    }
    return {"name": str(number), kind: keys[kind]}


def recognition(labels, random, **more):
    """Every one is in doubt among three labels, which is the costly case."""
    chances = np.sort(random.dirichlet([20, 1, 1]))[::-1].tolist()
    candidates = tuple(map(Candidate, random.choice(labels, 3, replace=False).tolist(), chances))
    if (novelty := random.beta(2, 6)) > 0.5:
        return Recognition(State.UNKNOWN, None, novelty, candidates, **more)
    return Recognition(State.KNOWN, candidates[0].label, novelty, candidates, **more)


def scene(number, random):
    objects = tuple(
        SceneObject(
            n,
            Box(*random.uniform(0, 500, 2).tolist(), *random.uniform(20, 200, 2).tolist()),
            recognition(LABELS, random, attributes={"colour": recognition(COLOURS, random)}),
            pixel_velocity=tuple(random.normal(0, 50, 2).tolist()),
            pixel_speed_error=10,
        )
        for n in range(OBJECTS)
    )
    stamp, colours = number * SECOND // 30, tuple(f"colour={colour}" for colour in COLOURS)
    return Scene(stamp, "camera", Regions.OBJECTS, objects, tuple(LABELS), attributes=colours)


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def main():
    random = np.random.default_rng(0)
    kinds = cycle(["count", "contains", "sum", "memory", "attribute", "part_of", "velocity"])
    rules = [rule(number, kind, random) for number, kind in enumerate(islice(kinds, RULES))]
    monitor, backbone = Monitor(parse_rules(rules), timeout=2), Backbone(DEFAULT_BACKBONE)
    crop, times = random.integers(0, 256, (224, 224, 3), np.uint8), []
    for seen in (scene(number, random) for number in range(ROUNDS)):
        times.append(
            [seconds(monitor.check, seen, seen.stamp), seconds(backbone.embed_whole, crop)]
        )
    of_rules, of_pass = 1000 * np.median(times, axis=0)
    print(f"rules {of_rules:.1f} ms, one crop {of_pass:.1f} ms, ratio {of_rules / of_pass:.3f}")


if __name__ == "__main__":
    main()
