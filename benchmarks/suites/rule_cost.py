"""The time for 100 rules of every kind over 50 objects, against one pass of the backbone."""

from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.embedding import load_backbone
from benchmarks.resources import seconds_for
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import parse_rules
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Candidate, Recognition, Regions, Scene, SceneObject, State
from novelty_ros.types.time import SECOND

RULES, OBJECTS = 100, 50
KINDS = "count", "contains", "sum", "memory", "attribute", "part_of", "velocity"
LABELS, COLOURS = [f"part {number}" for number in range(12)], ["red", "green", "blue"]

COST = Table("cost", Column("time for the rules, relative to one crop", "{relative_time:.2f}"))


def measure(run: Run) -> Measurements:
    """Time the rules and the backbone in turns, and return the ratio of their medians."""
    random = np.random.default_rng(0)
    rules = [random_rule(n, kind, random) for n, kind in enumerate(islice(cycle(KINDS), RULES))]
    monitor, backbone = Monitor(parse_rules(rules), timeout=2), load_backbone(run.backbone)
    crop = random.integers(0, 256, (224, 224, 3), np.uint8)
    times = [
        (seconds_for(monitor.check, scene, scene.stamp), seconds_for(backbone.embed_whole, crop))
        for scene in (random_scene(number, random) for number in range(run.size(100, 2)))
    ]
    for_rules, for_crop = np.median(times, axis=0)
    return {COST: [(for_rules / for_crop,)]}


def random_rule(number: int, kind: str, random: Generator) -> dict[str, Any]:
    """Return a rule of this kind, about random labels."""

    def contents() -> dict[str, int]:
        return dict(zip(LABELS, random.integers(2, 7, len(LABELS)).tolist(), strict=True))

    label, other = random.choice(LABELS, 2, replace=False).tolist()
    bodies = {
        "count": {"label": label, "max": 4},
        "contains": contents(),
        "sum": {"values": contents(), "equals": 200},
        "memory": {"seen": [contents() for _ in range(30)]},
        "attribute": {"label": label, "has": {"colour": "red"}},
        "part_of": {"part": {"label": label}, "whole": {"label": other}},
        "velocity": {"label": label, "max": 100, "unit": "px/s"},
    }
    return {"name": str(number), kind: bodies[kind]}


def _recognition(labels: list[str], random: Generator) -> Recognition:
    """Return a recognition that is uncertain among three labels, which is the costly case."""
    probabilities = np.sort(random.dirichlet([20, 1, 1]))[::-1].tolist()
    names = random.choice(labels, 3, replace=False).tolist()
    candidates = tuple(map(Candidate, names, probabilities))
    if (novelty := random.beta(2, 6)) > 0.5:
        return Recognition(State.UNKNOWN, None, novelty, candidates)
    return Recognition(State.KNOWN, names[0], novelty, candidates)


def random_scene(number: int, random: Generator, size: int = OBJECTS) -> Scene:
    """Return a 30 Hz camera's frame with `size` objects, at random places."""
    objects = []
    for object_id in range(size):
        box = Box(*random.uniform(0, 500, 2).tolist(), *random.uniform(20, 200, 2).tolist())
        attributes = {"colour": _recognition(COLOURS, random)}
        recognition = replace(_recognition(LABELS, random), attributes=attributes)
        velocity = tuple(random.normal(0, 50, 2).tolist())
        objects.append(
            SceneObject(
                object_id, box, recognition, pixel_velocity=velocity, pixel_speed_error=10.0
            )
        )
    stamp, colours = number * SECOND // 30, tuple(f"colour={colour}" for colour in COLOURS)
    return Scene(
        stamp, "camera", Regions.OBJECTS, tuple(objects), tuple(LABELS), attributes=colours
    )


SUITE = Suite(measure, (COST,))
