"""Lay a network's weights out once as the processor's bfloat16 products want them.

Left alone, torch does that anew in every pass, which takes a fifth of the time. The two operators
are those that torch.compile uses for it. That would need a C++ compiler on the robot.
"""

from functools import cached_property

import torch
from torch import Tensor, nn

USUAL_ROWS = 256


class PackedLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        # Some networks read these themselves.
        self.weight, self.bias = layer.weight, layer.bias

    @cached_property
    def _packed(self) -> Tensor:
        packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(self.weight.data, USUAL_ROWS)
        return packed

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self._packed, self.bias, "none", [], "")
        return y


def pack(network: nn.Module) -> None:
    """For a frozen network in bfloat16 on a CPU. Any other is left be."""
    first = next(network.parameters())
    if not (first.is_cpu and first.dtype is torch.bfloat16):
        return
    for parent in list(network.modules()):
        if hasattr(parent, "fused_attn"):  # It is slower in this precision than plain products.
            parent.fused_attn = False  # type: ignore[assignment]
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear and torch.ops.mkldnn._is_mkldnn_bf16_supported():
                parent.register_module(name, PackedLinear(layer))
