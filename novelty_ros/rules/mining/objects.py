"""Propose rules about each object of a class: `velocity`, `attribute` and `part_of`.

A sighting is one object in one frame.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from novelty_ros.config.tuning.rule_mining import MisreadTuning, RuleMiningTuning
from novelty_ros.rules.belief import Belief
from novelty_ros.rules.kinds.part_of import find_containers
from novelty_ros.rules.kinds.velocity import Speed, Unit, measure_speeds
from novelty_ros.rules.mining.proposal import Proposal
from novelty_ros.rules.survey import SceneContext
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Regions

UNITS: tuple[Unit, ...] = "m/s", "px/s"
"""The units of a speed limit, in order of preference."""


class _ObjectClass(NamedTuple):
    """A taught label or one of the detector's classes."""

    selector_key: str
    """Either "label" or "detected"."""
    name: str

    @property
    def selector(self) -> dict[str, str]:
        """The keys that select this class in a rule file."""
        return {self.selector_key: self.name}


def detected_classes(contexts: Sequence[SceneContext]) -> list[str]:
    """Return the sorted names of the detector's classes that should get rules.

    The built-in detector's classes are unreliable, so they are used only if nothing is taught.
    """
    usable = [c for c in contexts if c.scene.regions is Regions.DETECTIONS or not c.scene.taught]
    names = {b.found.detected for c in usable if c.scene.taught is not None for b in c.objects}
    return sorted({label_key(name): name for name in names if name}.values())


def propose_object_rules(
    contexts: Sequence[SceneContext], tuning: RuleMiningTuning
) -> Iterator[Proposal]:
    """Yield proposals for each label and each detector class that was seen often enough."""
    detected = {label_key(n): _ObjectClass("detected", n) for n in detected_classes(contexts)}
    classes_of: dict[Belief, list[_ObjectClass]] = defaultdict(list)
    sightings_of: dict[_ObjectClass, list[Belief]] = defaultdict(list)
    for context in contexts:
        for belief in context.with_background:
            key = belief.label if belief in context.objects else None
            by_label = _ObjectClass("label", context.spellings[key]) if key else None
            by_detector = detected.get(label_key(belief.found.detected or ""))
            for object_class in filter(None, [by_label, by_detector]):
                classes_of[belief].append(object_class)
                sightings_of[object_class].append(belief)

    speeds = {
        unit: {b: speed for c in contexts for b, speed in measure_speeds(unit, c).items()}
        for unit in UNITS
    }
    container_classes = {
        part: {cls for whole, p in containers.items() if p > 0.5 for cls in classes_of[whole]}
        for context in contexts
        for part, containers in find_containers(context).items()
    }
    stamps = {belief: c.scene.stamp for c in contexts for belief in c.with_background}
    for object_class, sightings in sorted(sightings_of.items()):
        if len(sightings) >= tuning.min_sightings:
            yield from _propose_speed_limit(object_class, sightings, speeds, stamps, tuning)
            yield from _propose_attributes(object_class, sightings, tuning.misread)
            wholes = [container_classes[belief] for belief in sightings]
            yield from _propose_part_of(object_class, wholes, tuning.misread)


def _propose_speed_limit(
    object_class: _ObjectClass,
    sightings: list[Belief],
    speeds: dict[Unit, dict[Belief, Speed]],
    stamps: dict[Belief, int],
    tuning: RuleMiningTuning,
) -> Iterator[Proposal]:
    """Yield a speed limit in the first unit in which most sightings have a speed, if any."""
    min_limits = {
        "m/s": tuning.speed.min_limit_metres_per_second,
        "px/s": tuning.speed.min_limit_pixels_per_second,
    }
    for unit in UNITS:
        measured = [
            (belief.found.id, stamps[belief], speeds[unit][belief].value)
            for belief in sightings
            if belief in speeds[unit]
        ]
        if len(measured) > len(sightings) / 2:
            highest = float(np.quantile([speed for *_, speed in measured], tuning.speed.quantile))
            highest = max(highest, _highest_persistent_speed(measured, tuning.misread))
            limit = _round_up(max(tuning.speed.headroom * highest, min_limits[unit]))
            keys = object_class.selector | {"max": limit, "unit": unit}
            remark = f"Speeds were up to {highest:.1f} {unit}, but for brief peaks."
            yield Proposal(f"speed of {object_class.name}", "velocity", keys, remark)
            return


def _round_up(value: float) -> float:
    """Round a positive number up to two significant digits."""
    step: float = 10 ** (math.floor(math.log10(value)) - 1)
    return round(math.ceil(value / step) * step, 6)


def _highest_persistent_speed(
    measured: list[tuple[int, int, float]], tuning: MisreadTuning
) -> float:
    """Return the highest speed that one object kept up, from each sighting's (id, stamp, speed)."""
    highest = 0.0
    for _, track in groupby(sorted(measured), itemgetter(0)):
        _, stamps, speeds = zip(*track, strict=True)
        for first, stamp in enumerate(stamps):
            last = bisect_left(stamps, stamp + tuning.min_persistent_ns)
            last = max(last, first + tuning.min_persistent_frames - 1)
            if last < len(stamps):
                highest = max(highest, min(speeds[first : last + 1]))
    return highest


def _propose_attributes(
    object_class: _ObjectClass, sightings: list[Belief], tuning: MisreadTuning
) -> Iterator[Proposal]:
    """Yield one rule with the attribute values that nearly all sightings have, if any."""
    values = Counter(
        (name, recognition.label)
        for belief in sightings
        for name, recognition in belief.found.recognition.attributes.items()
        if recognition.label
    )
    if has := dict(pair for pair, n in values.items() if _nearly_all(n, len(sightings), tuning)):
        keys, remark = object_class.selector | {"has": has}, f"From {len(sightings)} sightings."
        yield Proposal(f"looks of {object_class.name}", "attribute", keys, remark)


def _propose_part_of(
    part: _ObjectClass, wholes_by_sighting: list[set[_ObjectClass]], tuning: MisreadTuning
) -> Iterator[Proposal]:
    """Yield a rule for each class that contains the part in nearly all of its sightings."""
    counts = Counter(whole for wholes in wholes_by_sighting for whole in wholes)
    for whole, count in sorted(counts.items()):
        if _nearly_all(count, len(wholes_by_sighting), tuning):
            keys = {"part": part.selector, "whole": whole.selector}
            remark = f"From {len(wholes_by_sighting)} sightings."
            yield Proposal(f"{part.name} within {whole.name}", "part_of", keys, remark)


def _nearly_all(count: int, total: int, tuning: MisreadTuning) -> bool:
    return count >= (1 - tuning.max_share) * total
