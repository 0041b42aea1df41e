"""The training loop."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn.functional import cross_entropy

from novelty_ros.config.tuning.training import TrainingTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.progress import Progress
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.feature_cache import FeatureCache
from novelty_ros.training.losses import build_loss_terms
from novelty_ros.training.losses.base import Batch
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.outcome import Rows
from novelty_ros.training.samples import Sample


class Trainer:
    """Trains a model on the samples in `rows`, with Adam and class-balanced batches."""

    def __init__(
        self,
        model: FineTuneModel,
        cache: FeatureCache,
        rows: Rows,
        config: TrainConfig,
        unlabelled: Sequence[Sample] = (),
        tuning: TrainingTuning = TrainingTuning(),
    ) -> None:
        self._tuning = tuning
        self._model, self._cache, self._rows, self._config = model, cache, rows, config
        labels = [cache.samples[row].label for row in rows]
        self._labels: Rows = np.unique(labels, return_inverse=True)[1]
        model.initialise_classifier(cache, rows, self._labels)
        terms = build_loss_terms(config, model, cache.samples, unlabelled, tuning)
        self._terms = nn.ModuleList(terms).to(model.device)
        self._trainables = nn.ModuleList([model, self._terms])
        self._optimiser = torch.optim.Adam(self._trainables.parameters(), fused=True)

    def run(self, checkpoint: Path, progress: Progress, doing: str) -> None:
        """Train for all epochs, and write `checkpoint` after each. `doing` labels the progress.

        If the checkpoint exists, resume from it. The result is the same as with no interruption.
        """
        # The weights are about to change, so their hash and their reach no longer apply.
        self._model.network = replace(self._model.network, weights_hash="", reach=0)
        first = self._load(checkpoint) if checkpoint.exists() else 0
        epochs, steps_per_epoch = self._config.epochs, len(self._batches(0))
        steps = range(first * steps_per_epoch, epochs * steps_per_epoch)
        for step in progress(steps, doing, len(steps)):
            epoch, number = divmod(step, steps_per_epoch)
            if number == 0:
                batches = self._batches(epoch)
            self._step(epoch, batches[number], (step + 0.5) / (epochs * steps_per_epoch))
            if number == steps_per_epoch - 1:
                self._save(checkpoint, epoch + 1)

    def _batches(self, epoch: int) -> list[Rows]:
        """Return an epoch's batches as positions in `rows`. Every label occurs equally often."""
        random = np.random.default_rng([self._config.seed, epoch])
        torch.manual_seed(int(random.integers(2**63)))
        classes = [np.flatnonzero(self._labels == n) for n in range(self._labels.max() + 1)]
        per_class = math.ceil(max(len(self._rows), self._tuning.min_epoch_size) / len(classes))
        positions = np.concatenate(
            [np.resize(random.permutation(members), per_class) for members in classes]
        )
        return np.array_split(
            random.permutation(positions), math.ceil(len(positions) / self._tuning.batch_size)
        )

    def _step(self, epoch: int, positions: Rows, fraction_done: float) -> None:
        warm_up = min(fraction_done / self._tuning.warm_up_fraction, 1)
        rate_factor = warm_up * (1 + math.cos(math.pi * fraction_done)) / 2
        self._optimiser.param_groups[0]["lr"] = rate_factor * self._config.learning_rate
        model, rows = self._model, self._rows[positions]
        labels = torch.tensor(self._labels[positions], device=model.device)
        batch = Batch(epoch, rows, labels, model(self._cache.activations(rows)))
        loss = cross_entropy(model.classifier(batch.features), labels)
        loss = loss + sum(term(model, batch) for term in self._terms)
        if not loss.isfinite():
            raise NoveltyError("the training has diverged; give a lower --learning-rate")
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()

    def _save(self, checkpoint: Path, epochs: int) -> None:
        state = self._trainables.state_dict() | {"epochs": torch.tensor(epochs)}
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
        self._trainables.load_state_dict(state)
        self._optimiser.load_state_dict(adam)
        return epochs
