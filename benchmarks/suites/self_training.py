"""Adaptation from one catalogue photo for each class to a webcam, with no further labels."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.arrays import Array, generators, pick, shuffled
from benchmarks.datasets.images import pictures_by_class
from benchmarks.embedding import Embedder, as_view
from benchmarks.lessons import predict, teach, temporary_store
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.io.decoding import decode_file
from novelty_ros.learning import self_training
from novelty_ros.learning.learner import Learner
from novelty_ros.types.embeddings import View

Selector = Callable[[Learner, list[View]], list[tuple[str, View]]]
"""Chooses the unlabelled views to learn, and gives each a pseudo-label."""

CASES = {
    "All ten classes": (1.0, 0, 1),
    "Skewed": (1.0, 0, 10),
    "Half never taught": (0.5, 0, 1),
    "And two taught classes absent": (0.5, 2, 1),
}
"""The share of classes that are taught, the number that the pool lacks, and its imbalance."""

FIGURES = Table(
    "figures",
    Column("unlabelled pictures", "{case}"),
    Column("method", "{method}"),
    Column("named", "{named:.1%}"),
    Column("first", "{first:.1%}"),
    Column("untaught ones unknown", "{untaught_unknown:.1%}"),
    Column("learned", "{learned:g}"),
    Column("wrong among them", "{wrong:g}"),
)


class Office:
    """Office's catalogue photos, and the embedded pictures of its webcam."""

    def __init__(self, run: Run) -> None:
        self._embedder = Embedder(run)
        self._catalogue = pictures_by_class(run.data / "office10/amazon")
        self._webcam: dict[str, list[View]] = {}
        self._truth: dict[View, str] = {}
        files: dict[View, Path] = {}
        for label, paths in pictures_by_class(run.data / "office10/webcam").items():
            self._webcam[label] = views = list(map(as_view, self._embedder.embed(paths)))
            self._truth |= dict.fromkeys(views, label)
            files.update(zip(views, paths, strict=True))
        backbone = self._embedder.backbone
        self._committee = cache(lambda view: backbone.committee(decode_file(files[view])))

    def ours(self, learner: Learner, views: list[View]) -> list[tuple[str, View]]:
        """Choose views as the product does."""
        assert learner.model
        pool = self_training.ViewPool(len(views), self._embedder.space.radius)
        for view in views:
            if self_training.is_promising(learner.model, view):
                pool.add(view)
        return self_training.select_pseudo_labels(
            learner.model, learner.statistics, list(pool.views), self._committee
        )

    def trial(self, case: str, select: Selector | None, random: Generator) -> Row:
        """Teach, adapt on half of the webcam's pictures, and test on the other half."""
        taught_share, absent, imbalance = CASES[case]
        labels = shuffled(list(self._webcam), random)
        pool: list[View] = []
        test: list[View] = []
        for rank, label in enumerate(labels):
            views = shuffled(self._webcam[label], random)
            share = (rank >= absent) * imbalance ** (-rank / 9)
            pool += views[: round(share * (len(views) // 2))]
            test += views[len(views) // 2 :]
        taught = labels[: round(taught_share * len(labels))]
        photos = [pick(self._catalogue[label], random) for label in taught]
        with temporary_store() as store:
            teach(store, taught, self._embedder.embed(photos), self._embedder.space)
            learner = Learner(store)
            chosen = select(learner, pool) if select else []
            self_training.learn(learner, chosen, 0)
        predictions = predict(learner.model, [view.embedding for view in test])
        truth: Array = np.array([self._truth[view] for view in test])
        is_taught, is_right = np.isin(truth, taught), predictions.is_right(truth)
        wrong = sum(self._truth[view] != label for label, view in chosen)
        return [
            np.mean((is_right & ~predictions.is_unknown)[is_taught]),
            np.mean(is_right[is_taught]),
            np.nan if is_taught.all() else np.mean(predictions.is_unknown[~is_taught]),
            *((len(chosen), wrong) if select else (np.nan, np.nan)),
        ]


def every_pseudo_label(learner: Learner, views: list[View]) -> list[tuple[str, View]]:
    """Give every view its likeliest label. This is the baseline."""
    labels = predict(learner.model, [view.embedding for view in views]).labels
    return list(zip(labels.tolist(), views, strict=True))


def measure(run: Run) -> Measurements:
    """Average five draws for each case and method."""
    office = Office(run)
    methods: dict[str, Selector | None] = {
        "Not adapted": None,
        "Every pseudo-label": every_pseudo_label,
        "Ours": office.ours,
    }
    rows: list[Row] = []
    for case, (_, absent, imbalance) in CASES.items():
        for method, select in methods.items():
            # Without adaptation, a case that changes only the pool repeats the one before it.
            if select or not (absent or imbalance > 1):
                trials = [office.trial(case, select, r) for r in generators(run.size(5, 1))]
                rows.append((case, method, *np.mean(trials, axis=0)))
    return {FIGURES: rows}


SUITE = Suite(
    measure,
    (FIGURES,),
    datasets=("office10",),
    tuned="Self-training was tuned on Office's catalogue photos, with this table's results known.",
)
