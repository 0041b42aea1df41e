"""Virtual adversarial training (Miyato et al. 2016).

An answer should not change with a slight change of the picture, whatever the picture shows. So on
unlabelled ones, the KL divergence is penalised along the direction that it is most sensitive to,
which one step of the power method finds.
"""

import torch
from torch import Tensor
from torch.nn.functional import kl_div

from novelty_ros.training.image_loader import Pictures
from novelty_ros.training.losses.base import Batch, LossTerm
from novelty_ros.training.model import FineTuneModel

PROBE, STEP = 2.0, 8.0
"""Root mean squares, in grey levels. A smaller probe would be lost in bfloat16's rounding."""


class VATLoss(LossTerm):
    def __init__(self, weight: float, unlabelled: Pictures) -> None:
        super().__init__()
        self._weight, self._unlabelled = weight, unlabelled

    def forward(self, model: FineTuneModel, batch: Batch) -> Tensor:
        pixels = self._unlabelled.pixels(torch.randint(len(self._unlabelled), [len(batch.rows)]))
        with torch.no_grad():
            answers = model.logits_of(pixels).log_softmax(1)

        def divergence(change: Tensor) -> Tensor:
            changed = model.logits_of(pixels + change).log_softmax(1)
            return kl_div(changed, answers, reduction="batchmean", log_target=True)

        probe = _scaled(torch.randn_like(pixels), PROBE).requires_grad_()
        (direction,) = torch.autograd.grad(divergence(probe), probe)
        return self._weight * divergence(_scaled(direction, STEP))


def _scaled(changes: Tensor, size: float) -> Tensor:
    return size * changes / changes.square().mean((1, 2, 3), keepdim=True).sqrt().clamp(min=1e-20)
