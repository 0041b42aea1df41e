"""Instance-adaptive adversarial training (Balaji et al. 2019).

It also trains on each picture as projected gradient descent alters it to be misread. One radius for
all would force mistakes on pictures that lie near another label. So after the first epoch each
has its own, which drifts to the largest at which that alteration fails.
"""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from novelty_ros.training.image_loader import Pictures
from novelty_ros.training.losses.base import Batch, LossTerm
from novelty_ros.training.model import FineTuneModel

STEPS = 10
STRIDE, INERTIA = 1.9 / 8, 0.9
"""How far a radius is tried up or down, as a share of the first; and how much of it is kept."""


def perturbed(model: FineTuneModel, pixels: Tensor, labels: Tensor, radii: Tensor) -> Tensor:
    """Each within its radius, in grey levels, of what it was."""
    radii = radii.view(-1, 1, 1, 1)
    least, most = (pixels - radii).clamp(min=0), (pixels + radii).clamp(max=255)
    moved = torch.lerp(least, most, torch.rand_like(pixels))
    for _ in range(STEPS):
        loss = cross_entropy(model.logits_of(moved.requires_grad_()), labels)
        (slope,) = torch.autograd.grad(loss, moved)
        moved = (moved.detach() + 2.5 / STEPS * radii * slope.sign()).clamp(least, most)
    return moved


class AdversarialLoss(LossTerm):
    radii: Tensor

    def __init__(self, radius: float, pictures: Pictures) -> None:
        """The pictures are all the specimens'."""
        super().__init__()
        self._pictures, self._stride = pictures, STRIDE * radius
        self.register_buffer("radii", torch.full([len(pictures)], float(radius)))

    def forward(self, model: FineTuneModel, batch: Batch) -> Tensor:
        rows = torch.from_numpy(batch.rows)
        pixels = self._pictures.pixels(rows)
        if batch.epoch:
            self.radii[rows] = self.adapted(model, batch, pixels, self.radii[rows])
        altered = perturbed(model, pixels, batch.labels, self.radii[rows])
        return cross_entropy(model.logits_of(altered), batch.labels)

    def adapted(self, model: FineTuneModel, batch: Batch, pixels: Tensor, radii: Tensor) -> Tensor:
        is_right = model.classifier(batch.features).argmax(1) == batch.labels
        proposed, open_ = (radii - self._stride).clamp(min=0) * is_right, is_right.clone()
        for radius in (radii + self._stride, radii):
            if open_.any():
                altered = perturbed(model, pixels[open_], batch.labels[open_], radius[open_])
                holds = open_.masked_scatter(
                    open_, model.logits_of(altered).argmax(1) == batch.labels[open_]
                )
                proposed, open_ = torch.where(holds, radius, proposed), open_ & ~holds
        return torch.lerp(proposed, radii, INERTIA)
