"""The prompt encoder and the mask decoder of SAM 2, arranged for many prompts on one image.

It reads transformers' weights, and a test compares it with transformers. A prompt has 9 tokens
and an image has hundreds, so the projections of attention are applied to the prompt's side:

    (Wq p) · (Wk x) = (Wkᵀ Wq p) · x        Σ a (Wv x) = Wv (Σ a x)

The result is the same, and no image token is ever projected.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import gelu, relu

from novelty_ros.models.layers import Layer, Weights

NORM_EPSILON = 1e-5
MASKS = 4
"""The first mask is for a prompt with only one meaning. The others are a part, object or group."""


class ImageFeatures(NamedTuple):
    """All that the decoder needs of an image. A cell is a token of the map at stride 16."""

    tokens: Tensor
    """(cells, channels)"""
    positions: Tensor
    """(cells, channels)"""
    fine: Tensor
    """The map at stride 8, cell by cell, (cells, 2 * 2, channels)."""
    finest: Tensor
    """The map at stride 4, (cells, 2 * 2, 2 * 2, channels)."""
    rows: int


class SamDecoder:
    """The network. `weights` are those of the whole model."""

    def __init__(self, weights: Weights, heads: int) -> None:
        decoder, prompts = weights.under("mask_decoder"), weights.under("prompt_encoder")
        self._frequencies = prompts.exact("shared_embedding.positional_embedding").to(
            weights.device
        )
        self._kinds, self._padding = (
            prompts["point_embed.weight"],
            prompts["not_a_point_embed.weight"],
        )
        self._no_mask = prompts["no_mask_embed.weight"] + weights["no_memory_embedding"][0]
        names = "obj_score_token", "iou_token", "mask_tokens"
        self._output_tokens = torch.cat([decoder[f"{name}.weight"] for name in names])
        transformer = decoder.under("transformer")
        self._blocks = [_TwoWayBlock(block, heads) for block in transformer.numbered("layers")]
        self._final = _Attention(transformer.under("final_attn_token_to_image"), heads)
        self._final_norm = transformer.norm("layer_norm_final_attn", NORM_EPSILON)
        self._reduce_finest, self._reduce_fine = (
            decoder.linear("conv_s0"),
            decoder.linear("conv_s1"),
        )
        self._upscale = [_transposed_convolution(decoder, f"upscale_conv{n}") for n in (1, 2)]
        self._upscale_norm = decoder.norm("upscale_layer_norm")
        self._mask_heads = [_mlp(head) for head in decoder.numbered("output_hypernetworks_mlps")]
        self._quality_head = _mlp(decoder.under("iou_prediction_head"))

    def prepare(self, finest: Tensor, fine: Tensor, coarse: Tensor) -> ImageFeatures:
        """Do the work that all prompts share, given the encoder's three maps."""
        rows, columns = coarse.shape[:2]
        y, x = ((torch.arange(n, device=coarse.device) + 0.5) / n for n in (rows, columns))
        return ImageFeatures(
            coarse.flatten(0, 1) + self._no_mask,
            self._encode_positions(torch.cartesian_prod(y, x).flip(1)),
            _by_cell(self._reduce_fine(fine)).flatten(0, 1),
            _by_cell(_by_cell(self._reduce_finest(finest))).flatten(0, 1),
            rows,
        )

    def __call__(self, image: ImageFeatures, points: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits, (prompts, MASKS, rows, columns), and qualities, (prompts, MASKS).

        `points` has x and y from 0 to 1: (prompts, 1, 2) for points, (prompts, 2, 2) for boxes.
        """
        count, kinds = len(points), self._kinds[1:2] if points.shape[1] == 1 else self._kinds[2:]
        parts = self._output_tokens, self._encode_positions(points) + kinds, self._padding
        prompt = torch.cat([part.expand(count, -1, -1) for part in parts], 1)
        queries, cells = prompt, image.tokens.expand(count, -1, -1)
        keys = cells + image.positions
        for number, block in enumerate(self._blocks):
            queries, cells = block(queries, prompt, cells, keys, is_first=number == 0)
            keys = cells + image.positions
        outputs = slice(1, 2 + MASKS)
        gathered = self._final.few_to_many((queries + prompt)[:, outputs], keys, cells)
        quality_token, *mask_tokens = self._final_norm(queries[:, outputs] + gathered).unbind(1)
        filters = [head(token) for head, token in zip(self._mask_heads, mask_tokens, strict=True)]

        fine = self._upscale[0](cells).unflatten(2, (4, -1)).add_(image.fine)
        finest = self._upscale[1](gelu(self._upscale_norm(fine))).unflatten(3, (4, -1))
        logits = torch.stack(filters, 1) @ gelu(finest.add_(image.finest)).flatten(1, 3).mT
        cellwise = logits.view(count, MASKS, image.rows, -1, 2, 2, 2, 2)
        maps = cellwise.permute(0, 1, 2, 4, 6, 3, 5, 7).reshape(count, MASKS, 4 * image.rows, -1)
        return maps, self._quality_head(quality_token).sigmoid()

    def _encode_positions(self, points: Tensor) -> Tensor:
        angles = 2 * math.pi * (2 * points - 1) @ self._frequencies
        return torch.cat([angles.sin(), angles.cos()], -1).to(self._kinds.dtype)


class _TwoWayBlock:
    """The prompt attends to itself and to the image, and then the image attends to the prompt."""

    def __init__(self, weights: Weights, heads: int) -> None:
        names = "self_attn", "cross_attn_token_to_image", "cross_attn_image_to_token"
        self._own, self._to_image, self._to_prompt = (
            _Attention(weights.under(name), heads) for name in names
        )
        self._mlp = _mlp(weights.under("mlp"))
        self._norms = [weights.norm(f"layer_norm{n}", NORM_EPSILON) for n in (1, 2, 3, 4)]

    def __call__(
        self, queries: Tensor, prompt: Tensor, cells: Tensor, keys: Tensor, *, is_first: bool
    ) -> tuple[Tensor, Tensor]:
        """Return the new queries and cells. `keys` are the cells with their positions."""
        if is_first:
            queries = self._own.few_to_many(queries, queries, queries)
        else:
            queries = queries + self._own.few_to_many(queries + prompt, queries + prompt, queries)
        queries = self._norms[0](queries)
        queries = self._norms[1](
            queries + self._to_image.few_to_many(queries + prompt, keys, cells)
        )
        queries = self._norms[2](queries + self._mlp(queries))
        update = self._to_prompt.many_to_few(keys, queries + prompt, queries)
        return queries, self._norms[3](update.add_(cells))


class _Attention:
    """Multi-head attention, in the two orders of the module's formulas."""

    def __init__(self, weights: Weights, heads: int) -> None:
        self._heads = heads
        self._query, self._key = weights.linear("q_proj"), weights.linear("k_proj")
        self._value, self._output = weights.linear("v_proj"), weights.linear("o_proj")
        self._wq, self._wk, self._wv = (
            weights[f"{name}_proj.weight"].unflatten(0, (heads, -1)) for name in "qkv"
        )
        self._wo = weights["o_proj.weight"].T.unflatten(0, (heads, -1)).contiguous()
        self._bq, self._bv, self._bo = (weights[f"{name}_proj.bias"] for name in "qvo")
        self._scale = self._wq.shape[1] ** -0.5

    def few_to_many(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Attend with few queries. The keys' bias is left out, since softmax cancels it."""
        probes = self._split(self._query(queries) * self._scale) @ self._wk
        mixed = (probes.flatten(1, 2) @ keys.mT).softmax(-1) @ values
        by_head = mixed.unflatten(1, (self._heads, -1)) @ self._wv.mT
        return self._output(by_head.transpose(1, 2).flatten(2) + self._bv)

    def many_to_few(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Attend to few keys."""
        keys = self._split(self._key(keys) * self._scale)
        offsets = (keys @ self._bq.view(self._heads, -1, 1)).flatten(1, 2)
        scores = torch.baddbmm(offsets, (keys @ self._wq).flatten(1, 2), queries.mT)
        shares = scores.unflatten(1, (self._heads, -1)).softmax(2).flatten(1, 2)
        # Each head's shares add up to 1, so the output's bias can be divided among the heads.
        outputs = self._split(self._value(values)) @ self._wo + self._bo / self._heads
        return torch.bmm(shares.mT, outputs.flatten(1, 2))

    def _split(self, tokens: Tensor) -> Tensor:
        """Convert (batch, tokens, channels) to (batch, heads, tokens, channels of a head)."""
        return torch.unflatten(tokens, 2, (self._heads, -1)).transpose(1, 2)


def _mlp(weights: Weights) -> Layer:
    hidden = ["proj_in", *(f"layers.{n}" for n in range(len(weights.numbered("layers"))))]
    layers, last = [weights.linear(name) for name in hidden], weights.linear("proj_out")

    def run(tokens: Tensor) -> Tensor:
        for layer in layers:
            tokens = relu(layer(tokens))
        return last(tokens)

    return run


def _transposed_convolution(weights: Weights, name: str) -> Layer:
    """Return a 2 x 2 convolution of stride 1/2 as a linear layer that gives four pixels a token."""
    weight = weights.exact(f"{name}.weight").permute(2, 3, 1, 0).flatten(0, 2)
    return weights.linear_of(weight, weights.exact(f"{name}.bias").repeat(4))


def _by_cell(features: Tensor) -> Tensor:
    """Convert (rows, columns, ...) to (rows / 2, columns / 2, 2 * 2, ...)."""
    rows, columns, *rest = features.shape
    return features.reshape(rows // 2, 2, columns // 2, 2, *rest).transpose(1, 2).flatten(2, 3)
