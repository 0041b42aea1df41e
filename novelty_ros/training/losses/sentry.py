"""Selective entropy optimisation by committee consistency, SENTRY (Prabhu et al. 2021).

To make every answer on unlabelled pictures surer would make the wrong ones surer too. So where most
altered copies agree with the picture, the last such copy's entropy is lowered, and otherwise the
last dissenter's is raised. Pictures are drawn evenly over their predicted labels, and a small term
pulls towards the labels that were seldom predicted lately.
"""

import torch
from torch import Tensor

from novelty_ros.learning.augmentation import MEMBERS
from novelty_ros.training.image_loader import Pictures
from novelty_ros.training.losses.base import Batch, LossTerm
from novelty_ros.training.model import FineTuneModel

DIVERSITY, RECENT = 0.1, 256


def entropy(logits: Tensor) -> Tensor:
    return -(logits.softmax(1) * logits.log_softmax(1)).sum(1)


class SentryLoss(LossTerm):
    predicted: Tensor
    recent: Tensor

    def __init__(self, weight: float, unlabelled: Pictures, labels: int) -> None:
        super().__init__()
        self._weight, self._unlabelled, self._labels = weight, unlabelled, labels
        # Those not yet seen count as one more label.
        self.register_buffer("predicted", torch.full([len(unlabelled)], labels))
        self.register_buffer("recent", torch.arange(RECENT) % labels)

    def forward(self, model: FineTuneModel, batch: Batch) -> Tensor:
        rarity = 1 / self.predicted.bincount()[self.predicted]
        rows = torch.multinomial(rarity.cpu(), len(batch.rows), replacement=True)
        plain = model.logits_of(self._unlabelled.pixels(rows))
        self.predicted[rows] = guesses = plain.argmax(1)
        self.recent = torch.cat([self.recent, guesses])[-RECENT:]
        shares = (self.recent.bincount(minlength=self._labels) + 1) / (RECENT + self._labels)
        sameness = (plain.softmax(1) * shares.log()).sum(1).mean()

        copies = torch.stack([self._unlabelled.altered(rows) for _ in range(MEMBERS)])
        with torch.no_grad():
            agree = torch.stack([model.logits_of(copy).argmax(1) == guesses for copy in copies])
        consistent = 2 * agree.sum(0) > MEMBERS
        last = MEMBERS - 1 - (agree == consistent).flip(0).int().argmax(0)
        entropies = entropy(model.logits_of(copies[last, range(len(rows))]))
        selective = torch.where(consistent, entropies, -entropies).mean()
        return self._weight * (selective + DIVERSITY * sameness)
