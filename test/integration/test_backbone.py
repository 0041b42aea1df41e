import json
import os
import socket

import huggingface_hub
import numpy as np
import pytest
import timm
import torch
from huggingface_hub import constants
from safetensors.torch import save_file
from samples import SMALL_BACKBONE

from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.detection.cropping import crop_window
from novelty_ros.errors import NoveltyError
from novelty_ros.io.decoding import decode_compressed
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.hub import PINNED_REVISIONS
from novelty_ros.models.weights import load_network
from novelty_ros.types.box import Box

FLASK = Box(300, 120, 120, 270)


def test_a_crop_is_the_box_and_its_margin_within_the_frame():
    image = np.zeros((100, 200, 3), np.uint8)
    assert crop_window(Box(50, 20, 100, 10), image) == (slice(19, 31), slice(40, 160))
    assert crop_window(Box(-50, 90, 500, 50), image) == (slice(85, 100), slice(0, 200))


def test_a_box_embeds_alike_alone_in_a_batch_and_from_its_kept_crop(backbone, cup):
    batch = backbone.views(cup[0], [Box(0, 0, 1, 1), FLASK])
    crop = decode_compressed(batch[1].jpeg)
    assert min(crop.shape[:2]) == backbone.space.input_size
    assert batch[1].embedding @ backbone.embed(cup[0], [FLASK])[0] > 0.999
    assert batch[1].embedding @ backbone.embed_whole(crop) > 0.98
    assert batch[1].embedding @ batch[0].embedding < 0.5


@pytest.mark.parametrize("precision", [torch.float32, torch.float16, torch.bfloat16])
def test_every_precision_shares_one_space(backbone, cup, precision):
    other = Backbone(DEFAULT_BACKBONE, precision=precision)
    assert other.precision is precision
    assert other.space == backbone.space
    assert other.embed_whole(cup[0]) @ backbone.embed_whole(cup[0]) > 0.995


def test_the_shortened_network_answers_as_timms_own():
    whole = timm.create_model(DEFAULT_BACKBONE, pretrained=True, num_classes=0, img_size=224)
    shortened, images = load_network(DEFAULT_BACKBONE).module, torch.randn(2, 3, 224, 224)
    assert shortened.state_dict().keys() == whole.state_dict().keys()
    with torch.inference_mode():
        assert shortened.forward_features(images).shape == (2, 1, 384)
        torch.testing.assert_close(shortened(images), whole.eval()(images), atol=1e-3, rtol=0)


def test_the_default_backbone_embeds_as_it_does_through_timm(cup):
    """A name with a revision is loaded by timm, as the default was for the released stores."""
    pinned = f"{DEFAULT_BACKBONE}@{PINNED_REVISIONS[f'timm/{DEFAULT_BACKBONE}']}"
    ours, timms = (Backbone(name, precision=torch.float32) for name in (DEFAULT_BACKBONE, pinned))
    assert (ours.space, ours.space.radius) == (timms.space, timms.space.radius)
    np.testing.assert_allclose(ours.embed_whole(cup[0]), timms.embed_whole(cup[0]), atol=1e-4)


def test_a_folder_gives_the_same_backbone_as_its_name(backbones, cup, tmp_path):
    network = timm.create_model(SMALL_BACKBONE, pretrained=True)
    save_file(network.state_dict(), tmp_path / "model.safetensors", metadata={"saved": "anew"})
    config = {"architecture": "resnet18", "pretrained_cfg": network.pretrained_cfg}
    (tmp_path / "config.json").write_text(json.dumps(config))
    local, named = Backbone(str(tmp_path)), backbones(SMALL_BACKBONE)
    assert local.space == named.space
    np.testing.assert_allclose(local.embed_whole(cup[0]), named.embed_whole(cup[0]), atol=1e-6)

    (tmp_path / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(NoveltyError, match="cannot load the backbone"):
        Backbone(str(tmp_path))


def test_what_was_fetched_loads_without_touching_the_network(novelty, monkeypatch):
    assert novelty("fetch")[0] == 0
    hub_calls = []
    monkeypatch.setattr(
        huggingface_hub, "snapshot_download", lambda *asked, **_: hub_calls.append(asked)
    )
    for owner, name in [(socket, "getaddrinfo"), (socket.socket, "connect")]:
        monkeypatch.setattr(owner, name, lambda *asked, **_: hub_calls.append(asked))
    assert (novelty("fetch")[0], hub_calls) == (0, [])


def test_weights_that_cannot_be_had_get_one_message(novelty, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    status, _, error = novelty("fetch")
    assert (status, error.count("\n"), "is not cached" in error) == (1, 1, True)


@pytest.mark.parametrize(
    ("name", "device", "cause"),
    [
        ("no_such_model", "auto", "neither a folder nor a pretrained timm model"),
        ("resnet18.no_such_tag", "auto", "no_such_tag"),
        (os.curdir, "auto", "has no config.json"),
        (DEFAULT_BACKBONE, "gpu", "no device 'gpu'"),
        (DEFAULT_BACKBONE, "cuda:9", "torch sees"),
    ],
)
def test_a_bad_choice_names_its_cause(name, device, cause):
    with pytest.raises(NoveltyError, match=cause):
        Backbone(name, device)
