"""Whether each label's count is exact on trays with 4 to 12 pasted objects."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from benchmarks.arrays import pick
from benchmarks.datasets import eth80
from benchmarks.datasets.trays import tray, write_lessons
from benchmarks.replaying import learn_folder, replay_images
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table
from novelty_ros.types.scene import Regions

FAMILIES = [["car"], ["cup"], ["apple", "pear", "tomato"], ["cow", "dog", "horse"]]
"""Two kinds from different families are clearly different."""
SOURCES = {"Views pasted on other trays": True, "ETH-80's photos, on their blue backdrop": False}

COUNTS = Table(
    "counts",
    Column("taught from", "{source}"),
    Column("trays on which every label's count is exact", "{exact:d} of {trays:d}"),
)


def measure(run: Run) -> Measurements:
    """Count five sets of ten trays, for each way to teach the objects."""
    kinds, rows = eth80.load(run.data, tuning=run.tuning_data), []
    for source, on_trays in SOURCES.items():
        random = np.random.default_rng(0)
        exact = [e for _ in range(run.size(5, 1)) for e in _one_set(run, kinds, random, on_trays)]
        rows.append((source, sum(exact), len(exact)))
    return {COUNTS: rows}


def _one_set(run: Run, kinds: eth80.Kinds, random: Generator, on_trays: bool) -> Iterator[bool]:
    """Teach one object of each family, and yield whether each tray's counts are exact."""
    labels, photos = [pick(family, random) for family in FAMILIES], run.new_folder()
    objects = {label: pick(kinds[label], random) for label in labels}
    untaught = {
        label: write_lessons(photos / label, views, run.size(16, 1), random, on_trays=on_trays)
        for label, views in objects.items()
    }
    store, images, truths = learn_folder(run, photos, Regions.OBJECTS), [], []
    for _ in range(run.size(10, 1)):
        shown = random.choice(labels, random.integers(4, 13)).tolist()
        images.append(tray([pick(untaught[label], random) for label in shown], random)[0])
        truths.append(Counter(shown))
    for frame, truth in zip(replay_images(run, images, store=store), truths, strict=True):
        yield Counter(filter(None, (o.recognition.label for o in frame.scene.objects))) == truth


SUITE = Suite(measure, (COUNTS,), datasets=eth80.FOLDERS, has_tuning_split=True)
