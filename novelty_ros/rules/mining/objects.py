"""Proposals about each object of a class: its speed, its attributes, and what it lies within."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from novelty_ros.rules.belief import Belief
from novelty_ros.rules.kinds.part_of import enclosing
from novelty_ros.rules.kinds.velocity import Speed, Unit, speeds_in
from novelty_ros.rules.mining.proposal import TOLERANCE, Proposal
from novelty_ros.rules.mining.series import LASTS
from novelty_ros.rules.survey import SceneContext
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Regions

LEAST_SIGHTINGS = 10
USUAL_SPEEDS, HEADROOM = 0.98, 1.25
"""The share of speeds that is taken to be true, and by how much the limit lies above those."""
SLOWEST_LIMITS: dict[Unit, float] = {"m/s": 0.2, "px/s": 10}


class _Class(NamedTuple):
    picked_by: str
    name: str

    @property
    def selector(self) -> dict[str, str]:
        return {self.picked_by: self.name}


def detected_classes(contexts: Sequence[SceneContext]) -> list[str]:
    """The built-in finder's classes are erratic, so they serve only if nothing is taught."""
    telling = [s for s in contexts if s.scene.regions is Regions.DETECTIONS or not s.scene.taught]
    names = {b.found.detected for s in telling if s.scene.taught is not None for b in s.objects}
    return sorted({label_key(name): name for name in names if name}.values())


def of_objects(contexts: Sequence[SceneContext]) -> Iterator[Proposal]:
    detected = {label_key(name): _Class("detected", name) for name in detected_classes(contexts)}
    classes: dict[Belief, list[_Class]] = defaultdict(list)
    members: dict[_Class, list[Belief]] = defaultdict(list)
    for context in contexts:
        for belief in context.objects:
            by_label = _Class("label", context.spellings[belief.label]) if belief.label else None
            for ours in filter(
                None, [by_label, detected.get(label_key(belief.found.detected or ""))]
            ):
                classes[belief].append(ours)
                members[ours].append(belief)

    speeds = {
        unit: {b: speed for context in contexts for b, speed in speeds_in(unit, context).items()}
        for unit in SLOWEST_LIMITS
    }
    within = {
        part: {ours for whole, chance in around.items() if chance > 0.5 for ours in classes[whole]}
        for context in contexts
        for part, around in enclosing(context).items()
    }
    stamps = {belief: context.scene.stamp for context in contexts for belief in context.objects}
    for ours, objects in sorted(members.items()):
        if len(objects) >= LEAST_SIGHTINGS:
            yield from _speed_limit(ours, objects, speeds, stamps)
            yield from _attributes(ours, objects)
            yield from _containment(ours, [within[belief] for belief in objects])


def _speed_limit(
    ours: _Class,
    objects: list[Belief],
    speeds: dict[Unit, dict[Belief, Speed]],
    stamps: dict[Belief, int],
) -> Iterator[Proposal]:
    """In metres if most have them."""
    for unit, slowest in SLOWEST_LIMITS.items():
        measured = [
            (belief.found.id, stamps[belief], speeds[unit][belief].value)
            for belief in objects
            if belief in speeds[unit]
        ]
        if len(measured) > len(objects) / 2:
            usual = float(np.quantile([speed for *_, speed in measured], USUAL_SPEEDS))
            usual = max(usual, _kept_up(measured))
            limit = max(HEADROOM * usual, slowest)
            step = 10 ** (math.floor(math.log10(limit)) - 1)
            keys = ours.selector | {"max": round(math.ceil(limit / step) * step, 6), "unit": unit}
            remark = f"Speeds were up to {usual:.1f} {unit}, but for brief peaks."
            yield Proposal(f"speed of {ours.name}", "velocity", keys, remark)
            return


def _kept_up(measured: list[tuple[int, int, float]]) -> float:
    """The highest speed that lasted, from each sighting's id, stamp and speed."""
    highest = 0.0
    for _, sightings in groupby(sorted(measured), itemgetter(0)):
        _, stamps, speeds = zip(*sightings, strict=True)
        for first, stamp in enumerate(stamps):
            if (last := max(bisect_left(stamps, stamp + LASTS[1]), first + LASTS[0] - 1)) < len(
                stamps
            ):
                highest = max(highest, min(speeds[first : last + 1]))
    return highest


def _attributes(ours: _Class, objects: list[Belief]) -> Iterator[Proposal]:
    values = Counter(
        (name, seen.label)
        for belief in objects
        for name, seen in belief.found.recognition.attributes.items()
        if seen.label
    )
    if has := dict(value for value, seen in values.items() if _always(seen, len(objects))):
        remark = f"From {len(objects)} sightings."
        yield Proposal(f"looks of {ours.name}", "attribute", ours.selector | {"has": has}, remark)


def _containment(ours: _Class, around_each: list[set[_Class]]) -> Iterator[Proposal]:
    for whole, seen in sorted(Counter(whole for ones in around_each for whole in ones).items()):
        if _always(seen, len(around_each)):
            keys = {"part": ours.selector, "whole": whole.selector}
            remark = f"From {len(around_each)} sightings."
            yield Proposal(f"{ours.name} within {whole.name}", "part_of", keys, remark)


def _always(seen: int, of: int) -> bool:
    return seen >= (1 - TOLERANCE) * of
