"""A speed-up that relies on a class which transformers does not export.

All such code is in this module. test/unit/test_dependency_internals.py fails if the class changes.
"""

from itertools import pairwise
from typing import Any

from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

FROZEN_BATCH_NORM_CLASS = "DetrFrozenBatchNorm2d"
"""The name of DETR's batch normalisation, which is not a subclass of torch's."""
FROZEN_BATCH_NORM_EPSILON = 1e-5
"""The constant that this class adds to the variance. It has no attribute for it."""


def fold_batch_norms(network: nn.Module) -> None:
    """Merge each of DETR's frozen batch normalisations into the convolution before it, in place.

    The convolution then gives the normalised result at no extra cost.
    """
    for parent in network.modules():
        for (_, layer), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(layer, nn.Conv2d) and type(norm).__name__ == FROZEN_BATCH_NORM_CLASS:
                state: dict[str, Any] = norm.state_dict()
                layer.weight, layer.bias = fuse_conv_bn_weights(
                    layer.weight,
                    layer.bias,
                    state["running_mean"],
                    state["running_var"],
                    FROZEN_BATCH_NORM_EPSILON,
                    state["weight"],
                    state["bias"],
                )
                setattr(parent, name, nn.Identity())
