"""Linear layers whose weights are packed once into the layout that the CPU's kernels need.

By default torch repacks them in every pass, which takes up to a fifth of the time. torch.compile
avoids that with the same operators as here, but it would need a C++ compiler on the robot.

The three `torch.ops.mkldnn` operators are private. They are used only here, and torch's public
layer is used where they do not apply. test/unit/test_dependency_internals.py fails if they change.
"""

from collections.abc import Callable
from functools import cached_property, partial

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

TYPICAL_INPUT_ROWS = 256
"""A hint for oneDNN's choice of layout: roughly the number of tokens in one image."""


class PackedLinear(nn.Module):
    """A frozen linear layer whose weights are packed at its first use."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        # Some networks read these two attributes directly.
        self.weight, self.bias = weight, bias

    @cached_property
    def _packed(self) -> Tensor:
        packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(
            self.weight.data, TYPICAL_INPUT_ROWS
        )
        return packed

    def forward(self, x: Tensor) -> Tensor:
        """Return the same result as `torch.nn.functional.linear`."""
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self._packed, self.bias, "none", [], "")
        return y


def fast_linear(weight: Tensor, bias: Tensor) -> Callable[[Tensor], Tensor]:
    """Return the fastest frozen linear layer for the weights' device and precision."""
    if _can_pack(weight):
        return PackedLinear(weight, bias).forward
    return partial(linear, weight=weight, bias=bias)


def pack_linear_weights(network: nn.Module) -> None:
    """Speed up a frozen network on a CPU, in place."""
    first = next(network.parameters())
    for parent in list(network.modules()):
        if first.is_cpu and first.dtype is torch.bfloat16 and hasattr(parent, "fused_attn"):
            # In bfloat16, timm's fused attention is slower than plain matrix products.
            parent.fused_attn = False  # type: ignore[assignment]
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear and _can_pack(layer.weight):
                parent.register_module(name, PackedLinear(layer.weight, layer.bias))


def _can_pack(weight: Tensor) -> bool:
    """Return whether oneDNN has x86 kernels for the weights. Otherwise torch's own are used."""
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    if not (weight.is_cpu and is_x86 and torch.backends.mkldnn.is_available()):
        return False
    is_bfloat16 = weight.dtype is torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return bool(is_bfloat16 or weight.dtype is torch.float32)
