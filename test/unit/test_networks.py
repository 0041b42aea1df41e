"""Compares our forward passes of DINOv2 and SAM 2 with timm's and transformers'."""

import pytest
import timm
import torch
import transformers

from novelty_ros.models.dinov2 import Dinov2
from novelty_ros.models.layers import Weights
from novelty_ros.models.sam_decoder import SamDecoder
from novelty_ros.models.sam_encoder import SamEncoder

SIDE = 96
"""SAM's input. Its attention windows do not fit this evenly, so padding is tested too."""


@pytest.fixture(autouse=True)
def without_gradients():
    with torch.no_grad():
        yield


def with_random_weights(network):
    """Return a network's weights, after replacing the zeros and ones that would hide mistakes."""
    torch.manual_seed(0)
    for name, tensor in network.eval().state_dict().items():
        is_gain = "norm" in name and name.endswith("weight")
        deviation = tensor[0].numel() ** -0.5 if tensor.ndim > 1 and "embed" not in name else 0.3
        tensor.normal_(float(is_gain), deviation)
    return Weights(network.state_dict(), torch.device("cpu"), torch.float32)


@pytest.fixture(scope="module")
def dinov2():
    shape = {"depth": 2, "embed_dim": 128, "num_heads": 2, "dynamic_img_size": True}
    reference = timm.create_model("vit_small_patch14_dinov2", num_classes=0, **shape)
    return Dinov2(with_random_weights(reference)), reference


def test_dinov2_gives_timms_features(dinov2):
    (ours, reference), pixels = dinov2, torch.randn(2, 3, 42, 70)
    expected = reference.forward_features(pixels)
    patches = ours.patch_features(pixels, torch.ones(15))
    torch.testing.assert_close(patches, expected[:, 1:], atol=1e-3, rtol=0)
    torch.testing.assert_close(ours.class_features(pixels), expected[:, 0], atol=1e-3, rtol=0)


def test_a_patch_with_no_weight_is_left_out_as_one_with_a_tiny_weight_is_ignored(dinov2):
    (ours, _), pixels = dinov2, torch.randn(1, 3, 28, 42)
    weights = torch.tensor([0, 1, 0, 0, 3, 1.0])
    left_out, faint = (ours.patch_features(pixels, weights + floor) for floor in (0, 1e-9))
    torch.testing.assert_close(left_out, faint[:, [1, 4, 5]], atol=1e-3, rtol=0)
    assert (left_out - ours.patch_features(pixels, weights.sign())).abs().max() > 0.01


def test_sam_gives_transformers_masks_for_points_and_boxes():
    widths = [16, 32, 64, 128]
    hiera = {"hidden_size": 16, "embed_dim_per_stage": widths, "image_size": [SIDE, SIDE]}
    config = transformers.Sam2Config(
        vision_config={
            "backbone_config": transformers.Sam2HieraDetConfig(**hiera),
            "backbone_channel_list": widths[::-1],
            "backbone_feature_sizes": [[SIDE // stride] * 2 for stride in (4, 8, 16)],
        },
        prompt_encoder_config={"image_size": SIDE},
        mask_decoder_config={"dynamic_multimask_via_stability": False},
    )
    weights = with_random_weights(reference := transformers.Sam2Model(config))
    frequencies = reference.prompt_encoder.shared_embedding.positional_embedding
    reference.shared_image_embedding.positional_embedding.copy_(frequencies)  # As when published.
    encoder = SamEncoder(weights.under("vision_encoder"), config.vision_config.to_dict())
    decoder, pixels = SamDecoder(weights, heads=8), torch.randn(1, 3, SIDE, SIDE)
    image, embeddings = decoder.prepare(*encoder(pixels)), reference.get_image_embeddings(pixels)

    points, boxes = torch.rand(3, 1, 2), torch.rand(3, 2, 2)
    for prompts, given in [
        (points, {"input_points": SIDE * points[None] - 0.5}),
        (boxes, {"input_boxes": SIDE * boxes.view(1, 3, 4) - 0.5}),
    ]:
        outputs = [
            reference(image_embeddings=embeddings, multimask_output=several, **given)
            for several in (False, True)
        ]
        for ours, name in zip(decoder(image, prompts), ["pred_masks", "iou_scores"], strict=True):
            expected = torch.cat([output[name][0] for output in outputs], 1)
            torch.testing.assert_close(ours, expected, atol=1e-3, rtol=0)
