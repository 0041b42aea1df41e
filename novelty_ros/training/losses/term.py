"""The contract of a term of the loss."""

from typing import NamedTuple

from torch import Tensor, nn

from novelty_ros.training.frozen import Rows
from novelty_ros.training.student import Student


class Batch(NamedTuple):
    epoch: int
    rows: Rows
    """Which specimens."""
    labels: Tensor
    features: Tensor


class Term(nn.Module):
    """Its parameters are trained, and they and its buffers outlast an interruption."""

    def forward(self, student: Student, batch: Batch) -> Tensor:
        raise NotImplementedError
