"""The identifier of an embedding must change whenever the embedding does."""

import re
from dataclasses import astuple, fields, make_dataclass, replace

import numpy as np
import pytest
import torch
from samples import SMALL_BACKBONE

from novelty_ros.config.tuning.models import BackboneTuning, EmbeddingTuning, RadiusTuning
from novelty_ros.models.backbone import Backbone, combine_features
from novelty_ros.models.colour_histogram import colour_histogram
from novelty_ros.models.crops import Crop, Picture, resize_crops
from novelty_ros.models.weights import Network
from novelty_ros.types.box import Box

BOX = Box(20.5, 14.25, 70, 51)
REFERENCES = {
    "v1-b752779e": {
        "input": [
            1.5350, -1.5658, 0.3604, -0.3292, -1.8638, -0.2282, -0.5355, -0.7367, 1.2513,
            -1.2467, 0.6971, -1.0241, -1.2715, 1.8957, -0.2072, 1.5515, -0.7395, -1.3406,
        ],
        "embedding": [
            0.4648, 0.6197, 0.1390, 0.1484, 0.1488, 0.1449, 0.1389, 0.1304, 0.1240,
            0.1166, 0.1094, 0.1026, 0.1045, 0.1195, 0.3681, 0.2589,
        ],
    }
}  # fmt: skip
"""By identifier: network input values, and an embedding. Add an entry, and never edit one."""
ADVICE = (
    "The code now computes other embeddings under the same identifier, which would corrupt "
    "existing stores. Undo the change, or raise EMBEDDING_VERSION and add new reference values."
)


def image():
    """Return smooth ramps of hue, saturation and brightness, under a fine chequered pattern."""
    y, x = np.mgrid[:80, :120]
    hue = 0.5 + 0.5 * np.cos(x[..., None] / 9 + 2 * np.pi * np.arange(3) / 3)
    saturation = (y[..., None] / 80) ** 2
    brightness = 110 + 100 * np.sin((x + 2 * y) / 17) + 30 * ((x // 3 + y // 2) % 2)
    return (brightness[..., None] * (1 - saturation + saturation * hue)).astype(np.uint8)


def reference_values():
    """Return what the code around the network computes for `BOX`, with made-up features."""
    pixels = image()
    pixels[40:50, 60:72] = pixels[9:71, 13:98].mean(axis=(0, 1))  # A plain area.
    crop = Crop(Picture(pixels), BOX)
    network = Network(
        torch.nn.Identity(), "", 24, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225), 0, {}
    )
    inputs = network.normalise(resize_crops([crop], 24, torch.device("cpu")))
    colours = colour_histogram(crop.pixels)[None]
    embedding = combine_features(np.array([[0.6, 0.8]]), colours, EmbeddingTuning())
    return {"input": inputs.flatten()[::101].numpy(), "embedding": embedding[0]}


@pytest.mark.parametrize("part", ["input", "embedding"])
def test_the_code_computes_what_its_identifier_stands_for(part):
    identifier = EmbeddingTuning().identifier
    assert identifier in REFERENCES, f"add reference values for the new embedding {identifier}"
    expected = REFERENCES[identifier][part]
    np.testing.assert_allclose(reference_values()[part], expected, atol=2e-4, err_msg=ADVICE)


def embed_with(embedding_tuning):
    tuning = BackboneTuning(
        embedding_tuning, RadiusTuning(pattern_count=2), max_native_size_px=0, reduced_size_px=32
    )
    backbone = Backbone(SMALL_BACKBONE, "cpu", torch.float32, tuning)
    (embedding,) = backbone.embed(image(), [BOX])
    (view,) = backbone.embed_crops([Crop(Picture(image()), BOX)])
    np.testing.assert_array_equal(view.embedding, embedding)
    return backbone.space, embedding


@pytest.fixture(scope="module")
def default():
    return embed_with(EmbeddingTuning())


@pytest.mark.parametrize("field", fields(EmbeddingTuning), ids=lambda field: field.name)
def test_changing_any_value_changes_the_embedding_and_the_identifier(default, field):
    value = field.default - 1 if field.type is int else field.default * 0.8
    tuning = replace(EmbeddingTuning(), **{field.name: value})
    space, embedding = embed_with(tuning)
    assert space.crop_rule == tuning.identifier != default[0].crop_rule
    assert np.abs(embedding - default[1]).max() > 1e-4


def test_the_identifier_depends_on_the_values_and_not_on_their_names_or_types():
    values = astuple(EmbeddingTuning())
    renamed = make_dataclass("Renamed", [f"field_{n}" for n in range(len(values))])
    identifier = EmbeddingTuning.identifier.fget(renamed(*map(float, values)))
    assert identifier == EmbeddingTuning().identifier
    assert re.fullmatch(r"v[0-9]+-[0-9a-f]{8}", identifier)
