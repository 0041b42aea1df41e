"""The loop. After an interruption it goes on from its last whole epoch, to the same result."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn.functional import cross_entropy

from novelty_ros.errors import NoveltyError
from novelty_ros.progress import Progress
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.feature_cache import FeatureCache, Rows
from novelty_ros.training.losses import terms_of
from novelty_ros.training.losses.base import Batch
from novelty_ros.training.model import BATCH, FineTuneModel
from novelty_ros.training.samples import Sample

WARM_UP = 0.1
"""The share of the steps over which the learning rate rises. Then it falls, as a cosine."""
SHORTEST_EPOCH = 1024
"""Fewer pictures than that are shown more than once."""


class Trainer:
    def __init__(
        self,
        model: FineTuneModel,
        frozen: FeatureCache,
        rows: Rows,
        config: TrainConfig,
        unlabelled: Sequence[Sample] = (),
    ) -> None:
        self._model, self._frozen, self._rows, self._config = model, frozen, rows, config
        labels = [frozen.samples[row].label for row in rows]
        self._labels: Rows = np.unique(labels, return_inverse=True)[1]
        model.begin(frozen, rows, self._labels)
        terms = terms_of(config, model, frozen.samples, unlabelled)
        self._terms = nn.ModuleList(terms).to(model.device)
        self._everything = nn.ModuleList([model, self._terms])
        self._optimiser = torch.optim.Adam(self._everything.parameters(), fused=True)

    def run(self, checkpoint: Path, progress: Progress, doing: str) -> None:
        self._model.network = replace(self._model.network, weights_hash="", reach=0)
        first = self._load(checkpoint) if checkpoint.exists() else 0
        epochs, each = self._config.epochs, len(self._batches(0))
        steps = range(first * each, epochs * each)
        for step in progress(steps, doing, len(steps)):
            epoch, number = divmod(step, each)
            if number == 0:
                batches = self._batches(epoch)
            self._step(epoch, batches[number], (step + 0.5) / (epochs * each))
            if number == each - 1:
                self._save(checkpoint, epoch + 1)

    def _batches(self, epoch: int) -> list[Rows]:
        """Places in the rows. Every label comes as often as any other."""
        random = np.random.default_rng([self._config.seed, epoch])
        torch.manual_seed(int(random.integers(2**63)))
        classes = [np.flatnonzero(self._labels == n) for n in range(self._labels.max() + 1)]
        share = math.ceil(max(len(self._rows), SHORTEST_EPOCH) / len(classes))
        places = np.concatenate([np.resize(random.permutation(ours), share) for ours in classes])
        return np.array_split(random.permutation(places), math.ceil(len(places) / BATCH))

    def _step(self, epoch: int, places: Rows, done: float) -> None:
        pace = min(done / WARM_UP, 1) * (1 + math.cos(math.pi * done)) / 2
        self._optimiser.param_groups[0]["lr"] = pace * self._config.learning_rate
        model, rows = self._model, self._rows[places]
        labels = torch.tensor(self._labels[places], device=model.device)
        batch = Batch(epoch, rows, labels, model(self._frozen.activations(rows)))
        loss = cross_entropy(model.classifier(batch.features), labels)
        loss = loss + sum(term(model, batch) for term in self._terms)
        if not loss.isfinite():
            raise NoveltyError("the training has run away; give a lower --learning-rate")
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()

    def _save(self, checkpoint: Path, epochs: int) -> None:
        state = self._everything.state_dict() | {"epochs": torch.tensor(epochs)}
        for number, moments in self._optimiser.state_dict()["state"].items():
            state |= {f"adam/{number}/{name}": value for name, value in moments.items()}
        save_file(state, partial := checkpoint.with_suffix(".partial"))
        partial.replace(checkpoint)

    def _load(self, checkpoint: Path) -> int:
        state, adam = load_file(checkpoint), self._optimiser.state_dict()
        for key in [key for key in state if key.startswith("adam/")]:
            _, number, name = key.split("/")
            adam["state"].setdefault(int(number), {})[name] = state.pop(key)
        epochs = int(state.pop("epochs"))
        self._everything.load_state_dict(state)
        self._optimiser.load_state_dict(adam)
        return epochs
