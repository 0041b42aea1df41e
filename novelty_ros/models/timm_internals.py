"""Speed-ups that rely on the inner layout of timm's layers, which is not a public interface.

All such code is in this module. test/unit/test_dependency_internals.py fails if timm changes it.
"""

import torch
from timm.layers.attention import Attention
from timm.models.vision_transformer import Block, VisionTransformer
from torch import Tensor, nn
from torch.nn.functional import linear


class ClassTokenBlock(Block):
    """A vision transformer's last block, which computes only the class token.

    With a single query q, attention needs neither the keys nor the values of the tokens x:

        scores = (Wkᵀ q) · x        output = Wv Σ softmax(scores) x

    This gives the same result with a fiftieth of the work, in both inference and training.
    """

    attn: Attention

    def __init__(self, block: Block) -> None:
        """Take over the block's layers under the same names, so that saved weights are the same."""
        nn.Module.__init__(self)
        for name, layer in block.named_children():
            self.add_module(name, layer)

    def forward(self, x: Tensor, *_: object, **__: object) -> Tensor:
        """Map tokens, (images, tokens, channels), to the class token, (images, 1, channels)."""
        class_token = x[:, :1] + self.ls1(self.attn.proj(self._attend(self.norm1(x))))[:, None]
        result: Tensor = class_token + self.ls2(self.mlp(self.norm2(class_token)))
        return result

    def _attend(self, tokens: Tensor) -> Tensor:
        heads = self.attn.num_heads, -1
        to_query, to_key, to_value = self.attn.qkv.weight.chunk(3)
        query_bias, _, value_bias = self.attn.qkv.bias.chunk(3)
        query = self.attn.scale * linear(tokens[:, 0], to_query, query_bias).unflatten(1, heads)
        probe = torch.einsum("ihd,hdc->ihc", query, to_key.unflatten(0, heads))
        mixed = (probe @ tokens.mT).softmax(-1) @ tokens
        values = torch.einsum("ihc,hdc->ihd", mixed, to_value.unflatten(0, heads))
        return values.flatten(1) + value_bias


def use_class_token_block(network: nn.Module) -> None:
    """Replace the last block of a plain vision transformer whose output is its class token.

    Any other network is left unchanged.
    """
    if type(network) is not VisionTransformer or network.global_pool != "token":
        return
    last = network.blocks[-1]
    if type(last) is not Block or type(last.attn) is not Attention:
        return
    layers = {name for name, layer in last.attn.named_children() if list(layer.parameters())}
    if layers == {"qkv", "proj"} and last.attn.qkv.bias is not None:
        network.blocks[-1] = ClassTokenBlock(last)
