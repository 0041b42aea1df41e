"""The contract of a term of the loss."""

from typing import NamedTuple

from torch import Tensor, nn

from novelty_ros.training.feature_cache import Rows
from novelty_ros.training.model import FineTuneModel


class Batch(NamedTuple):
    epoch: int
    rows: Rows
    """Which specimens."""
    labels: Tensor
    features: Tensor


class LossTerm(nn.Module):
    """Its parameters are trained, and they and its buffers outlast an interruption."""

    def forward(self, model: FineTuneModel, batch: Batch) -> Tensor:
        raise NotImplementedError
