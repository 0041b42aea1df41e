"""SuMNIST from pixels: do the digits add up to 20, and was this combination ever seen?"""

import argparse
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import digits
import numpy as np
import torch
import yaml
from embedded import Remembering, judged, model_of
from sklearn.covariance import LedoitWolf
from sklearn.metrics import auc, precision_recall_curve, roc_auc_score, roc_curve
from sklearn.neighbors import NearestNeighbors

from novelty_ros.config.settings import DEFAULT_BACKBONE, PerceptionSettings
from novelty_ros.detection.zones import Zone
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.pipeline.stream import Player
from novelty_ros.rules.mining import propose, written
from novelty_ros.rules.rule import load_rules
from novelty_ros.rules.survey import SceneContext
from novelty_ros.types.box import Box
from novelty_ros.types.time import SECOND

SCENES = 5000
NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
APART = 10 * SECOND


def play(images, backbone, model, rules=()):
    """As `novelty replay --regions zones --fps 0.1` would, with a zone on each digit."""
    zones = [Zone(name=str(n), box=cell) for n, cell in enumerate(digits.CELLS)]
    settings = PerceptionSettings(regions="zones")
    pipeline = CameraPipeline("camera", settings, backbone.space, count(1), zones)
    pipeline.model = model
    player = Player(pipeline, InferenceEngine(backbone), rules)
    return [
        player.play(RecordedFrame(n * APART, n * APART, image.copy))
        for n, image in enumerate(images)
    ]


def rules_in(text):
    with TemporaryDirectory() as folder:
        (file := Path(folder, "rules.yaml")).write_text(text)
        return load_rules(file)


def row(name, odd, scores):
    """The published AUPR-in takes the anomalies as positive, and so does this."""
    false, true, _ = roc_curve(odd, scores)
    areas = [precision_recall_curve(odd, scores), precision_recall_curve(~odd, -scores)]
    figures = [roc_auc_score(odd, scores), *(auc(recall, exact) for exact, recall, _ in areas)]
    figures.append(false[np.searchsorted(true, 0.95)])
    print(f"| {name} |", *(f"{100 * figure:.2f} |" for figure in figures), flush=True)


def deep_svdd(normal, test):
    """A small network with no biases draws the normal features to one point (Ruff et al. 2018)."""
    torch.manual_seed(0)
    normal, test = torch.tensor(normal), torch.tensor(test)
    widen, narrow = (torch.nn.Linear(*s, bias=False) for s in [(normal.shape[1], 256), (256, 32)])
    network = torch.nn.Sequential(widen, torch.nn.LeakyReLU(), narrow)
    centre, optimiser = network(normal).mean(0).detach(), torch.optim.Adam(network.parameters())
    for _ in range(20):
        for batch in normal[torch.randperm(len(normal))].split(128):
            optimiser.zero_grad()
            (network(batch) - centre).square().sum(1).mean().backward()
            optimiser.step()
    return (network(test) - centre).square().sum(1).detach().numpy()


def whole_images(train, test, odd):
    with Remembering(Backbone("resnet18.a1_in1k"), "sumnist") as resnet:
        normal, shown = (
            np.array([resnet.views(image, [Box.around(image)])[0].embedding for image in images])
            for images in (train, test)
        )
    nearest = NearestNeighbors(n_neighbors=1).fit(normal).kneighbors(shown)[0][:, 0]
    row("whole image, nearest neighbour", odd, nearest)
    row("whole image, Mahalanobis", odd, LedoitWolf().fit(normal).mahalanobis(shown))
    row("whole image, Deep SVDD", odd, deep_svdd(normal, shown))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has mnist.npz")
    parser.add_argument("--backbone", default=DEFAULT_BACKBONE)
    parser.add_argument("--no-baselines", action="store_true")
    arguments = parser.parse_args()

    train, test = digits.load(arguments.data)
    random = np.random.default_rng(0)
    with Remembering(Backbone(arguments.backbone), "mnist") as backbone:
        examples, unseen = (digits.embeddings(backbone, images) for images, _ in (train, test))
    model = model_of([NAMES[value] for value in train[1]], examples, backbone.space)
    read, *_ = judged(model, unseen)
    print(f"test digits read right: {np.mean(read == np.array(NAMES)[test[1]]):.1%}")

    normal = digits.draw(train, [digits.TOTAL] * SCENES, random)
    shown = digits.draw(test, digits.TEST_TOTALS, random)
    odd = np.not_equal(digits.TEST_TOTALS, digits.TOTAL)
    scenes = [played.scene for played in play(normal, backbone, model)]
    print(learned := written(propose(scenes), scenes))

    values = {name: value for value, name in enumerate(NAMES)}
    by_hand = {"name": "sum, written", "sum": {"values": values, "equals": digits.TOTAL}}
    rules = rules_in(yaml.safe_dump({"rules": [by_hand]}))
    rules += [rule for rule in rules_in(learned) if rule.sum or rule.memory]
    frames = play(shown, backbone, model, rules)
    print("| | AUROC | AUPR-in | AUPR-out | FPR95 |")
    for index, rule in enumerate(rules):
        hard = [not rule.check(SceneContext(frame.scene)).holds for frame in frames]
        row(f"{rule.name}, hard", odd, np.array(hard, float))
        row(f"{rule.name}, graded", odd, np.array([f.verdicts[index].score for f in frames]))
    if not arguments.no_baselines:
        whole_images(normal, shown, odd)


if __name__ == "__main__":
    main()
