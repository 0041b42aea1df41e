"""Class-conditional Gaussianity (Cheng and Vasconcelos 2021).

A softmax fixes only the borders between labels. This makes each label a Gaussian, all with one
diagonal covariance Σ, so that the Mahalanobis distance is the right score. The classifier's weights
w give the means, μ = Σw. The features v are drawn to their mean, and the Gaussian to the features:

    λ · (½ (v - μ)ᵀ Σ⁻¹ (v - μ) with Σ⁻¹ held  +  -log N(v; μ, Σ) / dimensions with v held)
"""

import torch
from torch import Tensor, nn

from novelty_ros.training.losses.base import Batch, LossTerm
from novelty_ros.training.model import FineTuneModel


class GaussianityLoss(LossTerm):
    def __init__(self, weight: float, dimensions: int) -> None:
        super().__init__()
        self._weight = weight
        self.log_variances = nn.Parameter(torch.zeros(dimensions))

    def forward(self, model: FineTuneModel, batch: Batch) -> Tensor:
        variances = self.log_variances.exp()
        means = variances * model.classifier.weight[batch.labels]
        distance = ((batch.features - means).square() / variances.detach()).sum(1).mean()
        surprise = (batch.features.detach() - means).square() / variances + self.log_variances
        return self._weight * (distance + surprise.mean()) / 2
