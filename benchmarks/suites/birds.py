"""CUB-200's birds in ten steps: accuracy, novelty detection and calibration, against peers."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.arrays import Array, auroc, with_labels
from benchmarks.baselines import incremental
from benchmarks.baselines.incremental import ExampleMemory, IncrementalLearner, Prediction
from benchmarks.datasets import cub200
from benchmarks.embedding import Embedder
from benchmarks.lessons import LEARNER_TUNING, fit, predict
from benchmarks.plots import add_plot_option, plot_grid
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.config.settings import LearnerSettings, Scoring
from novelty_ros.io.datasets import pictures_in
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.embeddings import EmbeddingSpace

FALSE_ALARM_RATES = 0.01, 0.05, 0.2
CALIBRATION_BINS = 15
PLOTTED = "accuracy", "noise", "far", "near"

Curves = dict[str, list[float]]
"""For each figure, such as the accuracy, its value after each step."""

METHODS = Table(
    "methods",
    Column("backbone", "{backbone}"),
    Column("method, score", "{method}"),
    Column("accuracy", "{accuracy:.3f}"),
    Column("Ω", "{omega:.3f}"),
    Column("noise", "{noise_auroc:.3f}"),
    Column("far", "{far_auroc:.3f}"),
    Column("near", "{near_auroc:.3f}"),
    Column("near, even known", "{even_auroc:.3f}"),
)
CALIBRATION = Table(
    "calibration",
    Column("backbone", "{backbone}"),
    Column("classes", "{classes:d}"),
    *(Column(f"false alarms at {r:.0%}", f"{{at_{100 * r:.0f}:.1%}}") for r in FALSE_ALARM_RATES),
    Column("calibration error", "{calibration_error:.3f}"),
)


class Ours(ExampleMemory):
    """The product's learner, with the interface of the baselines."""

    def __init__(self, space: EmbeddingSpace, score: str, settings: LearnerSettings) -> None:
        super().__init__()
        self._space, self._score, self._settings = space, score, settings

    def _fit(self) -> None:
        self._model = fit(self.labels, self.examples, self._space, self._settings)

    def predict(self, views: Array) -> Prediction:
        """Return the classes and the novelty."""
        predictions = predict(self._model, views)
        return predictions.labels.astype(int), {self._score: predictions.novelty}


class Birds:
    """The embedded birds, flowers and noise images of one backbone."""

    def __init__(self, run: Run, backbone: str) -> None:
        embedder = Embedder(run, backbone)
        self.space, self.step = embedder.space, run.size(20, 2)
        self.train, self.test = map(embedder.embed_classes, cub200.load(run.data))
        self.all, self.even = range(len(self.train)), range(1, len(self.train), 2)
        self._outliers = {
            "noise": embedder.embed(range(run.size(200, 2)), _noise_image),
            "far": embedder.embed(pictures_in(run.data / "flowers17")),
        }

    def stream(
        self, method: IncrementalLearner, classes: Sequence[int], *, test_each_step: bool
    ) -> dict[str, Curves]:
        """Teach these classes in order, and return the curves for each of the method's scores."""
        curves: dict[str, Curves] = defaultdict(lambda: defaultdict(list))
        for end in range(self.step, len(classes) + 1, self.step):
            start = end - self.step
            method.learn(*with_labels([self.train[c] for c in classes[start:end]], start))
            if not test_each_step and end < len(classes):
                continue
            views, truth = with_labels([self.test[c] for c in classes[:end]])
            untaught = [self.test[c] for c in self.all if c not in classes[:end]]
            outliers = self._outliers | ({"near": np.concatenate(untaught)} if untaught else {})
            labels, known_scores = method.predict(views)
            accuracy = np.nan if labels is None else float(np.mean(labels == truth))
            for score in known_scores:
                curves[score]["accuracy"].append(accuracy)
            for kind, others in outliers.items():
                for score, values in method.predict(others)[1].items():
                    curves[score][kind].append(auroc(known_scores[score], values))
        return curves

    def calibration(self, classes: Sequence[int]) -> Row:
        """Return the false alarms at each rate, and the expected calibration error."""
        examples, labels = with_labels([self.train[c] for c in classes])
        views, truth = with_labels([self.test[c] for c in classes])
        false_alarms = []
        for rate in FALSE_ALARM_RATES:
            settings = LearnerSettings(false_alarm_rate=rate)
            predictions = predict(fit(labels, examples, self.space, settings), views)
            false_alarms.append(predictions.is_unknown.mean())
        confidence = predictions.confidence
        bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        error = np.abs(np.bincount(bins, predictions.is_right(truth) - confidence)).sum()
        return len(classes), *false_alarms, error / len(truth)


def measure(run: Run) -> Measurements:
    """Compare all methods on each backbone."""
    methods: list[Row] = []
    calibration: list[Row] = []
    curves = {}
    for name, backbone in run.backbones.items():
        birds = Birds(run, backbone)
        curves[name] = _compare(birds)
        offline = np.array(curves[name]["offline, softmax"]["accuracy"])
        for method, figures in curves[name].items():
            omega = np.mean(np.array(figures["accuracy"]) / offline)
            areas = [np.mean(figures[kind]) for kind in ("noise", "far", "near", "even")]
            methods.append((name, method, figures["accuracy"][-1], omega, *areas))
        subsets = range(birds.step), birds.even, birds.all
        calibration += [(name, *birds.calibration(classes)) for classes in subsets]
    if run.options.plot:
        _plot(run.options.plot, curves, birds.step)
    return {METHODS: methods, CALIBRATION: calibration}


def _noise_image(seed: int) -> Pixels:
    pixels = np.random.default_rng(seed).normal(128, 64, (224, 224, 3))
    return np.clip(pixels, 0, 255).astype(np.uint8)


def _compare(birds: Birds) -> dict[str, Curves]:
    classes, mahalanobis = len(birds.train), LearnerSettings(scorer=Scoring.MAHALANOBIS)
    methods: list[tuple[str, Callable[[], IncrementalLearner]]] = [
        ("offline", incremental.Offline),
        ("full rehearsal", lambda: incremental.LinearLayer(classes, rehearses=True)),
        ("no rehearsal", lambda: incremental.LinearLayer(classes, rehearses=False)),
        ("SLDA", incremental.PlainSLDA),
        ("Avalanche's SLDA", lambda: incremental.AvalancheSLDA(classes)),
        ("pytorch-ood", incremental.PytorchOOD),
        ("ours", lambda: Ours(birds.space, "`scorer: mahalanobis`", mahalanobis)),
        ("ours", lambda: Ours(birds.space, "default", LearnerSettings())),
    ]
    curves = {}
    for name, new_method in methods:
        by_step = birds.stream(new_method(), birds.all, test_each_step=True)
        even = birds.stream(new_method(), birds.even, test_each_step=False)
        for score in by_step:
            curves[f"{name}, {score}"] = by_step[score] | {"even": even[score]["near"]}
    return curves


def _plot(path: Path, curves: dict[str, dict[str, Curves]], step: int) -> None:
    with plot_grid(path, len(curves), len(PLOTTED), (15, 8)) as grid:
        for (backbone, methods), axes in zip(curves.items(), grid, strict=True):
            for axis, kind in zip(axes, PLOTTED, strict=True):
                for number, (method, figures) in enumerate(methods.items()):
                    style = {"color": f"C{number % 10}", "linestyle": "-" if number < 10 else "--"}
                    if method == "ours, default":
                        style = {"color": "black", "linewidth": "2.5"}
                    taught = step * np.arange(1, len(figures[kind]) + 1)
                    axis.plot(taught, figures[kind], label=method, **style)
                title = kind if kind == "accuracy" else f"AUROC, {kind}"
                axis.set(title=f"{backbone}: {title}", xlabel="classes taught")
        axis.figure.legend(*axis.get_legend_handles_labels(), loc="outside lower center", ncols=5)


SUITE = Suite(
    measure,
    (METHODS, CALIBRATION),
    datasets=("cub200", "flowers17"),
    tuned=LEARNER_TUNING,
    add_options=add_plot_option,
)
