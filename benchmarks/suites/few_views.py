"""Objects from a few views: ETH-80's kinds, look-alikes and colours, and crops of real scenes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.arrays import Array, auroc, generators, pick, shuffled, with_labels
from benchmarks.datasets import eth80, scenes
from benchmarks.embedding import Embedder
from benchmarks.lessons import LEARNER_TUNING, fit, predict
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.io.decoding import decode_file
from novelty_ros.learning.model import Model

LIGHTS = decode_file, eth80.dimmer, eth80.brighter, eth80.warmer, eth80.cooler
RELIT = slice(None, None, 4)
"""The views that are also shown in the other lights."""
MAX_TEACH_CROPS, MAX_TEST_CROPS = 10, 20
"""The number of boxes of one label that are embedded."""

FIGURES = Table(
    "figures",
    Column("", "{backbone}"),
    Column("1 view taught: lost, caught", "{lost_of_1:.1%}, {caught_of_1:.1%}"),
    Column("5 views taught: lost, caught", "{lost_of_5:.1%}, {caught_of_5:.1%}"),
    Column("5 views taught: lost of every fourth view, as it is", "{lost_unchanged:.1%}"),
    Column("… at 0.6 and 1.4 times the brightness", "{lost_dimmer:.1%}, {lost_brighter:.1%}"),
    Column("… under a warm and a cool cast of 10%", "{lost_warmer:.1%}, {lost_cooler:.1%}"),
    Column(
        "4 coloured objects and their hue-turned twins, as 8 labels: right", "{twins_right:.1%}"
    ),
    Column("Those twins, not taught: caught", "{twins_caught:.1%}"),
    Column(
        "Look-alikes, 32 of the 64 taught from 5 views: accuracy, AUROC against the rest",
        "{accuracy_of_64:.3f}, {auroc_of_64:.3f}",
    ),
    Column("The same with 40 of all 80", "{accuracy_of_80:.3f}, {auroc_of_80:.3f}"),
    transposed=True,
)
CROPS = Table(
    "crops",
    Column("crops of", "{set}"),
    Column("backbone", "{backbone}"),
    Column("lost", "{lost:.1%}"),
    Column("caught: the set's other labels", "{caught:.1%}"),
    Column("the other sets' labels", "{caught_of_others:.1%}"),
)


class LabelCrops(NamedTuple):
    """The embedded boxes of one label, in the teaching pictures and in the tested ones."""

    teach: Array
    test: Array


class Trials:
    """The experiments, for one backbone. Each method is one trial with one seed."""

    def __init__(self, embedder: Embedder, taught_views: int) -> None:
        self._embedder, self._taught_views = embedder, taught_views

    def four_kinds(self, kinds: eth80.Kinds, views: int, random: Generator) -> list[float]:
        """Teach one object from each of 4 kinds. Return lost, caught, and lost in each light."""
        order = [kinds[kind] for kind in shuffled(sorted(kinds), random)]
        chosen = [pick(kind, random) for kind in order[:4]]
        objects = self._embedder.embed_classes(chosen)
        model, untaught = self._teach(objects, views, random)
        others = self._embedder.embed_classes([one for kind in order[4:] for one in kind])
        tests = [_select(objects, untaught)[0], np.concatenate(others)]
        for light in LIGHTS:
            relit = [self._embedder.embed(pictures[RELIT], light) for pictures in chosen]
            tests.append(_select(relit, [mask[RELIT] for mask in untaught])[0])
        return [predict(model, test).is_unknown.mean() for test in tests]

    def twins(self, coloured: list[eth80.Views], random: Generator) -> list[float]:
        """Return the accuracy with the twins taught, and the share of twins caught if not."""
        chosen = shuffled(coloured, random)[:4]
        objects = self._embedder.embed_classes(chosen)
        twins = [self._embedder.embed(pictures, eth80.twin) for pictures in chosen]
        model, untaught = self._teach(objects + twins, self._taught_views, random)
        views, truth = _select(objects + twins, untaught)
        without_twins, _ = self._teach(objects, self._taught_views, random)
        caught = predict(without_twins, np.concatenate(twins)).is_unknown.mean()
        return [predict(model, views).accuracy(truth), caught]

    def look_alikes(self, kinds: eth80.Kinds, random: Generator) -> list[float]:
        """Teach half of the objects. Return the accuracy, and the AUROC against the other half."""
        objects = self._embedder.embed_classes(shuffled(eth80.objects_of(kinds), random))
        half = len(objects) // 2
        model, untaught = self._teach(objects[:half], self._taught_views, random)
        views, truth = _select(objects[:half], untaught)
        known, unknown = predict(model, views), predict(model, np.concatenate(objects[half:]))
        return [known.accuracy(truth), auroc(known.novelty, unknown.novelty)]

    def scene_crops(
        self, labels: list[LabelCrops], foreign: list[LabelCrops], random: Generator
    ) -> list[float]:
        """Teach half of a set's labels, at most 4. Return lost, and caught of each other group."""
        labels, count = shuffled(labels, random), min(4, len(labels) // 2)
        model, _ = self._teach([one.teach for one in labels[:count]], self._taught_views, random)
        return [
            np.mean([predict(model, one.test).is_unknown.mean() for one in group])
            for group in (labels[:count], labels[count:], foreign)
        ]

    def _teach(
        self, objects: Sequence[Array], views: int, random: Generator
    ) -> tuple[Model, list[Array]]:
        """Teach random views of each object. Return the model, and masks of the untaught views."""
        untaught = [random.permutation(len(embeddings)) >= views for embeddings in objects]
        examples, labels = _select(objects, [~mask for mask in untaught])
        return fit(labels, examples, self._embedder.space), untaught


def measure(run: Run) -> Measurements:
    """Average each experiment over 20 seeds, for each backbone."""

    def mean(trial: Callable[[Generator], list[float]]) -> list[float]:
        return list(np.mean([trial(random) for random in generators(run.size(20, 1))], axis=0))

    kinds, tuning = eth80.load(run.data, tuning=run.tuning_data), eth80.load(run.data, tuning=True)
    coloured = list(filter(eth80.is_coloured, eth80.objects_of(kinds)))
    views = run.size(5, 2)
    splits = {name: scenes.load(run.data, name, tuning=run.tuning_data) for name in scenes.SETS}
    rows: list[Row] = []
    crop_rows: list[Row] = []
    for name, backbone in run.backbones.items():
        trials = Trials(embedder := Embedder(run, backbone), views)
        figures = mean(partial(trials.four_kinds, kinds, 1))[:2]
        figures += mean(partial(trials.four_kinds, kinds, views))
        figures += mean(partial(trials.twins, coloured))
        figures += mean(partial(trials.look_alikes, kinds))
        if run.tuning_data:
            figures += [np.nan, np.nan]
        else:
            figures += mean(partial(trials.look_alikes, {k: tuning[k] + kinds[k] for k in kinds}))
        rows.append((name, *figures))
        crops = {key: _embed_crops(embedder, split) for key, split in splits.items()}
        for key, labels in crops.items():
            if len(labels) > 1:
                foreign = [label for other in crops if other != key for label in crops[other]]
                crop_rows.append((key, name, *mean(partial(trials.scene_crops, labels, foreign))))
    return {FIGURES: rows, CROPS: crop_rows}


def _embed_crops(embedder: Embedder, split: scenes.Split) -> list[LabelCrops]:
    teach = scenes.crops_by_label(split.teach, MAX_TEACH_CROPS)
    test = scenes.crops_by_label(split.test, MAX_TEST_CROPS)
    return [
        LabelCrops(*(embedder.embed(crops[label], scenes.read_crop) for crops in (teach, test)))
        for label in teach
        if label in test
    ]


def _select(objects: Sequence[Array], masks: Sequence[Array]) -> tuple[Array, Array]:
    return with_labels([views[mask] for views, mask in zip(objects, masks, strict=True)])


SUITE = Suite(
    measure,
    (FIGURES, CROPS),
    datasets=(*eth80.FOLDERS, scenes.FOLDER),
    tuned=f"{LEARNER_TUNING} The narrower prior among look-alikes was chosen on the scenes' "
    "`teach.json` and `dev.json`, and on ETH-80's tuning objects.",
    has_tuning_split=True,
)
