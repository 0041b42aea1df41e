"""Fine-tuning of the last block on 100 birds, with several weights of the Gaussianity loss."""

from pathlib import Path

import numpy as np

from benchmarks.arrays import Array, mean_and_deviation
from benchmarks.datasets import cub200
from benchmarks.embedding import cache_file
from benchmarks.plots import add_plot_option, plot_grid
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.config.settings import LearnerSettings, Scoring
from novelty_ros.config.tuning.training import TrainingTuning
from novelty_ros.models.device import choose_device
from novelty_ros.models.weights import load_network
from novelty_ros.progress import no_progress
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.evaluation import Trial, split_samples
from novelty_ros.training.feature_cache import FeatureCache
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.outcome import Split
from novelty_ros.training.samples import sample_from_file
from novelty_ros.training.trainer import Trainer

SCORERS = "mahalanobis", "relative", "knfst"

FIGURES = Table(
    "figures",
    Column("backbone", "{backbone}"),
    Column("training", "{training}"),
    *(
        Column(key.replace("_", " "), f"{{{key}:.3f}}", f" ± {{{key}_sd:.3f}}")
        for key in ("accuracy", *SCORERS, "false_alarms")
    ),
)
CHOICE = Table(
    "choice", Column("backbone", "{backbone}"), Column("λ that the trial chooses", "{weight:g}")
)


class Birds:
    """The cached features of the known birds, and of the unknown birds' test pictures."""

    def __init__(self, run: Run, backbone: str) -> None:
        train, test = cub200.load(run.data)
        groups = [
            [sample_from_file(path, path.parent.name) for paths in classes for path in paths]
            for classes in (train[1::2], test[1::2], test[::2])
        ]
        samples, ends = [sample for group in groups for sample in group], list(map(len, groups))
        self.trial_split = split_samples(groups[0], seed=0)
        """The split of `novelty train`'s own trial, within the known birds' training pictures."""
        self.test_split = Split(*np.split(np.arange(len(samples)), np.cumsum(ends)[:-1]))
        self._run, self._network, self._device = run, load_network(backbone), choose_device("auto")
        file = cache_file(run.cache, ".bin", "birds", self._network.weights_hash, str(run.data))
        self._cache = FeatureCache(file, samples, self._network, 1, self._device, no_progress)

    def trial(self, split: Split, weight: float | None, seed: int = 0) -> Trial:
        """Train with this weight, or not at all if it is None. Return the evaluation."""
        run, model = self._run, FineTuneModel(self._network, 1, self._device)
        if weight is not None:
            epochs = run.size(TrainConfig().epochs, 1)
            config = TrainConfig(gaussianity=weight, seed=seed, epochs=epochs)
            tuning = run.size(TrainingTuning(), TrainingTuning(min_epoch_size=8))
            trainer = Trainer(model, self._cache, split.taught, config, tuning=tuning)
            trainer.run(run.new_folder() / "checkpoint", no_progress, "")
        return Trial(model, self._cache, split)


def measure(run: Run) -> Measurements:
    """Train with each weight and three seeds, on each backbone."""
    weights, seeds = run.size((0, 0.03, 0.3, 3), (0.3,)), range(run.size(3, 2))
    rows: list[Row] = []
    choices: list[Row] = []
    sweeps = {}
    for name, backbone in run.backbones.items():
        birds = Birds(run, backbone)
        frozen = _figures(birds.trial(birds.test_split, None))
        rows.append((name, "frozen", *(cell for figure in frozen for cell in (figure, None))))
        merits, sweep = [], []
        for weight in weights:
            trial = birds.trial(birds.trial_split, weight)
            metrics = trial.metrics(LearnerSettings(scorer=Scoring.MAHALANOBIS))
            merits.append(metrics.accuracy + (np.nan if metrics.auroc is None else metrics.auroc))
            reach = trial.calibrate_reach()
            runs = [_figures(birds.trial(birds.test_split, weight, seed), reach) for seed in seeds]
            sweep.append(mean_and_deviation(runs))
            rows.append((name, f"λ = {weight}", *sweep[-1]))
        choices.append((name, weights[np.argmax(merits)]))
        sweeps[name] = frozen, np.array(sweep)
    if run.options.plot:
        _plot(run.options.plot, list(map(str, weights)), sweeps)
    return {FIGURES: rows, CHOICE: choices}


def _figures(trial: Trial, reach: float = 0) -> list[float]:
    """Return the accuracy, each scorer's AUROC, and the default scorer's false alarm rate."""
    metrics = [trial.metrics(LearnerSettings(scorer=Scoring(name)), reach) for name in SCORERS]
    areas = [np.nan if one.auroc is None else one.auroc for one in metrics]
    return [metrics[0].accuracy, *areas, metrics[1].false_alarms]


def _plot(path: Path, weights: list[str], sweeps: dict[str, tuple[list[float], Array]]) -> None:
    with plot_grid(path, len(sweeps), 2, (9, 6)) as grid:
        for (backbone, (frozen, sweep)), axes in zip(sweeps.items(), grid, strict=True):
            for number, label in enumerate(["accuracy", *SCORERS]):
                axis, colour = axes[min(number, 1)], f"C{number}"
                means, deviations = sweep[:, 2 * number], sweep[:, 2 * number + 1]
                axis.errorbar(weights, means, deviations, label=label, marker="o", color=colour)
                axis.axhline(frozen[number], linestyle=":", color=colour)
            for axis, title in zip(axes, ("accuracy", "near AUROC"), strict=True):
                axis.set(title=f"{backbone}: {title} (dotted: frozen)", xlabel="λ")
            axes[1].legend()


SUITE = Suite(
    measure,
    (FIGURES, CHOICE),
    datasets=("cub200",),
    tuned="The defaults of `novelty train` were chosen on the training pictures of the "
    "even-numbered birds.",
    add_options=add_plot_option,
)
