"""The further losses of `novelty train` against their baselines, on digits, with a tiny ResNet.

Each run first learns the labelled digits alone, which stands in for a pretrained backbone.
"""

import argparse
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import cv2
import numpy as np
import torch
from sklearn.datasets import load_digits
from timm.models.resnet import BasicBlock, ResNet
from torch.optim.swa_utils import update_bn

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.models.weights import Network
from novelty_ros.progress import no_progress
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.evaluation import Split, Trial
from novelty_ros.training.feature_cache import FeatureCache
from novelty_ros.training.image_loader import Pictures
from novelty_ros.training.losses.adversarial import AdversarialLoss, perturbed
from novelty_ros.training.losses.sentry import SentryLoss, entropy
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.samples import Sample
from novelty_ros.training.trainer import Trainer

SEEDS, SIDE, BLOCKS, CPU = 3, 28, 4, torch.device("cpu")
RADIUS, IMBALANCE = 25, 20


def samples(images, values, random):
    return [
        Sample(str(value), name, name, lambda image=image: np.dstack([image] * 3))
        for image, value, name in zip(
            images, values, (random.bytes(8) for _ in images), strict=True
        )
    ]


class Run:
    def __init__(self, taught, tested, seed, folder):
        torch.manual_seed(seed)
        module = ResNet(BasicBlock, (1,) * 4, 0, channels=(32, 32, 64, 64), zero_init_last=False)
        self._network, self._seed = Network(module, "", SIDE, (0.1,) * 3, (0.3,) * 3, 0, {}), seed
        # Training leaves batch normalisation as it is, so it has to suit the digits beforehand.
        pixels = Pictures(taught, SIDE, CPU).pixels(torch.arange(100))
        update_bn([self._network.normalised(pixels)], module.eval())
        rows = np.arange(len(taught) + len(tested))
        self._parts, self._folder = Split(*np.split(rows, [len(taught), len(rows)])), folder
        self._frozen = FeatureCache(
            folder / "frozen", taught + tested, self._network, BLOCKS, CPU, no_progress
        )
        self._network = self.trained(epochs=10).network

    def trained(self, unlabelled=(), baseline=None, **options):
        student, recipe = (
            FineTuneModel(self._network, BLOCKS, CPU),
            TrainConfig(seed=self._seed, **options),
        )
        trainer = Trainer(student, self._frozen, self._parts.taught, recipe, unlabelled)
        with baseline or nullcontext():
            trainer.run(checkpoint := self._folder / "checkpoint", no_progress, "")
        checkpoint.unlink()
        return student

    def accuracy(self, student):
        """Of the learner's model, on the trained backbone."""
        return Trial(student, self._frozen, self._parts).figures(LearnerSettings()).accuracy

    def clean_and_robust(self, student):
        """Of the student's own classifier, which is what the perturbations are aimed at."""
        tested = [self._frozen.samples[row] for row in self._parts.known]
        pixels = Pictures(tested, SIDE, CPU).pixels(torch.arange(len(tested)))
        labels = torch.tensor([int(one.label) for one in tested])
        altered = perturbed(student, pixels, labels, torch.full([len(tested)], float(RADIUS)))
        return [
            (student.logits_of(x).argmax(1) == labels).float().mean() for x in (pixels, altered)
        ]


def plain_entropy(self, student, batch):
    rows = torch.randint(len(self._unlabelled), [len(batch.rows)])
    return self._weight * entropy(student.logits_of(self._unlabelled.pixels(rows))).mean()


def under_a_shift(train, _, seed, folder):
    """From MNIST to scikit-learn's digits, of which the unlabelled ones have a long tail."""
    random, others = np.random.default_rng(seed), load_digits()
    large = (
        cv2.resize(image / 16, (20, 20), interpolation=cv2.INTER_LINEAR) for image in others.images
    )
    target = samples([np.pad(np.uint8(255 * i), 4) for i in large], others.target, random)
    target, shares = (
        [target[n] for n in random.permutation(len(target))],
        IMBALANCE ** -(random.permutation(10) / 9),
    )
    pool = [one for one in target[600:] if random.random() < shares[int(one.label)]]
    run = Run(train[:2000], target[:600], seed, folder)
    baseline = patch.object(SentryLoss, "forward", plain_entropy)
    return {
        "labels alone": [run.accuracy(run.trained())],
        "entropy minimisation": [run.accuracy(run.trained(pool, baseline, sentry=1))],
        "SENTRY": [run.accuracy(run.trained(pool, sentry=1))],
    }


def with_few_labels(train, test, seed, folder):
    few = [one for value in "0123456789" for one in [s for s in train if s.label == value][:10]]
    run = Run(few, test[:2000], seed, folder)
    return {
        "labels alone": [run.accuracy(run.trained(epochs=20))],
        "VAT": [run.accuracy(run.trained(train, vat=1, epochs=20))],
    }


def under_perturbation(train, test, seed, folder):
    run = Run(train[:1000], test[:500], seed, folder)
    fixed = patch.object(AdversarialLoss, "adapted", lambda *given: given[-1])
    return {
        "labels alone": run.clean_and_robust(run.trained()),
        "one radius": run.clean_and_robust(run.trained((), fixed, adversarial=RADIUS)),
        "adaptive": run.clean_and_robust(run.trained(adversarial=RADIUS)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has mnist.npz")
    mnist = np.load(parser.parse_args().data / "mnist.npz")
    for experiment in (under_a_shift, with_few_labels, under_perturbation):
        runs = []
        for seed in range(SEEDS):
            random = np.random.default_rng(seed)
            drawn = random.choice(len(mnist["y_train"]), 10_000, replace=False)
            train = samples(mnist["x_train"][drawn], mnist["y_train"][drawn], random)
            test = samples(mnist["x_test"], mnist["y_test"], random)
            with TemporaryDirectory() as folder:
                runs.append(experiment(train, test, seed, Path(folder)))
        print(experiment.__name__.replace("_", " "))
        for method in runs[0]:
            figures = np.array([run[method] for run in runs], float).T
            cells = (f"{one.mean():.3f} ± {one.std(ddof=1):.3f} |" for one in figures)
            print(f"| {method} |", *cells, flush=True)


if __name__ == "__main__":
    main()
