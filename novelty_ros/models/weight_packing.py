"""Packs a network's weights once into the layout that the CPU's bfloat16 matrix products need.

By default torch repacks them in every pass, which takes a fifth of the time. torch.compile avoids
that with the same operators as here, but it would need a C++ compiler on the robot.

The three `torch.ops.mkldnn` operators are private, and no public one has the same speed and
results. They are used only here, and test/unit/test_dependency_internals.py fails if they change.
"""

from functools import cached_property

import torch
from torch import Tensor, nn

from novelty_ros.models.timm_internals import disable_fused_attention

TYPICAL_INPUT_ROWS = 256
"""A hint for oneDNN's choice of layout: roughly the number of tokens in one image."""


class PackedLinear(nn.Module):
    """A frozen linear layer whose weights are packed at its first use."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        # Some networks read these two attributes directly.
        self.weight, self.bias = layer.weight, layer.bias

    @cached_property
    def _packed(self) -> Tensor:
        packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(
            self.weight.data, TYPICAL_INPUT_ROWS
        )
        return packed

    def forward(self, x: Tensor) -> Tensor:
        """Return the same result as the original linear layer."""
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self._packed, self.bias, "none", [], "")
        return y


def pack_linear_weights(network: nn.Module) -> None:
    """Speed up a frozen bfloat16 network on a CPU, in place. Leave any other network unchanged."""
    first = next(network.parameters())
    if not (first.is_cpu and first.dtype is torch.bfloat16):
        return
    disable_fused_attention(network)  # In bfloat16, it is slower than plain matrix products.
    if not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        return
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear:
                parent.register_module(name, PackedLinear(layer))
