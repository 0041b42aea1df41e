"""Does the committee tell wrong answers from right ones, and perturbed birds from clean ones?"""

import argparse
from pathlib import Path

import numpy as np
import torch
from birds import labelled
from embedded import embeddings, judged, model_of
from sklearn.metrics import roc_auc_score

from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.io.datasets import pictures_in
from novelty_ros.io.decoding import decode_file
from novelty_ros.learning.self_training import agreement
from novelty_ros.models.backbone import COLOUR_SHARE, Backbone
from novelty_ros.models.crops import Crop, resized
from novelty_ros.models.weights import load_network
from novelty_ros.training.losses.adversarial import perturbed
from novelty_ros.training.model import LENGTH, FineTuneModel
from novelty_ros.types.embeddings import COLOUR_DIMENSIONS

PERTURBED, RADIUS = 60, 2.0


class Differentiable:
    """Our model, but for the hues, which are taken to stay as they are."""

    def __init__(self, backbone, classifier):
        self._backbone, self._classifier = backbone, classifier
        self._student = FineTuneModel(load_network(DEFAULT_BACKBONE), 1, backbone.device)

    def logits_of(self, pixels):
        features = np.sqrt(1 - COLOUR_SHARE) / LENGTH * self._student.features_of(pixels)
        middle, whitening, centres = map(
            features.new_tensor, vars(self._classifier.metric).values()
        )
        whitened = (torch.cat([features, self._hues], 1) - middle) @ whitening
        return -torch.cdist(whitened, centres).square() / self._classifier.temperature

    def misleading(self, image, label):
        pixels = resized(
            [Crop.whole(image)], self._backbone.space.input_size, self._backbone.device
        )
        self._hues = pixels.new_tensor(self._backbone.embed_whole(image)[None, -COLOUR_DIMENSIONS:])
        column = torch.tensor([self._classifier.labels.index(label)], device=pixels.device)
        moved = perturbed(self, pixels, column, pixels.new_tensor([RADIUS]))
        return moved[0].permute(1, 2, 0).round().byte().contiguous().cpu().numpy()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has cub200/")
    birds, backbone = parser.parse_args().data / "cub200", Backbone(DEFAULT_BACKBONE)
    files = {p: [pictures_in(f) for f in sorted((birds / p).iterdir())] for p in ("train", "test")}
    (examples, taught), (views, truth) = (
        labelled([embeddings(backbone, ours) for ours in part]) for part in files.values()
    )
    model, tests = model_of(taught, examples, backbone.space), np.concatenate(files["test"])

    def signs(image):
        """Each is higher where the answer is more to be trusted."""
        seen = model.recognise(view := backbone.embed_whole(image))
        votes = agreement(model.classifier, view, backbone.committee(image))
        return *votes, seen.candidates[0].probability, -seen.novelty, int(seen.candidates[0].label)

    def row(name, bad, good):
        is_good = [0] * len(bad) + [1] * len(good)
        areas = [roc_auc_score(is_good, sign) for sign in np.array(bad + good).T[:-1]]
        print(f"| {name}: {len(bad)} against {len(good)} |", *(f"{a:.3f} |" for a in areas))

    is_right = next(judged(model, views)).astype(int) == truth
    right = np.random.default_rng(0).permutation(np.flatnonzero(is_right))[: np.sum(~is_right)]
    clean = [signs(decode_file(file)) for file in tests[right]]
    print("| | unanimous | the committee's probability | confidence | novelty |")
    row("wrong answers", [signs(decode_file(file)) for file in tests[~is_right]], clean)

    ours, chosen = Differentiable(backbone, model.classifier), right[:PERTURBED]
    altered = [signs(ours.misleading(decode_file(tests[n]), str(truth[n]))) for n in chosen]
    row("perturbed", altered, clean)
    print(f"the perturbation changed {np.mean(np.array(altered)[:, -1] != truth[chosen]):.0%}")


if __name__ == "__main__":
    main()
