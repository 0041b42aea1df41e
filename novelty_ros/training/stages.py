"""Where a network is cut: into a part that stays frozen, and its last blocks."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from timm.models.resnet import ResNet
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn

from novelty_ros.errors import NoveltyError

Layer = Callable[[Tensor], Tensor]


class Stages(NamedTuple):
    early: list[Layer]
    tuned: nn.Sequential
    pool: Layer
    width: int
    """Of the features."""

    def frozen(self, inputs: Tensor) -> Tensor:
        return reduce(lambda x, layer: layer(x), self.early, inputs)


def cut(network: nn.Module, last: int) -> Stages:
    stem: list[Layer]
    if type(network) is VisionTransformer:
        stem = [network.patch_embed, network._pos_embed, network.norm_pre]
        blocks, closing = list(network.blocks), [network.norm]
    elif type(network) is ResNet:
        stem = [network.conv1, network.bn1, network.act1, network.maxpool]
        layers = (network.get_submodule(f"layer{number}") for number in range(1, 5))
        blocks, closing = [block for layer in layers for block in layer.children()], []
    else:
        raise NoveltyError(
            f"a {type(network).__name__} cannot be trained here; start from a vision transformer "
            "or a ResNet, such as resnet18.a1_in1k"
        )
    if last > len(blocks):
        raise NoveltyError(f"the backbone has only {len(blocks)} blocks, not {last}")
    tuned = nn.Sequential(*blocks[-last:], *closing)
    return Stages([*stem, *blocks[:-last]], tuned, network.forward_head, network.num_features)
