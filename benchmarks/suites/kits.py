"""A `contains` rule on trays with a kit of 12 taught objects, complete or with one fault."""

from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.arrays import pick, shuffled
from benchmarks.datasets import eth80
from benchmarks.datasets.trays import tray, write_lessons
from benchmarks.replaying import UNRELATED_FPS, learn_folder, replay_images
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table
from novelty_ros.types.scene import Regions

COMPLETE, MISSING, TWICE = "Complete", "One part missing", "One part twice"
FOREIGN, SWAPPED = "One foreign part more", "One part swapped for a foreign one"
CASES = COMPLETE, MISSING, COMPLETE, TWICE, COMPLETE, FOREIGN, COMPLETE, SWAPPED
"""The order in which the trays repeat."""

VERDICTS = Table(
    "verdicts", Column("trays", "{case}"), Column("`violated`", "{violated:d} of {trays:d}")
)


def measure(run: Run) -> Measurements:
    """Judge 80 trays of each of four kits."""
    kinds, random = eth80.load(run.data, tuning=run.tuning_data), np.random.default_rng(0)
    violated = defaultdict(list)
    for _ in range(run.size(4, 1)):
        for case, is_violated in _judge_kit(run, kinds, random):
            violated[case].append(is_violated)
    return {VERDICTS: [(case, sum(trays), len(trays)) for case, trays in violated.items()]}


def _judge_kit(run: Run, kinds: eth80.Kinds, random: Generator) -> list[tuple[str, bool]]:
    """Teach one object of each kind and a second of four kinds. All others are foreign."""
    by_kind = shuffled([shuffled(kind, random) for kind in kinds.values()], random)
    objects = [kind[rank] for rank in range(min(map(len, by_kind))) for kind in by_kind]
    parts, photos = run.size(12, 3), run.new_folder()
    kit = {eth80.name_of(views[0]): views for views in objects[:parts]}
    untaught = [
        write_lessons(photos / label, views, run.size(16, 1), random)
        for label, views in kit.items()
    ]
    store = learn_folder(run, photos, Regions.OBJECTS)

    cases = list(islice(cycle(CASES), run.size(80, len(CASES))))
    images = (tray(_contents(case, untaught, objects[parts:], random), random)[0] for case in cases)
    rule = {"name": "the kit is complete", "contains": dict.fromkeys(kit, 1)}
    frames = replay_images(run, images, [rule], store=store, fps=UNRELATED_FPS)
    return [(case, frame.is_violated()) for case, frame in zip(cases, frames, strict=True)]


def _contents(
    case: str, kit: list[eth80.Views], foreign: list[eth80.Views], random: Generator
) -> list[Path]:
    objects = list(kit)
    if case in (MISSING, SWAPPED):
        del objects[random.integers(len(kit))]
    if case not in (COMPLETE, MISSING):
        objects.append(pick(kit if case == TWICE else foreign, random))
    return [pick(views, random) for views in objects]


SUITE = Suite(
    measure,
    (VERDICTS,),
    datasets=eth80.FOLDERS,
    tuned="The threshold that rises with the number of objects was set with the first two kits "
    "known, and the rule that joins heads to bodies with all four.",
    has_tuning_split=True,
)
