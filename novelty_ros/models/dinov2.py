"""The forward pass of DINOv2 (Oquab et al. 2023), for images of any size.

It reads timm's weights, and a test compares it with timm. Unlike timm, it takes no time to import,
and it can leave patches out.
"""

import math
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import interpolate, pad

from novelty_ros.models.layers import ResidualMlp, Weights, attention

PATCH_SIDE_PX = 14
HEAD_CHANNELS = 64


class Dinov2:
    """The network. Its `pixels` are normalised, (images, 3, height, width), in whole patches."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._embed = weights.linear("patch_embed.proj")
        self._class_token = weights["cls_token"] + weights["pos_embed"][:, :1]
        self._blocks = [_Block(block) for block in weights.numbered("blocks")]
        self._norm = weights.norm("norm")
        self._positions = lru_cache(16)(self._resize_positions)

    def patch_features(self, pixels: Tensor, weights: Tensor) -> Tensor:
        """Return the features of the patches that have a weight, (images, patches, channels).

        `weights` has one for each patch, row by row. A patch gets that much attention, as in ToMe
        (Bolya et al. 2023), and at 0 it takes no time.
        """
        with_class_token = pad(weights, (1, 0), value=1).to(pixels.device)
        kept = with_class_token.nonzero()[:, 0]
        tokens = self._tokens(pixels)[:, kept]
        bias = with_class_token[None, kept].log().to(tokens.dtype)
        for block in self._blocks:
            tokens = block(tokens, bias)
        return self._norm(tokens[:, 1:])

    def class_features(self, pixels: Tensor) -> Tensor:
        """Return each image's feature, (images, channels)."""
        tokens = self._tokens(pixels)
        for block in self._blocks[:-1]:
            tokens = block(tokens)
        return self._norm(self._blocks[-1](tokens, outputs=1)[:, 0])

    def _tokens(self, pixels: Tensor) -> Tensor:
        side = PATCH_SIDE_PX
        cells = pixels.unfold(2, side, side).unfold(3, side, side).permute(0, 2, 3, 1, 4, 5)
        patches = self._embed(cells.flatten(3).flatten(1, 2)) + self._positions(*cells.shape[1:3])
        return torch.cat([self._class_token.expand(len(pixels), -1, -1), patches], 1)

    def _resize_positions(self, rows: int, columns: int) -> Tensor:
        learned = self._weights.exact("pos_embed")[:, 1:]
        square = learned.unflatten(1, (math.isqrt(learned.shape[1]), -1)).permute(0, 3, 1, 2)
        resized = interpolate(square, (rows, columns), mode="bicubic", antialias=True)
        return resized.flatten(2).mT.to(self._weights.device, self._weights.precision)


class _Block:
    """A transformer block. Its layer scales are folded into the layers before them."""

    def __init__(self, weights: Weights) -> None:
        self._norm, self._qkv = weights.norm("norm1"), weights.linear("attn.qkv")
        self._project = weights.linear("attn.proj", scale="ls1.gamma")
        self._mlp = ResidualMlp(
            weights.norm("norm2"), weights.linear("mlp.fc1"), weights.linear("mlp.fc2", "ls2.gamma")
        )

    def __call__(
        self, tokens: Tensor, bias: Tensor | None = None, outputs: int | None = None
    ) -> Tensor:
        """Return the new tokens, or only the first `outputs` of them."""
        queries, keys, values = self._qkv(self._norm(tokens)).chunk(3, -1)
        heads = tokens.shape[2] // HEAD_CHANNELS
        mixed = attention(queries[:, :outputs], keys, values, heads, bias)
        return self._mlp(self._project(mixed).add_(tokens[:, :outputs]))
