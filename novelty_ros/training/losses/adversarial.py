"""Instance-adaptive adversarial training (Balaji et al. 2019).

The model is also trained on each picture after an attack by projected gradient descent (PGD). A
single radius for all pictures would force mistakes on those that lie near another label. So after
the first epoch each picture has its own radius, which moves towards the largest one at which the
attack fails.
"""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from novelty_ros.config.tuning.training import AdversarialTuning
from novelty_ros.training.image_loader import ImageLoader
from novelty_ros.training.losses.base import Batch, LossTerm
from novelty_ros.training.model import FineTuneModel


def pgd_attack(
    model: FineTuneModel,
    pixels: Tensor,
    labels: Tensor,
    radii: Tensor,
    tuning: AdversarialTuning = AdversarialTuning(),
) -> Tensor:
    """Return pixels that maximise the loss, each within its picture's radius in grey levels."""
    radii = radii.view(-1, 1, 1, 1)
    lower, upper = (pixels - radii).clamp(min=0), (pixels + radii).clamp(max=255)
    adversarial = torch.lerp(lower, upper, torch.rand_like(pixels))
    step = tuning.pgd_path_radii / tuning.pgd_steps
    for _ in range(tuning.pgd_steps):
        loss = cross_entropy(model.logits_from_pixels(adversarial.requires_grad_()), labels)
        (gradient,) = torch.autograd.grad(loss, adversarial)
        adversarial = (adversarial.detach() + step * radii * gradient.sign()).clamp(lower, upper)
    return adversarial


class AdversarialLoss(LossTerm):
    """The cross-entropy of attacked pictures.

    `radius` is the initial radius in grey levels, and `pictures` holds all the labelled samples.
    """

    radii: Tensor

    def __init__(
        self, radius: float, pictures: ImageLoader, tuning: AdversarialTuning = AdversarialTuning()
    ) -> None:
        super().__init__()
        self._tuning = tuning
        self._pictures, self._radius_step = pictures, tuning.radius_step * radius
        self.register_buffer("radii", torch.full([len(pictures)], float(radius)))

    def forward(self, model: FineTuneModel, batch: Batch) -> Tensor:
        """Update the radii of the batch's pictures, attack them, and return their loss."""
        rows = torch.from_numpy(batch.rows)
        pixels = self._pictures.pixels(rows)
        if batch.epoch:
            self.radii[rows] = self._adapt_radii(model, batch, pixels, self.radii[rows])
        attacked = pgd_attack(model, pixels, batch.labels, self.radii[rows], self._tuning)
        return cross_entropy(model.logits_from_pixels(attacked), batch.labels)

    def _adapt_radii(
        self, model: FineTuneModel, batch: Batch, pixels: Tensor, radii: Tensor
    ) -> Tensor:
        """Move each radius towards the largest nearby one that its picture withstands."""
        is_correct = model.classifier(batch.features).argmax(1) == batch.labels
        proposed, pending = (
            (radii - self._radius_step).clamp(min=0) * is_correct,
            is_correct.clone(),
        )
        for radius in (radii + self._radius_step, radii):
            if pending.any():
                attacked = pgd_attack(
                    model, pixels[pending], batch.labels[pending], radius[pending], self._tuning
                )
                is_robust = pending.masked_scatter(
                    pending, model.logits_from_pixels(attacked).argmax(1) == batch.labels[pending]
                )
                proposed, pending = torch.where(is_robust, radius, proposed), pending & ~is_robust
        return torch.lerp(proposed, radii, self._tuning.radius_momentum)
