"""The CUDA path against the CPU's float32. Random weights are used, so no network is needed."""

import json

import cv2
import numpy as np
import pytest
import torch
from samples import save

from benchmarks.random_weights import (
    save_random_backbone,
    save_random_detector,
    save_random_segmenter,
)
from novelty_ros.errors import BrokenFrameError
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.crops import Crop, Picture
from novelty_ros.models.detector import Detector
from novelty_ros.models.patch_network import PatchNetwork
from novelty_ros.models.segmenter import Segmenter
from novelty_ros.types.box import Box, Point

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a CUDA GPU")

DEVICES = "cuda", "cpu"
LABELS = [f"thing {label}" for label in range(4) for _ in range(5)]


def pattern(seed, size=(640, 480)):
    cells = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    return cv2.resize(cells, size, interpolation=cv2.INTER_CUBIC)


@pytest.fixture(scope="module")
def backbone_folder(tmp_path_factory):
    return save_random_backbone(tmp_path_factory.mktemp("weights") / "backbone")


@pytest.fixture(scope="module")
def gpu_backbone(backbone_folder):
    return Backbone(backbone_folder)


def test_embeddings_agree_for_crops_of_any_size(gpu_backbone, backbone_folder):
    def embeddings(backbone):
        picture, photo = Picture(pattern(0)), pattern(1, (8000, 6000))
        crops = [Crop(picture, Box(5 * n, 3 * n, 2 + 4 * n, 200)) for n in range(70)]
        crops += [Crop(picture, Box(9, 9, 300, 300)), Crop.whole(photo)]
        return np.stack([view.embedding for view in backbone.embed_crops(crops)])

    cpu = Backbone(backbone_folder, "cpu", torch.float32)
    assert (gpu_backbone.device.type, gpu_backbone.space) == ("cuda", cpu.space)
    expected = embeddings(cpu)
    assert np.linalg.norm(embeddings(gpu_backbone) - expected, axis=1).max() < 0.01
    assert np.linalg.norm(expected[0] - expected[-1]) > 0.1


def test_the_detectors_proposals_agree(tmp_path):
    def boxes(detector, seed):
        return np.array([found.box for found in detector.propose(pattern(seed))])

    folder = save_random_detector(tmp_path / "detector")
    gpu, cpu = Detector(folder), Detector(folder, "cpu", torch.float32)
    np.testing.assert_allclose(boxes(gpu, 0), boxes(cpu, 0), atol=2)
    assert np.abs(boxes(gpu, 1) - boxes(cpu, 0)).max() > 10


def test_the_searchs_networks_agree(tmp_path, backbone_folder):
    folder = save_random_segmenter(tmp_path / "segmenter")

    def outputs(device, precision, seed=0):
        segmenter = Segmenter(folder, device, precision)
        frame, prompts = Box.around(pattern(seed)), [Box(100, 100, 200, 150), Point(50, 60)]
        outlines = segmenter.outlines(segmenter.encode(pattern(seed), frame, frame), prompts)
        logits = np.stack([outlines[prompt][0].logits for prompt in prompts])
        patches = PatchNetwork(backbone_folder, torch.device(device), precision)
        return logits.ravel(), patches.patch_map(pattern(seed), 1000).ravel()

    expected = outputs("cpu", torch.float32)
    on_gpu, other = outputs("cuda", torch.float16), outputs("cuda", torch.float16, seed=1)
    for cpu, gpu, different in zip(expected, on_gpu, other, strict=True):
        assert np.linalg.norm(gpu - cpu) < 0.2 * np.linalg.norm(different - cpu)


def test_a_full_gpu_costs_one_frame(gpu_backbone):
    image = pattern(0)
    before = gpu_backbone.embed_whole(image)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-6)
    try:
        with pytest.raises(BrokenFrameError, match="the GPU has no memory"):
            gpu_backbone.embed(image, [Box.around(image)] * 64)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    np.testing.assert_array_equal(gpu_backbone.embed_whole(image), before)


@pytest.fixture
def photos(tmp_path):
    for label in range(4):
        for shift in range(5):
            image = np.roll(pattern(label, (96, 96)), 2 * shift, axis=1)
            save(tmp_path / f"photos/thing {label}/{shift}.png", image)
    return tmp_path / "photos"


def labels_on_each_device(novelty, photos, store, backbone):
    """Learn the photos on the GPU, and return the nearest label of each on the GPU and the CPU."""
    options = "--store", store, "--backbone", backbone
    assert novelty("learn", photos, *options, "--device", "cuda")[0] == 0
    printed = (novelty("classify", photos, *options, "--json", "--device", d)[1] for d in DEVICES)
    return [
        [json.loads(line)["candidates"][0]["label"] for line in p.splitlines()] for p in printed
    ]


def test_a_store_from_the_gpu_serves_the_cpu(novelty, photos, backbone_folder, tmp_path):
    assert labels_on_each_device(novelty, photos, tmp_path / "db", backbone_folder) == [LABELS] * 2


def test_training_with_every_loss(novelty, photos, backbone_folder, tmp_path):
    losses = "--unlabelled", photos, "--sentry", 1, "--vat", 1, "--adversarial", 2
    options = "--backbone", backbone_folder, "--epochs", 2, "--device", "cuda", *losses
    status, _, said = novelty("train", photos, "--out", tmp_path / "tuned", *options)
    assert status == 0, said
    assert (
        labels_on_each_device(novelty, photos, tmp_path / "db", tmp_path / "tuned") == [LABELS] * 2
    )
