"""The novelty scorers when only 5 or 10 classes are known, in Bodesheim et al.'s protocol."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.arrays import Array, auroc, generators, shuffled, with_labels
from benchmarks.baselines.one_class import one_class_svms
from benchmarks.datasets import cub200, eth80
from benchmarks.embedding import Embedder
from benchmarks.lessons import LEARNER_TUNING, fit, predict
from benchmarks.plots import add_plot_option, plot_grid
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.config.settings import Kernel, LearnerSettings, Scoring
from novelty_ros.types.embeddings import EmbeddingSpace

UNKNOWN_VIEWS = 5
"""The number of test pictures of each unknown class."""
SVM = "one-class SVM"
SETTINGS = {
    **{f"KNFST, {k.value}": LearnerSettings(scorer=Scoring.KNFST, kernel=k) for k in Kernel},
    "Mahalanobis": LearnerSettings(scorer=Scoring.MAHALANOBIS),
    "default": LearnerSettings(),
}
TASKS = {
    "birds_5": "birds, 5",
    "birds_10": "birds, 10",
    "eth_5": "ETH-80, 5",
    "eth_10": "ETH-80, 10",
}
METHODS = SVM, *SETTINGS

AUROCS = Table(
    "aurocs",
    Column("backbone", "{backbone}"),
    Column("scorer", "{scorer}"),
    *(Column(task, f"{{{key}:.3f}}", f" ({{{key}_novelty:.3f}})") for key, task in TASKS.items()),
)


def measure(run: Run) -> Measurements:
    """Return the median AUROC of 50 draws, for each backbone, scorer and task."""
    areas = {name: _all_draws(run, Embedder(run, model)) for name, model in run.backbones.items()}
    rows: list[Row] = [
        (backbone, method, *np.median(draws[:, :, index], axis=1).ravel())
        for backbone, draws in areas.items()
        for index, method in enumerate(METHODS)
    ]
    if run.options.plot:
        _plot(run.options.plot, areas)
    return {AUROCS: rows}


def _all_draws(run: Run, embedder: Embedder) -> Array:
    """Return the AUROCs, with shape (tasks, draws, methods, 2)."""
    train, test = map(embedder.embed_classes, cub200.load(run.data))
    objects = embedder.embed_classes(eth80.objects_of(eth80.load(run.data)))

    def birds(_: Generator) -> list[list[Array]]:
        return [list(parts) for parts in zip(train, test, strict=True)]

    def eth(random: Generator) -> list[list[Array]]:
        return [np.split(random.permutation(views), [run.size(15, 3)]) for views in objects]

    return np.array(
        [
            [_draw(split(r), known, embedder.space, r) for r in generators(run.size(50, 1))]
            for split in (birds, eth)
            for known in run.size((5, 10), (2, 3))
        ]
    )


def _draw(
    classes: list[list[Array]], known: int, space: EmbeddingSpace, random: Generator
) -> list[tuple[float, float]]:
    """Return each method's AUROC: of its own score, and of the novelty that is made from it.

    Each class is given as its views to teach and its views to test.
    """
    classes = shuffled(classes, random)
    taught = [train for train, _ in classes[:known]]
    tests = [test for _, test in classes[:known]]
    tests += [random.permutation(test)[:UNKNOWN_VIEWS] for _, test in classes[known:]]
    (views, numbers), (examples, labels) = with_labels(tests), with_labels(taught)

    def area(scores: Array) -> float:
        return auroc(scores[numbers < known], scores[numbers >= known])

    areas = [(area(one_class_svms(taught, views)), np.nan)]
    for settings in SETTINGS.values():
        model = fit(labels, examples, space, settings)
        assert model.classifier
        own_score = model.classifier.scores(views).ood_score.min(axis=1)
        areas.append((area(own_score), area(predict(model, views).novelty)))
    return areas


def _plot(path: Path, areas: dict[str, Array]) -> None:
    with plot_grid(path, len(areas), len(TASKS), (13, 5), sharey=True) as grid:
        for (backbone, tasks), axes in zip(areas.items(), grid, strict=True):
            for task, draws, axis in zip(TASKS.values(), tasks, axes, strict=True):
                axis.boxplot(list(draws[..., 0].T), orientation="horizontal", tick_labels=METHODS)
                axis.set(title=f"{backbone}: {task} known", xlabel="AUROC")


SUITE = Suite(
    measure,
    (AUROCS,),
    datasets=("cub200", "eth80"),
    tuned=LEARNER_TUNING,
    add_options=add_plot_option,
)
