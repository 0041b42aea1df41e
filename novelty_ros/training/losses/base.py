"""The interface of a loss term."""

from typing import NamedTuple

from torch import Tensor, nn

from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.outcome import Rows


class Batch(NamedTuple):
    """The labelled samples of one training step."""

    epoch: int
    rows: Rows
    """The indices of the samples."""
    labels: Tensor
    """The class index of each sample."""
    features: Tensor
    """The model's features, with shape (samples, width)."""


class LossTerm(nn.Module):
    """A term of the loss. Its parameters are trained, and checkpoints hold them and its buffers."""

    def forward(self, model: FineTuneModel, batch: Batch) -> Tensor:
        """Return the term's weighted value for one batch, as a scalar."""
        raise NotImplementedError
