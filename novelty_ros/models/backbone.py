"""The frozen network that turns a box of an image into an embedding."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn.functional import normalize

from novelty_ros.detection.cropping import CROP_RULE, crop_jpeg
from novelty_ros.errors import BrokenFrameError
from novelty_ros.learning.augmentation import committee
from novelty_ros.models.colour_histogram import HUE_RADIUS, colour_histogram
from novelty_ros.models.crops import Crop, Picture, resized
from novelty_ros.models.device import choose_device, choose_precision
from novelty_ros.models.radius import object_radius
from novelty_ros.models.weight_packing import pack
from novelty_ros.models.weights import Network, load_network
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import EmbeddingSpace, View

BATCH_SIZES = {"cpu": 4, "cuda": 64}
"""A larger batch than that falls out of a processor's cache, and is slower for each crop."""
COLOUR_SHARE = 0.4
"""Of an embedding's squared length. The rest is the network's."""
RADIUS_A_REACH = 1.5
"""Training can shrink the drawn patterns' spread. With this, no prior limit is under the reach."""


class Backbone:
    def __init__(
        self, name: str, device: str = "auto", precision: torch.dtype | None = None
    ) -> None:
        self.device = choose_device(device)
        self.precision = precision or choose_precision(self.device)
        self._network = load_network(name)
        self._module = self._network.module.to(self.device, self.precision)
        pack(self._module)
        self.space = space_of(self._network, name, lambda i: self._features([Crop.whole(i)])[0])
        self.dimensions = len(self.embed_whole(np.zeros((1, 1, 3), np.uint8)))

    def embed(self, image: Pixels, boxes: Sequence[Box]) -> Floats:
        """Unit-length embeddings, (boxes, dimensions), of one or more visible boxes."""
        return self._embedded(_crops(image, boxes))

    def embed_whole(self, image: Pixels) -> Floats:
        """The embedding, (dimensions,), of all of an image."""
        return self.embed(image, [Box.around(image)]).ravel()

    def committee(self, crop: Pixels) -> Floats:
        """The embeddings of its altered copies, (members, dimensions)."""
        return self._embedded([Crop.whole(copy) for copy in committee(crop)])

    def views(self, image: Pixels, boxes: Sequence[Box]) -> list[View]:
        return self.views_of(_crops(image, boxes))

    def views_of(self, crops: Sequence[Crop]) -> list[View]:
        """They may be of several frames."""
        return [
            View(embedding, crop_jpeg(crop.pixels, self.space.input_size))
            for crop, embedding in zip(crops, self._embedded(crops) if crops else (), strict=True)
        ]

    def _embedded(self, crops: Sequence[Crop]) -> Floats:
        return embedding_of(
            self._features(crops), np.stack([colour_histogram(crop.pixels) for crop in crops])
        )

    @torch.inference_mode()
    def _features(self, crops: Sequence[Crop]) -> Floats:
        try:
            size = BATCH_SIZES[self.device.type]
            batches = (crops[at : at + size] for at in range(0, len(crops), size))
            features = torch.cat([self._module(self._inputs(batch)) for batch in batches])
        except torch.cuda.OutOfMemoryError as error:
            raise BrokenFrameError(f"the GPU has no memory for {len(crops)} boxes") from error
        if not features.isfinite().all():
            raise BrokenFrameError("the backbone gave an embedding that is not a number")
        return normalize(features.float()).cpu().numpy()

    def _inputs(self, crops: Sequence[Crop]) -> torch.Tensor:
        pixels = resized(crops, self._network.input_size, self.device)
        return self._network.normalised(pixels).to(self.precision)


def embedding_of(features: Floats, colours: Floats) -> Floats:
    """From unit-length rows of each."""
    return np.hstack([math.sqrt(1 - COLOUR_SHARE) * features, math.sqrt(COLOUR_SHARE) * colours])


def space_of(network: Network, name: str, features: Callable[[Pixels], Floats]) -> EmbeddingSpace:
    of_features = object_radius(network.weights_hash, features)
    radius = math.sqrt((1 - COLOUR_SHARE) * of_features**2 + COLOUR_SHARE * HUE_RADIUS**2)
    rule = f"{CROP_RULE}, {COLOUR_SHARE:.0%} hues"
    space = EmbeddingSpace(network.weights_hash, network.input_size, rule, name, radius)
    return reaching(space, network.reach)


def reaching(space: EmbeddingSpace, reach: float) -> EmbeddingSpace:
    return replace(space, reach=reach, radius=max(space.radius, RADIUS_A_REACH * math.sqrt(reach)))


def _crops(image: Pixels, boxes: Sequence[Box]) -> list[Crop]:
    picture = Picture(image)
    return [Crop(picture, box) for box in boxes]
