"""Selective entropy optimisation by committee consistency, SENTRY (Prabhu et al. 2021).

Minimising the entropy of every unlabelled picture would also reinforce wrong predictions. So a
committee of augmented copies votes. If most copies agree with the picture's prediction, the entropy
of the last agreeing copy is lowered. Otherwise that of the last disagreeing copy is raised.

Pictures are sampled evenly over their predicted labels, and a small diversity term favours the
labels that were rarely predicted in recent steps.
"""

import torch
from torch import Tensor

from novelty_ros.config.tuning.training import SentryTuning
from novelty_ros.learning.augmentation import COMMITTEE_SIZE
from novelty_ros.training.image_loader import ImageLoader
from novelty_ros.training.losses.base import Batch, LossTerm
from novelty_ros.training.model import FineTuneModel


def entropy(logits: Tensor) -> Tensor:
    """Return the entropy of each row's softmax, in nats."""
    return -(logits.softmax(1) * logits.log_softmax(1)).sum(1)


class SentryLoss(LossTerm):
    """The SENTRY loss on unlabelled pictures. `labels` is the number of classes."""

    predicted: Tensor
    recent: Tensor

    def __init__(
        self,
        weight: float,
        unlabelled: ImageLoader,
        labels: int,
        tuning: SentryTuning = SentryTuning(),
    ) -> None:
        super().__init__()
        self._tuning = tuning
        self._weight, self._unlabelled, self._labels = weight, unlabelled, labels
        # Pictures that have no prediction yet are treated as one extra label.
        self.register_buffer("predicted", torch.full([len(unlabelled)], labels))
        self.register_buffer("recent", torch.arange(tuning.recent_predictions) % labels)

    def forward(self, model: FineTuneModel, batch: Batch) -> Tensor:
        """Return the loss of as many unlabelled pictures as the batch has samples."""
        sampling_weights = 1 / self.predicted.bincount()[self.predicted]
        rows = torch.multinomial(sampling_weights.cpu(), len(batch.rows), replacement=True)
        logits = model.logits_from_pixels(self._unlabelled.pixels(rows))
        self.predicted[rows] = predictions = logits.argmax(1)
        window = self._tuning.recent_predictions
        self.recent = torch.cat([self.recent, predictions])[-window:]
        frequencies = (self.recent.bincount(minlength=self._labels) + 1) / (window + self._labels)
        diversity_loss = (logits.softmax(1) * frequencies.log()).sum(1).mean()

        copies = torch.stack([self._unlabelled.augmented(rows) for _ in range(COMMITTEE_SIZE)])
        with torch.no_grad():
            agree = torch.stack(
                [model.logits_from_pixels(copy).argmax(1) == predictions for copy in copies]
            )
        consistent = 2 * agree.sum(0) > COMMITTEE_SIZE
        last = COMMITTEE_SIZE - 1 - (agree == consistent).flip(0).int().argmax(0)
        entropies = entropy(model.logits_from_pixels(copies[last, range(len(rows))]))
        selective = torch.where(consistent, entropies, -entropies).mean()
        return self._weight * (selective + self._tuning.diversity_weight * diversity_loss)
