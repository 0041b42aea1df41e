"""Virtual adversarial training, VAT (Miyato et al. 2016).

A small change to a picture should not change the prediction, whatever the picture shows. So on
unlabelled pictures, this loss penalises the KL divergence along the most sensitive direction, which
one step of the power method finds.
"""

import torch
from torch import Tensor
from torch.nn.functional import kl_div

from novelty_ros.config.tuning.training import VATTuning
from novelty_ros.training.image_loader import ImageLoader
from novelty_ros.training.losses.base import Batch, LossTerm
from novelty_ros.training.model import FineTuneModel


class VATLoss(LossTerm):
    """The VAT loss on unlabelled pictures."""

    def __init__(
        self, weight: float, unlabelled: ImageLoader, tuning: VATTuning = VATTuning()
    ) -> None:
        super().__init__()
        self._tuning = tuning
        self._weight, self._unlabelled = weight, unlabelled

    def forward(self, model: FineTuneModel, batch: Batch) -> Tensor:
        """Return the loss of as many unlabelled pictures as the batch has samples."""
        pixels = self._unlabelled.pixels(torch.randint(len(self._unlabelled), [len(batch.rows)]))
        with torch.no_grad():
            targets = model.logits_from_pixels(pixels).log_softmax(1)

        def divergence(perturbation: Tensor) -> Tensor:
            outputs = model.logits_from_pixels(pixels + perturbation).log_softmax(1)
            return kl_div(outputs, targets, reduction="batchmean", log_target=True)

        probe = _scale_to_rms(torch.randn_like(pixels), self._tuning.probe_rms).requires_grad_()
        (direction,) = torch.autograd.grad(divergence(probe), probe)
        return self._weight * divergence(_scale_to_rms(direction, self._tuning.perturbation_rms))


def _scale_to_rms(noise: Tensor, rms: float) -> Tensor:
    return rms * noise / noise.square().mean((1, 2, 3), keepdim=True).sqrt().clamp(min=1e-20)
