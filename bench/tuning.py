"""Fine-tune the last block on the 100 even-numbered birds, and sweep the Gaussianity's weight."""

import argparse
import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
from birds import BACKBONES
from embedded import CACHE

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.io.datasets import pictures_in
from novelty_ros.models.device import choose_device
from novelty_ros.models.weights import load_network
from novelty_ros.progress import no_progress
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.evaluation import Split, Trial, split
from novelty_ros.training.feature_cache import FeatureCache
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.samples import of_file
from novelty_ros.training.trainer import Trainer

WEIGHTS = 0, 0.03, 0.3, 3
SEEDS = 3
SCORERS = "mahalanobis", "relative", "knfst"


class Birds:
    def __init__(self, backbone, data, parts=3):
        train, test = (sorted((data / "cub200" / part).iterdir()) for part in ("train", "test"))
        groups = [
            [of_file(path, folder.name) for folder in folders for path in pictures_in(folder)]
            for folders in (train[1::2], test[1::2], test[::2])[:parts]
        ]
        self.network, self.device = load_network(backbone), choose_device("auto")
        self.trial, specimens = split(groups[0], seed=0), [one for g in groups for one in g]
        self.test = np.split(np.arange(len(specimens)), np.cumsum(list(map(len, groups)))[:-1])
        key = hashlib.sha256(f"{self.network.weights_hash} {data.resolve()}".encode()).hexdigest()
        CACHE.mkdir(parents=True, exist_ok=True)
        file = CACHE / f"birds-{key}.bin"
        self.frozen = FeatureCache(file, specimens, self.network, 1, self.device, no_progress)

    def tried(self, parts, recipe=None):
        student = FineTuneModel(self.network, 1, self.device)
        if recipe:
            with TemporaryDirectory() as folder:
                trainer = Trainer(student, self.frozen, parts.taught, recipe)
                trainer.run(Path(folder, "checkpoint"), no_progress, "")
        return Trial(student, self.frozen, parts)


def figures(trial, reach=0):
    """Accuracy, each scorer's AUROC, and the default one's false alarms."""
    judged = [trial.figures(LearnerSettings(scorer=scorer), reach) for scorer in SCORERS]
    return [judged[0].accuracy, *(one.auroc for one in judged), judged[1].false_alarms]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has cub200/")
    parser.add_argument("--plot", type=Path, default=Path("out/tuning.png"))
    arguments = parser.parse_args()

    figure, grid = plt.subplots(2, 2, figsize=(9, 6), layout="constrained")
    for (name, backbone), axes in zip(BACKBONES.items(), grid, strict=True):
        birds = Birds(backbone, arguments.data)
        test = Split(*birds.test)
        trials = {w: birds.tried(birds.trial, TrainConfig(gaussianity=w)) for w in WEIGHTS}
        merits = {weight: sum(figures(trial)[:2]) for weight, trial in trials.items()}
        print(f"\nλ = {max(merits, key=merits.get)} is best in the trial: {merits}")
        print(f"| {name} | accuracy | {' | '.join(SCORERS)} | false alarms |\n{'|---' * 6}|")
        frozen = figures(birds.tried(test))
        print("| frozen |", *(f"{cell:.3f} |" for cell in frozen))
        runs = []
        for weight in WEIGHTS:
            recipes = (TrainConfig(gaussianity=weight, seed=seed) for seed in range(SEEDS))
            reach = trials[weight].reach()
            runs.append([figures(birds.tried(test, recipe), reach) for recipe in recipes])
            cells = zip(np.mean(runs[-1], axis=0), np.std(runs[-1], axis=0, ddof=1), strict=True)
            print(f"| λ = {weight} |", *(f"{m:.3f} ± {s:.3f} |" for m, s in cells), flush=True)

        means, spreads = np.mean(runs, axis=1).T, np.std(runs, axis=1, ddof=1).T
        for number, label in enumerate(["accuracy", *SCORERS]):
            axis, style = axes[min(number, 1)], {"color": f"C{number}"}
            ticks = list(map(str, WEIGHTS))
            axis.errorbar(ticks, means[number], spreads[number], label=label, marker="o", **style)
            axis.axhline(frozen[number], linestyle=":", **style)
        for axis, title in zip(axes, ("accuracy", "near AUROC"), strict=True):
            axis.set(title=f"{name}: {title} (dotted: frozen)", xlabel="λ")
        axes[1].legend()
    arguments.plot.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(arguments.plot, dpi=80)


if __name__ == "__main__":
    main()
