"""A vision transformer's last block, for the one token that is read from it.

With a single query q, attention needs neither keys nor values of the tokens x:

    scores = (Wkᵀ q) · x        output = Wv Σ softmax(scores) x

That is the same answer at a fiftieth of the work, in recognition and in training alike.
"""

import torch
from timm.layers.attention import Attention
from timm.models.vision_transformer import Block, VisionTransformer
from torch import Tensor, nn
from torch.nn.functional import linear


class ClassTokenBlock(Block):
    attn: Attention

    def __init__(self, block: Block) -> None:
        """It takes over the block's layers, under their names, so the weights save as before."""
        nn.Module.__init__(self)
        for name, layer in block.named_children():
            self.add_module(name, layer)

    def forward(self, x: Tensor, *_: object, **__: object) -> Tensor:
        """From (images, tokens, channels) to (images, 1, channels)."""
        first = x[:, :1] + self.ls1(self.attn.proj(self._attended(self.norm1(x))))[:, None]
        result: Tensor = first + self.ls2(self.mlp(self.norm2(first)))
        return result

    def _attended(self, tokens: Tensor) -> Tensor:
        heads = self.attn.num_heads, -1
        to_query, to_key, to_value = self.attn.qkv.weight.chunk(3)
        query_bias, _, value_bias = self.attn.qkv.bias.chunk(3)
        query = self.attn.scale * linear(tokens[:, 0], to_query, query_bias).unflatten(1, heads)
        probe = torch.einsum("ihd,hdc->ihc", query, to_key.unflatten(0, heads))
        mixed = (probe @ tokens.mT).softmax(-1) @ tokens
        values = torch.einsum("ihc,hdc->ihd", mixed, to_value.unflatten(0, heads))
        return values.flatten(1) + value_bias


def shorten(network: nn.Module) -> None:
    """Leaves be any network but a plain transformer that answers with its class token."""
    if type(network) is not VisionTransformer or network.global_pool != "token":
        return
    last = network.blocks[-1]
    if type(last) is not Block or type(last.attn) is not Attention:
        return
    layers = {name for name, layer in last.attn.named_children() if list(layer.parameters())}
    if layers == {"qkv", "proj"} and last.attn.qkv.bias is not None:
        network.blocks[-1] = ClassTokenBlock(last)
