"""The further losses of `novelty train` against their baselines, on digits, with a tiny ResNet."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from sklearn.datasets import load_digits
from timm.models.resnet import BasicBlock, ResNet
from torch.optim.swa_utils import update_bn

from benchmarks.arrays import mean_and_deviation, shuffled
from benchmarks.baselines.entropy_minimisation import EntropyTrainer
from benchmarks.datasets import mnist
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.config.settings import LearnerSettings
from novelty_ros.config.tuning.training import AdversarialTuning, TrainingTuning
from novelty_ros.models.weights import Network
from novelty_ros.progress import no_progress
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.evaluation import Trial
from novelty_ros.training.feature_cache import FeatureCache
from novelty_ros.training.image_loader import ImageLoader
from novelty_ros.training.losses.adversarial import pgd_attack
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.outcome import Split
from novelty_ros.training.samples import Sample
from novelty_ros.training.trainer import Trainer

BLOCKS, CPU = 4, torch.device("cpu")
ATTACK_RADIUS, IMBALANCE = 25, 20
FIXED_RADIUS = AdversarialTuning(radius_momentum=1.0)
"""With this momentum every picture keeps its initial radius."""

Figures = dict[str, tuple[float, float]]
"""For each method, its accuracy and its accuracy under attack."""

ACCURACY = Table(
    "accuracy",
    Column("task", "{task}"),
    Column("method", "{method}"),
    Column("accuracy", "{accuracy:.3f} ± {accuracy_sd:.3f}"),
    Column("under PGD", "{attacked:.3f} ± {attacked_sd:.3f}"),
)


class Experiment:
    """A tiny ResNet that has learned the labelled digits, in place of a pretrained backbone."""

    def __init__(self, run: Run, taught: list[Sample], tested: list[Sample], seed: int) -> None:
        torch.manual_seed(seed)
        block: Any = BasicBlock  # timm annotates this argument as an instance.
        module = ResNet(block, (1,) * 4, 0, channels=(32, 32, 64, 64), zero_init_last=False)
        self._network = Network(module, "", mnist.SIDE, (0.1,) * 3, (0.3,) * 3, 0, {})
        self._run, self._seed, self._tested = run, seed, tested
        # Training leaves batch normalisation as it is, so it has to suit the digits beforehand.
        update_bn([self._network.normalise(_pixels(taught[:100]))], module.eval())
        rows = np.arange(len(taught) + len(tested))
        self._split = Split(*np.split(rows, [len(taught), len(rows)]))
        file = run.new_folder() / "features"
        self._cache = FeatureCache(file, taught + tested, self._network, BLOCKS, CPU, no_progress)
        self._network = self.train(epochs=10).network

    def train(
        self,
        unlabelled: Sequence[Sample] = (),
        *,
        trainer: type[Trainer] = Trainer,
        attack: AdversarialTuning = AdversarialTuning(),
        **options: Any,
    ) -> FineTuneModel:
        """Train a copy of the network further. The options are those of `TrainConfig`."""
        model = FineTuneModel(self._network, BLOCKS, CPU)
        tuning = TrainingTuning(adversarial=attack)
        if self._run.smoke:
            options, tuning = options | {"epochs": 2}, replace(tuning, min_epoch_size=10)
        config = TrainConfig(seed=self._seed, **options)
        training = trainer(model, self._cache, self._split.taught, config, unlabelled, tuning)
        training.run(self._run.new_folder() / "checkpoint", no_progress, "")
        return model

    def learner_accuracy(self, model: FineTuneModel) -> tuple[float, float]:
        """Return the accuracy of the learner's model on this backbone. It is not attacked."""
        return Trial(model, self._cache, self._split).metrics(LearnerSettings()).accuracy, np.nan

    def network_accuracy(self, model: FineTuneModel) -> tuple[float, float]:
        """Return the accuracy of the network's own classifier, without and with an attack on it."""
        pixels, labels = _pixels(self._tested), torch.tensor([int(s.label) for s in self._tested])
        attacked = pgd_attack(
            model, pixels, labels, torch.full([len(labels)], float(ATTACK_RADIUS))
        )
        clean, robust = (
            model.logits_from_pixels(x).argmax(1) == labels for x in (pixels, attacked)
        )
        return float(clean.float().mean()), float(robust.float().mean())


def measure(run: Run) -> Measurements:
    """Run each task with three seeds."""
    tasks = {"Domain shift": _domain_shift, "Few labels": _few_labels, "Attack": _attack}
    train_digits, test_digits = mnist.load(run.data)
    rows: list[Row] = []
    for name, task in tasks.items():
        runs = []
        for seed in range(run.size(3, 2)):
            random = np.random.default_rng(seed)
            drawn = random.choice(len(train_digits.values), run.size(10_000, 100), replace=False)
            train = _samples(train_digits.subset(drawn), random)
            runs.append(task(run, train, _samples(test_digits, random), seed))
        rows += [(name, m, *mean_and_deviation([figures[m] for figures in runs])) for m in runs[0]]
    return {ACCURACY: rows}


def _samples(digits: mnist.Digits, random: Generator) -> list[Sample]:
    keys = [random.bytes(8) for _ in digits.values]
    return [
        Sample(str(value), key, key, partial(np.dstack, [image] * 3))
        for image, value, key in zip(digits.images, digits.values, keys, strict=True)
    ]


def _pixels(samples: Sequence[Sample]) -> torch.Tensor:
    return ImageLoader(samples, mnist.SIDE, CPU).pixels(torch.arange(len(samples)))


def _domain_shift(run: Run, train: list[Sample], _: list[Sample], seed: int) -> Figures:
    """Go from MNIST to scikit-learn's digits, whose unlabelled pictures have a long tail."""
    random, others, tested = np.random.default_rng(seed), load_digits(), run.size(600, 20)
    large = [cv2.resize(x / 16, (20, 20), interpolation=cv2.INTER_LINEAR) for x in others.images]
    images = np.array([np.pad((255 * image).astype(np.uint8), 4) for image in large])
    target = shuffled(_samples(mnist.Digits(images, others.target), random), random)
    shares = IMBALANCE ** -(random.permutation(10) / 9)
    pool = [sample for sample in target[tested:] if random.random() < shares[int(sample.label)]]
    net = Experiment(run, train[:2000], target[:tested], seed)
    return {
        "Labels alone": net.learner_accuracy(net.train()),
        "Entropy minimisation": net.learner_accuracy(net.train(pool, trainer=EntropyTrainer)),
        "`--sentry 1`": net.learner_accuracy(net.train(pool, sentry=1)),
    }


def _few_labels(run: Run, train: list[Sample], test: list[Sample], seed: int) -> Figures:
    few = [one for value in "0123456789" for one in [s for s in train if s.label == value][:10]]
    net = Experiment(run, few, test[:2000], seed)
    return {
        "Labels alone": net.learner_accuracy(net.train(epochs=20)),
        "`--vat 1`": net.learner_accuracy(net.train(train, vat=1, epochs=20)),
    }


def _attack(run: Run, train: list[Sample], test: list[Sample], seed: int) -> Figures:
    net = Experiment(run, train[:1000], test[:500], seed)
    adversarial = partial(net.train, adversarial=ATTACK_RADIUS)
    return {
        "Labels alone": net.network_accuracy(net.train()),
        "One radius": net.network_accuracy(adversarial(attack=FIXED_RADIUS)),
        f"`--adversarial {ATTACK_RADIUS}`": net.network_accuracy(adversarial()),
    }


SUITE = Suite(measure, (ACCURACY,), datasets=(mnist.FILE,))
