"""Whether the committee tells wrong answers from right ones, and attacked birds from clean ones."""

import numpy as np
import torch
from torch import Tensor

from benchmarks.arrays import auroc, with_labels
from benchmarks.datasets import cub200
from benchmarks.embedding import Embedder
from benchmarks.lessons import LEARNER_TUNING, fit, predict
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.io.decoding import decode_file
from novelty_ros.learning.model import Classifier
from novelty_ros.learning.self_training import agreement
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.crops import Crop, resize_crops
from novelty_ros.models.weights import load_network
from novelty_ros.training.losses.adversarial import pgd_attack
from novelty_ros.training.model import FineTuneModel
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.embeddings import COLOUR_DIMENSIONS

ATTACK_RADIUS = 2.0
"""The largest change of a pixel, in grey levels."""

AUROCS = Table(
    "aurocs",
    Column("", "{task}"),
    Column("the committee is unanimous", "{unanimous:.3f}"),
    Column("the committee's probability", "{committee_probability:.3f}"),
    Column("plain confidence", "{confidence:.3f}"),
    Column("novelty", "{novelty:.3f}"),
)
ATTACK = Table("attack", Column("answers that the perturbation changes", "{changed:.0%}"))


class DifferentiableModel(FineTuneModel):
    """The product's backbone and classifier in torch. The colour histogram is held constant."""

    def __init__(self, name: str, backbone: Backbone, classifier: Classifier) -> None:
        super().__init__(load_network(name), 1, backbone.device)
        self._backbone, self._classifier = backbone, classifier

    def logits_from_pixels(self, pixels: Tensor) -> Tensor:
        """Return the logits, (1, labels), for the picture that is being attacked."""
        metric, colour_share = self._classifier.metric, self.tuning.backbone.embedding.colour_share
        scale = float(np.sqrt(1 - colour_share)) / self.tuning.feature_norm
        features = scale * self.features_from_pixels(pixels)
        mean, whitening, centres = map(
            features.new_tensor, (metric.global_mean, metric.whitening, metric.centres)
        )
        whitened = (torch.cat([features, self._colours], 1) - mean) @ whitening
        return -torch.cdist(whitened, centres).square() / self._classifier.temperature

    def attack(self, image: Pixels, label: str) -> Pixels:
        """Return the image with a perturbation that moves it away from its label."""
        pixels = resize_crops([Crop.whole(image)], self.network.input_size, self.device)
        colours = self._backbone.embed_whole(image)[None, -COLOUR_DIMENSIONS:]
        self._colours = pixels.new_tensor(colours)
        target = torch.tensor([self._classifier.labels.index(label)], device=self.device)
        attacked = pgd_attack(self, pixels, target, pixels.new_tensor([ATTACK_RADIUS]))
        return attacked[0].permute(1, 2, 0).round().byte().contiguous().cpu().numpy()


def measure(run: Run) -> Measurements:
    """Compare the wrong and the attacked pictures with as many right ones as there are wrong."""
    embedder, (train, test) = Embedder(run), cub200.load(run.data)
    examples, labels = with_labels(embedder.embed_classes(train))
    views, truth = with_labels(embedder.embed_classes(test))
    model, backbone = fit(labels, examples, embedder.space), embedder.backbone
    files, classifier = [path for paths in test for path in paths], model.classifier
    assert classifier

    def signals(image: Pixels) -> list[float]:
        """Return four signals, each of which is higher if the answer is more reliable."""
        view = backbone.embed_whole(image)
        votes = agreement(classifier, view, backbone.committee(image))
        answer = predict(model, [view])
        return [*votes, answer.confidence[0], -answer.novelty[0]]

    def row(task: str, bad: list[list[float]]) -> Row:
        return task, *map(auroc, np.transpose(bad), np.transpose(clean))

    is_right = predict(model, views).is_right(truth)
    wrong = np.flatnonzero(~is_right)
    right = np.random.default_rng(0).permutation(np.flatnonzero(is_right))[: len(wrong)]
    clean = [signals(decode_file(files[index])) for index in right]
    attacker = DifferentiableModel(run.backbone, backbone, classifier)
    targets = right[: run.size(60, 1)]
    attacked = [attacker.attack(decode_file(files[n]), str(truth[n])) for n in targets]
    changed = 1 - predict(model, map(backbone.embed_whole, attacked)).accuracy(truth[targets])
    rows = [
        row("Wrong answers", [signals(decode_file(files[index])) for index in wrong]),
        row("Perturbed pictures", list(map(signals, attacked))),
    ]
    return {AUROCS: rows, ATTACK: [(changed,)]}


SUITE = Suite(measure, (AUROCS, ATTACK), datasets=("cub200",), tuned=LEARNER_TUNING)
