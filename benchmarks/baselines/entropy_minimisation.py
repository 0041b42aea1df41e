"""Plain entropy minimisation on unlabelled pictures, which is the baseline for SENTRY."""

from collections.abc import Sequence

import torch
from torch import Tensor

from novelty_ros.config.tuning.training import TrainingTuning
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.feature_cache import FeatureCache
from novelty_ros.training.image_loader import ImageLoader
from novelty_ros.training.losses.base import Batch, LossTerm
from novelty_ros.training.losses.sentry import entropy
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.outcome import Rows
from novelty_ros.training.samples import Sample
from novelty_ros.training.trainer import Trainer


class EntropyLoss(LossTerm):
    """The mean entropy of the predictions for randomly drawn unlabelled pictures."""

    def __init__(self, unlabelled: ImageLoader) -> None:
        super().__init__()
        self._unlabelled = unlabelled

    def forward(self, model: FineTuneModel, batch: Batch) -> Tensor:
        """Return the loss of as many unlabelled pictures as the batch has samples."""
        rows = torch.randint(len(self._unlabelled), [len(batch.rows)])
        return entropy(model.logits_from_pixels(self._unlabelled.pixels(rows))).mean()


class EntropyTrainer(Trainer):
    """The product's trainer, with `EntropyLoss` as one more term at a weight of 1."""

    def __init__(
        self,
        model: FineTuneModel,
        cache: FeatureCache,
        rows: Rows,
        config: TrainConfig,
        unlabelled: Sequence[Sample],
        tuning: TrainingTuning,
    ) -> None:
        super().__init__(model, cache, rows, config, tuning=tuning)
        images = ImageLoader(unlabelled, model.network.input_size, model.device)
        self._terms.append(EntropyLoss(images))
