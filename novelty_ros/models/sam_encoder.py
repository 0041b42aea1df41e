"""The image encoder of SAM 2: Hiera (Ryali et al. 2023), and a feature pyramid on its stages.

It reads transformers' weights, and a test compares it with transformers. Maps are channels last.
"""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import conv2d, interpolate

from novelty_ros.models.layers import ResidualMlp, Weights, attention

SIDE_MULTIPLE_PX = 32
"""Each side of an input is a multiple of this."""


class SamEncoder:
    """The network. `config` is the `vision_config` of the model's config.json."""

    def __init__(self, weights: Weights, config: Mapping[str, Any]) -> None:
        self._hiera, layout = weights.under("backbone"), config["backbone_config"]
        stem = self._hiera.under("patch_embed.projection")
        self._stem = partial(conv2d, weight=stem["weight"], bias=stem["bias"], stride=4, padding=3)
        self._positions = lru_cache(8)(self._resize_positions)
        self._neck = [weights.linear(f"neck.convs.{level}") for level in (3, 2, 1, 0)]
        self._stages: list[list[_Block]] = []
        blocks = enumerate(self._hiera.numbered("blocks"))
        for stage, depth in enumerate(layout["blocks_per_stage"]):
            self._stages.append([])
            for position, (number, block) in zip(range(depth), blocks, strict=False):
                pools = stage > 0 and position == 0
                is_global = number in layout["global_attention_blocks"]
                window = None if is_global else layout["window_size_per_stage"][stage - pools]
                heads = layout["num_attention_heads_per_stage"][stage]
                self._stages[-1].append(_Block(block, heads, window, pools=pools))

    def __call__(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return one image's maps at the strides 4, 8 and 16, each (rows, columns, channels)."""
        tokens = self._stem(pixels)[0].permute(1, 2, 0)
        tokens, maps = tokens + self._positions(*tokens.shape[:2]), []
        for stage, neck in zip(self._stages, self._neck, strict=True):
            for block in stage:
                tokens = block(tokens)
            maps.append(neck(tokens))
        coarsest = maps[3].repeat_interleave(2, 0).repeat_interleave(2, 1)
        return maps[0], maps[1], maps[2] + coarsest

    def _resize_positions(self, rows: int, columns: int) -> Tensor:
        overall = interpolate(self._hiera.exact("pos_embed"), (rows, columns), mode="bicubic")
        local = self._hiera.exact("pos_embed_window")
        tiled = local.tile(rows // local.shape[2], columns // local.shape[3])
        positions = (overall + tiled)[0].permute(1, 2, 0).contiguous()
        return positions.to(self._hiera.device, self._hiera.precision)


class _Block:
    """A transformer block that attends within square windows. One that `pools` halves the map."""

    def __init__(self, weights: Weights, heads: int, window: int | None, *, pools: bool) -> None:
        self._heads, self._window, self._stride = heads, window, 2 if pools else 1
        self._norm = weights.norm("layer_norm1")
        self._widen = weights.linear("proj") if pools else None
        self._qkv, self._project = weights.linear("attn.qkv"), weights.linear("attn.proj")
        self._of_zero = weights["attn.qkv.bias"]
        """The query, key and value of the zeros with which a map is padded to whole windows."""
        self._mlp = ResidualMlp(
            weights.norm("layer_norm2"),
            weights.linear("mlp.proj_in"),
            weights.linear("mlp.proj_out"),
        )

    def __call__(self, tokens: Tensor) -> Tensor:
        normalised = self._norm(tokens)
        if self._widen:
            tokens = self._pool(self._widen(normalised))
        mixed = self._attend(normalised)[: tokens.shape[0], : tokens.shape[1]]
        return self._mlp(self._project(mixed).add_(tokens))

    def _attend(self, tokens: Tensor) -> Tensor:
        rows, columns = tokens.shape[:2]
        height, width = (self._window, self._window) if self._window else (rows, columns)
        padded = projected = self._qkv(tokens)
        if rows % height or columns % width:
            padded = self._of_zero.repeat(rows + -rows % height, columns + -columns % width, 1)
            padded[:rows, :columns] = projected
        grid = padded.unflatten(1, (-1, width)).unflatten(0, (-1, height)).transpose(1, 2)
        queries, keys, values = grid.flatten(0, 1).chunk(3, -1)
        queries, keys, values = (x.flatten(1, 2) for x in (self._pool(queries), keys, values))
        mixed = attention(queries, keys, values, self._heads)
        windows = mixed.view(*grid.shape[:2], height // self._stride, width // self._stride, -1)
        return windows.transpose(1, 2).flatten(2, 3).flatten(0, 1)

    def _pool(self, tokens: Tensor) -> Tensor:
        """Return the maximum of each 2 x 2 cell of maps, (..., rows, columns, channels)."""
        if self._stride == 1:
            return tokens
        rows = torch.maximum(tokens[..., ::2, :, :], tokens[..., 1::2, :, :])
        return torch.maximum(rows[..., ::2, :], rows[..., 1::2, :])
