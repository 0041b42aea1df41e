"""Builds frozen layers from the tensors of a weights file, for networks that only run forwards."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, scaled_dot_product_attention

from novelty_ros.models.weight_packing import fast_linear

Layer = Callable[[Tensor], Tensor]
CACHED_VALUES = 100_000
"""A CPU takes tokens with this many values at a time, so that the work stays in its cache."""


@dataclass(frozen=True)
class Weights:
    """A network's tensors by name, and the device and the precision that its layers run in."""

    tensors: Mapping[str, Tensor]
    device: torch.device
    precision: torch.dtype
    prefix: str = ""

    def __getitem__(self, name: str) -> Tensor:
        """Return a tensor on the device, in the precision."""
        return self.exact(name).to(self.device, self.precision)

    def exact(self, name: str) -> Tensor:
        """Return a tensor on the CPU in float32, for what is computed once."""
        return self.tensors[self.prefix + name].float()

    def under(self, name: str) -> "Weights":
        """Return the weights of one part of the network."""
        return replace(self, prefix=f"{self.prefix}{name}.")

    def numbered(self, name: str) -> list["Weights"]:
        """Return the weights of each part of a list, such as "blocks"."""
        start = f"{self.prefix}{name}."
        numbers = {key[len(start) :].split(".")[0] for key in self.tensors if key.startswith(start)}
        return [self.under(f"{name}.{number}") for number in range(len(numbers))]

    def linear(self, name: str, scale: str | None = None) -> Layer:
        """Return a linear layer or a 1 x 1 convolution. `scale` names factors on its outputs."""
        weight, bias = self.exact(f"{name}.weight").flatten(1), self.exact(f"{name}.bias")
        if scale:
            weight, bias = weight * self.exact(scale)[:, None], bias * self.exact(scale)
        return self.linear_of(weight, bias)

    def linear_of(self, weight: Tensor, bias: Tensor) -> Layer:
        """Return the linear layer with these weights, (outputs, inputs)."""
        weight, bias = (part.to(self.device, self.precision) for part in (weight, bias))
        return fast_linear(weight.contiguous(), bias)

    def norm(self, name: str, epsilon: float = 1e-6) -> Layer:
        """Return a layer normalisation."""
        weight, bias = self[f"{name}.weight"], self[f"{name}.bias"]
        return partial(
            layer_norm, normalized_shape=weight.shape, weight=weight, bias=bias, eps=epsilon
        )


@dataclass(frozen=True)
class ResidualMlp:
    """The second half of a transformer block."""

    norm: Layer
    expand: Layer
    contract: Layer

    def __call__(self, tokens: Tensor) -> Tensor:
        """Return the new tokens, (..., channels)."""
        rows = tokens.flatten(0, -2)
        pieces = rows.chunk(math.ceil(rows.numel() / CACHED_VALUES) if rows.is_cpu else 1)
        updates = [self.contract(gelu(self.expand(self.norm(piece)))) for piece in pieces]
        return torch.cat(updates).add_(rows).view(tokens.shape)


def attention(
    queries: Tensor, keys: Tensor, values: Tensor, heads: int, bias: Tensor | None = None
) -> Tensor:
    """Return multi-head attention for (batch, tokens, channels). `bias` is added to the scores."""
    q, k, v = (x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (queries, keys, values))
    if q.is_cpu and q.dtype is torch.bfloat16:  # Here the fused kernel is the slower one.
        scores = q * q.shape[-1] ** -0.5 @ k.mT
        mixed = (scores if bias is None else scores.add_(bias)).softmax(-1) @ v
    else:
        mixed = scaled_dot_product_attention(q, k, v, bias)
    return torch.transpose(mixed, 1, 2).flatten(2)
