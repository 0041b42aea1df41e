"""Bodesheim et al.'s protocol: a few classes are known, and all the others are to be caught."""

import argparse
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from birds import BACKBONES, labelled
from embedded import embeddings, model_of
from pasting import eth80
from scipy.spatial.distance import pdist
from sklearn.metrics import roc_auc_score
from sklearn.svm import OneClassSVM

from novelty_ros.config.settings import Kernel, LearnerSettings
from novelty_ros.io.datasets import pictures_in
from novelty_ros.models.backbone import Backbone

DRAWS, TAUGHT, TESTED = 50, 15, 5
SETTINGS = {
    **{f"KNFST, {k.value}": LearnerSettings(scorer="knfst", kernel=k) for k in Kernel},
    "Mahalanobis": LearnerSettings(scorer="mahalanobis"),
    "default": LearnerSettings(),
}


def one_class_svm(classes, views):
    """One for each class, as in the paper, with the kernel's width from all the examples."""
    width = np.median(pdist(np.concatenate(classes), "sqeuclidean"))
    machines = [OneClassSVM(gamma=1 / width, nu=0.1).fit(examples) for examples in classes]
    return -np.max([machine.decision_function(views) for machine in machines], axis=0)


def draw(split, known, space, random):
    """Each method's AUROC: of its own score, and of the novelty that the product makes of it."""
    classes = split(random)
    classes = [classes[number] for number in random.permutation(len(classes))]
    taught = [train for train, _ in classes[:known]]
    tests = [test for _, test in classes[:known]]
    tests += [random.permutation(test)[:TESTED] for _, test in classes[known:]]
    views, numbers = labelled(tests)
    examples, labels = labelled(taught)

    areas = {"one-class SVM": [roc_auc_score(numbers >= known, one_class_svm(taught, views))] * 2}
    for name, settings in SETTINGS.items():
        head = model_of(labels, examples, space, settings).classifier
        own = head.scorer.ood_score(views, head.metric.distances(views)).min(axis=1)
        novelty = [head.recognise(view[None]).novelty for view in views]
        areas[name] = [roc_auc_score(numbers >= known, scores) for scores in (own, novelty)]
    return areas


def splits(backbone, data):
    """For each set, what gives its classes as views to teach and views to test."""
    train, test = (
        [embeddings(backbone, pictures_in(f)) for f in sorted((data / "cub200" / part).iterdir())]
        for part in ("train", "test")
    )
    objects = [embeddings(backbone, o) for kind in eth80(data, False).values() for o in kind]
    return {
        "birds": lambda _: list(zip(train, test, strict=True)),
        "ETH-80": lambda random: [np.split(random.permutation(o), [TAUGHT]) for o in objects],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has cub200/ and eth80/")
    parser.add_argument("--plot", type=Path, default=Path("out/null_space.png"))
    arguments = parser.parse_args()

    figure, grid = plt.subplots(2, 4, figsize=(13, 5), layout="constrained", sharey=True)
    for (name, weights), axes in zip(BACKBONES.items(), grid, strict=True):
        backbone, columns = Backbone(weights), {}
        sets = splits(backbone, arguments.data)
        for (pictures, known), axis in zip(product(sets, (5, 10)), axes, strict=True):
            randoms = map(np.random.default_rng, range(DRAWS))
            draws = [draw(sets[pictures], known, backbone.space, random) for random in randoms]
            areas = {method: np.array([one[method] for one in draws]) for method in draws[0]}
            columns[f"{pictures}, {known}"] = areas
            own = [area[:, 0] for area in areas.values()]
            axis.boxplot(own, orientation="horizontal", tick_labels=list(areas))
            axis.set(title=f"{name}: {pictures}, {known} known", xlabel="AUROC")
        print(f"\n| {name} | {' | '.join(columns)} |\n{'|---' * 5}|")
        for method in areas:
            medians = (np.median(column[method], axis=0) for column in columns.values())
            print(f"| {method} |", *(f"{own:.3f} ({final:.3f}) |" for own, final in medians))
    arguments.plot.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(arguments.plot, dpi=80)


if __name__ == "__main__":
    main()
