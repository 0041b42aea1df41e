"""Stream CUB-200's birds in ten steps, to the product and to its rivals. Print the table."""

import argparse
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from bird_rivals import RIVALS
from embedded import embeddings, judged, model_of
from sklearn.metrics import roc_auc_score

from novelty_ros.config.settings import DEFAULT_BACKBONE, LearnerSettings
from novelty_ros.io.datasets import pictures_in
from novelty_ros.models.backbone import Backbone

BACKBONES = {"DINOv2-S": DEFAULT_BACKBONE, "ResNet-18": "resnet18.a1_in1k"}
STEP = 20
NOISE_IMAGES = 200
PLOTTED = "accuracy", "noise", "far", "near"
PUBLISHED = """\
| published: offline, softmax | .81 | | .97 | .90 | .78 | |
| published: offline, Mahalanobis | .81 | | 1.00 | .99 | .73 | |
| published: full rehearsal, softmax | .78 | .96 | .94 | .85 | .79 | |
| published: full rehearsal, Mahalanobis | .78 | .96 | 1.00 | .99 | .76 | |
| published: no rehearsal, softmax | .08 | .10 | .32 | .47 | .53 | |
| published: no rehearsal, Mahalanobis | .08 | .10 | 1.00 | .90 | .55 | |
| published: SLDA, softmax | .69 | .85 | .77 | .38 | .52 | |
| published: SLDA, Mahalanobis | .69 | .85 | 1.00 | .99 | .52 | |"""
"""By Munechika, Roady and Kanan (2019), with another split and backbone."""


def noise(seed):
    pixels = np.random.default_rng(seed).normal(128, 64, (224, 224, 3))
    return np.clip(pixels, 0, 255).astype(np.uint8)


class Birds:
    def __init__(self, backbone, data):
        self.space = backbone.space
        self.train, self.test = (
            [embeddings(backbone, pictures_in(folder)) for folder in sorted(split.iterdir())]
            for split in (data / "cub200/train", data / "cub200/test")
        )
        self.strangers = {
            "noise": embeddings(backbone, range(NOISE_IMAGES), noise),
            "far": embeddings(backbone, pictures_in(data / "flowers17")),
        }


def labelled(classes, first=0):
    labels = np.repeat(first + np.arange(len(classes)), [len(views) for views in classes])
    return np.concatenate(classes), labels


class Ours:
    def __init__(self, space, **settings):
        self.space, self.settings = space, LearnerSettings(**settings)
        self.examples, self.labels = [], []

    def learn(self, examples, labels):
        self.examples += list(examples)
        self.labels += list(labels)
        self.model = model_of(self.labels, self.examples, self.space, self.settings)

    def judge(self, views):
        labels, _, novelty = judged(self.model, views)
        return labels.astype(int), {self.settings.scorer.value: novelty}


def stream(method, birds, classes, *, each_step):
    """Teach those classes in order. Each score's figures, after each step or only the last."""
    figures = defaultdict(lambda: defaultdict(list))
    for end in range(STEP, len(classes) + 1, STEP):
        method.learn(*labelled([birds.train[c] for c in classes[end - STEP : end]], end - STEP))
        if not each_step and end < len(classes):
            continue
        views, truth = labelled([birds.test[c] for c in classes[:end]])
        unlearned = [views for c, views in enumerate(birds.test) if c not in classes[:end]]
        strangers = birds.strangers | ({"near": np.concatenate(unlearned)} if unlearned else {})
        labels, known = method.judge(views)
        for score in known:
            figures[score]["accuracy"].append(
                np.nan if labels is None else np.mean(labels == truth)
            )
        for kind, others in strangers.items():
            for score, strange in method.judge(others)[1].items():
                is_strange = [0] * len(views) + [1] * len(others)
                figures[score][kind].append(roc_auc_score(is_strange, [*known[score], *strange]))
    return figures


def compare(birds):
    """Each method and score's figures by step, and with the even-numbered classes known."""
    methods = RIVALS | {
        "ours, selectable": lambda: Ours(birds.space, scorer="mahalanobis"),
        "ours, default": lambda: Ours(birds.space),
    }
    rows = {}
    for name, method in methods.items():
        print(f"running {name}", file=sys.stderr)
        with redirect_stdout(sys.stderr):
            by_step = stream(method(), birds, range(200), each_step=True)
            even = stream(method(), birds, range(1, 200, 2), each_step=False)
        for score in by_step:
            rows[f"{name}, {score}"] = by_step[score] | {"even": even[score]["near"]}
    return rows


def print_table(name, rows):
    print(f"\n| {name} | accuracy | Ω | noise | far | near | near, even known |\n{'|---' * 7}|")
    offline = np.array(rows["offline, softmax"]["accuracy"])
    for row, figures in rows.items():
        cells = [figures["accuracy"][-1], np.mean(figures["accuracy"] / offline)]
        cells += [np.mean(figures[kind]) for kind in ("noise", "far", "near", "even")]
        print(f"| {row} |", *("|" if np.isnan(cell) else f"{cell:.3f} |" for cell in cells))


def print_calibration(birds):
    print("\n| classes | alarms at 1% | at 5% | at 20% | accuracy | confidence | ECE |")
    for classes in (range(20), range(1, 200, 2), range(200)):
        examples, taught = labelled([birds.train[c] for c in classes])
        views, truth = labelled([birds.test[c] for c in classes])
        alarms = []
        for rate in (0.01, 0.05, 0.2):
            model = model_of(taught, examples, birds.space, LearnerSettings(false_alarm_rate=rate))
            labels, confidence, novelty = judged(model, views)
            alarms.append(f"{np.mean(novelty > 0.5):.1%} |")
        right, bins = labels.astype(int) == truth, np.minimum(confidence * 15, 14).astype(int)
        error = np.abs(np.bincount(bins, right - confidence)).sum() / len(right)
        cells = (f"{cell:.3f} |" for cell in (right.mean(), confidence.mean(), error))
        print(f"| {len(classes)} |", *alarms, *cells)


def plot(name, rows, axes):
    for axis, kind in zip(axes, PLOTTED, strict=True):
        for number, (row, figures) in enumerate(rows.items()):
            style = {"color": f"C{number % 10}", "linestyle": "-" if number < 10 else "--"}
            if "default" in row:
                style = {"color": "black", "linewidth": 2.5}
            steps = STEP * np.arange(1, len(figures[kind]) + 1)
            axis.plot(steps, figures[kind], label=row, **style)
        title = kind if kind == "accuracy" else f"AUROC, {kind}"
        axis.set(title=f"{name}: {title}", xlabel="classes taught")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has cub200/ and flowers17/")
    parser.add_argument("--plot", type=Path, default=Path("out/birds.png"))
    arguments = parser.parse_args()

    figure, grid = plt.subplots(2, len(PLOTTED), figsize=(15, 8), layout="constrained")
    for (name, backbone), axes in zip(BACKBONES.items(), grid, strict=True):
        birds = Birds(Backbone(backbone), arguments.data)
        rows = compare(birds)
        print_table(name, rows)
        print_calibration(birds)
        plot(name, rows, axes)
    print(f"\n{PUBLISHED}")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    arguments.plot.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(arguments.plot, dpi=80)


if __name__ == "__main__":
    main()
