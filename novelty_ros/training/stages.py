"""Splits a network into a part that stays frozen and the last blocks, which are fine-tuned."""

from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

from timm.models.resnet import ResNet
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn

from novelty_ros.errors import NoveltyError

Layer = Callable[[Tensor], Tensor]


class Stages(NamedTuple):
    """The three parts of a network, which give its features when they are applied in order."""

    frozen: Layer
    tuned: nn.Sequential
    pool: Layer
    width: int
    """The number of features."""


def split_network(network: nn.Module, tuned_blocks: int) -> Stages:
    """Split a network before its last `tuned_blocks` blocks. The stages share its weights."""
    if type(network) is VisionTransformer:
        return _split_transformer(network, tuned_blocks)
    if type(network) is ResNet:
        return _split_resnet(network, tuned_blocks)
    raise NoveltyError(
        f"a {type(network).__name__} cannot be trained here; start from a vision transformer "
        "or a ResNet, such as resnet18.a1_in1k"
    )


def _split_transformer(network: VisionTransformer, tuned_blocks: int) -> Stages:
    early, late = _split_blocks(list(network.blocks), tuned_blocks)
    # timm adds the position embedding in a private method, so the frozen stage is the public
    # `forward_features` of a copy that ends early. The memo makes the copy share layers and
    # weights. `copy.copy` would also share the table of layers, and so change the original.
    shared = [*network.children(), *network.parameters(), *network.buffers()]
    truncated = deepcopy(network, memo={id(part): part for part in shared})
    truncated.blocks, truncated.norm = nn.Sequential(*early), nn.Identity()
    tuned = nn.Sequential(*late, network.norm)
    return Stages(truncated.forward_features, tuned, network.forward_head, network.num_features)


def _split_resnet(network: ResNet, tuned_blocks: int) -> Stages:
    layers = (network.get_submodule(f"layer{number}") for number in range(1, 5))
    early, late = _split_blocks([b for layer in layers for b in layer.children()], tuned_blocks)
    frozen = nn.Sequential(network.conv1, network.bn1, network.act1, network.maxpool, *early)
    return Stages(frozen, nn.Sequential(*late), network.forward_head, network.num_features)


def _split_blocks(blocks: list[nn.Module], count: int) -> tuple[list[nn.Module], list[nn.Module]]:
    if count > len(blocks):
        raise NoveltyError(f"the backbone has only {len(blocks)} blocks, not {count}")
    return blocks[:-count], blocks[-count:]
