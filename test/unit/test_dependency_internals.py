"""Checks the private parts of torch, timm and transformers that the speed-ups rely on.

If one of these fails after an upgrade, adapt the module that its message names.
"""

from contextlib import contextmanager
from copy import deepcopy

import pytest
import timm
import torch
from torch import nn

from novelty_ros.models.timm_internals import (
    ClassTokenBlock,
    use_class_token_block,
)
from novelty_ros.models.transformers_internals import fold_batch_norms
from novelty_ros.models.weight_packing import PackedLinear, pack_linear_weights


@contextmanager
def relied_on_by(module, dependency):
    """Turn any failure into one that says which dependency changed, and where to adapt to it."""
    try:
        with torch.no_grad():
            yield
    except Exception as error:
        pytest.fail(f"{dependency} has changed; adapt novelty_ros/models/{module}.py: {error!r}")


def randomised(network):
    """Give every weight a value, since layers start with zeros and ones that hide mistakes."""
    torch.manual_seed(0)
    for name, tensor in network.state_dict().items():
        if name.endswith("running_var"):
            tensor.uniform_(1e-4, 1e-3)  # So small that a wrong epsilon shows.
        elif tensor.is_floating_point():
            tensor.normal_(std=0.5)
    return network.eval()


def small_transformer():
    shape = {"img_size": 32, "depth": 2, "embed_dim": 24, "init_values": 1.0}
    return randomised(timm.create_model("vit_tiny_patch16_224", num_classes=0, **shape))


def test_torchs_packing_operators_compute_a_linear_layer():
    layer, inputs = randomised(nn.Linear(32, 16)), torch.randn(2, 5, 32)
    with relied_on_by("weight_packing", "torch.ops.mkldnn"):
        torch.testing.assert_close(PackedLinear(layer.weight, layer.bias)(inputs), layer(inputs))


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("capability", ["AVX2", "DEFAULT"])
def test_a_network_is_packed_only_where_the_processor_supports_it(
    precision, capability, monkeypatch
):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    network = randomised(nn.Sequential(nn.Linear(32, 16))).to(precision)
    inputs = torch.randn(5, 32).to(precision)
    with relied_on_by("weight_packing", "torch.ops.mkldnn"):
        expected = network(inputs)
        pack_linear_weights(network)
        has_kernels = precision is torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported()
        assert isinstance(network[0], PackedLinear) == (capability == "AVX2" and has_kernels)
        torch.testing.assert_close(network(inputs), expected)


def test_the_class_token_block_matches_timms_block():
    network, images = small_transformer(), torch.randn(2, 3, 32, 32)
    original = deepcopy(network)
    with relied_on_by("timm_internals", "timm's transformer block"):
        use_class_token_block(network)
        assert type(network.blocks[-1]) is ClassTokenBlock, "the block was not recognised"
        assert network.state_dict().keys() == original.state_dict().keys()
        torch.testing.assert_close(network(images), original(images), atol=1e-4, rtol=0)


def test_timms_fused_attention_can_be_switched_off():
    def uses_fused_attention(network):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            network(torch.randn(1, 3, 32, 32).bfloat16())
        return any("scaled_dot_product_attention" in event.name for event in profile.events())

    network = small_transformer().bfloat16()
    with relied_on_by("weight_packing", "timm's attention layer"):
        assert uses_fused_attention(network), "it is not fused by default"
        pack_linear_weights(network)
        assert not uses_fused_attention(network), "`fused_attn` has no effect"


def test_detrs_batch_norms_are_found_and_folded_without_changing_the_result():
    with relied_on_by("transformers_internals", "DETR's frozen batch normalisation"):
        from transformers.models.detr.modeling_detr import replace_batch_norm

        network = nn.Sequential(nn.Conv2d(3, 4, 3, bias=False), nn.BatchNorm2d(4))
        replace_batch_norm(network)  # DETR does this to its backbone.
        images = torch.randn(2, 3, 8, 8)
        expected = randomised(network)(images)
        fold_batch_norms(network)
        assert type(network[1]) is nn.Identity, "the layer was not recognised"
        torch.testing.assert_close(network(images), expected, atol=1e-3, rtol=1e-4)
