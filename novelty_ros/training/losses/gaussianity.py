"""Class-conditional Gaussianity (Cheng and Vasconcelos 2021).

Cross-entropy determines only the boundaries between labels. This loss makes each label a Gaussian,
and all share one diagonal covariance Σ, so that the Mahalanobis distance is the right score. The
classifier's weights w give the means, μ = Σw. The first term pulls the features v towards their
mean, and the second fits the Gaussian to the features:

    λ · (½ (v - μ)ᵀ Σ⁻¹ (v - μ) with Σ⁻¹ fixed  +  -log N(v; μ, Σ) / dimensions with v fixed)
"""

import torch
from torch import Tensor, nn

from novelty_ros.training.losses.base import Batch, LossTerm
from novelty_ros.training.model import FineTuneModel


class GaussianityLoss(LossTerm):
    """The Gaussianity loss with weight λ. It learns the diagonal of Σ."""

    def __init__(self, weight: float, dimensions: int) -> None:
        super().__init__()
        self._weight = weight
        self.log_variances = nn.Parameter(torch.zeros(dimensions))

    def forward(self, model: FineTuneModel, batch: Batch) -> Tensor:
        """Return the loss of the batch's features."""
        variances = self.log_variances.exp()
        means = variances * model.classifier.weight[batch.labels]
        distance = ((batch.features - means).square() / variances.detach()).sum(1).mean()
        nll = (batch.features.detach() - means).square() / variances + self.log_variances
        return self._weight * (distance + nll.mean()) / 2
