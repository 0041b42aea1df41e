"""The frozen network that turns a box of an image into an embedding."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn.functional import normalize

from novelty_ros.config.tuning.models import BackboneTuning, EmbeddingTuning, RadiusTuning
from novelty_ros.detection.cropping import crop_jpeg
from novelty_ros.errors import BrokenFrameError
from novelty_ros.learning.augmentation import committee
from novelty_ros.models.colour_histogram import colour_histogram
from novelty_ros.models.crops import Crop, Picture, resize_crops
from novelty_ros.models.device import choose_device, choose_precision
from novelty_ros.models.radius import object_radius
from novelty_ros.models.weights import Network, load_frozen
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import EmbeddingSpace, View


class Backbone:
    """A frozen network that embeds crops. Each embedding ends with a colour histogram.

    `name` is a timm model's name or a folder. `precision` defaults to the fastest for the device.
    """

    def __init__(
        self,
        name: str,
        device: str = "auto",
        precision: torch.dtype | None = None,
        tuning: BackboneTuning = BackboneTuning(),
    ) -> None:
        self._tuning = tuning
        self.crop_margin = tuning.embedding.crop_margin
        self.device = choose_device(device)
        self.precision = precision or choose_precision(self.device)
        self._network = load_frozen(name, self.device, self.precision, tuning)
        self.space = embedding_space(
            self._network,
            self._network.source,
            lambda image: self._features([Crop.whole(image)])[0],
            tuning,
        )
        self.dimensions = len(self.embed_whole(np.zeros((1, 1, 3), np.uint8)))

    def embed(self, image: Pixels, boxes: Sequence[Box]) -> Floats:
        """Return unit-length embeddings, (boxes, dimensions), of one or more visible boxes."""
        return self._embed_to_array(self._crops(image, boxes))

    def embed_whole(self, image: Pixels) -> Floats:
        """Return the embedding of a whole image, with shape (dimensions,)."""
        return self.embed(image, [Box.around(image)]).ravel()

    def features(self, images: Pixels) -> Floats:
        """Return the network's output alone for some images, (images, height, width, 3)."""
        return self._features([Crop.whole(image) for image in images])

    def committee(self, crop: Pixels) -> Floats:
        """Return the embeddings of a crop's augmented copies, with shape (members, dimensions)."""
        return self._embed_to_array([Crop.whole(copy) for copy in committee(crop)])

    def views(self, image: Pixels, boxes: Sequence[Box]) -> list[View]:
        """Return the embedding and the JPEG crop of each box in an image."""
        return self.embed_crops(self._crops(image, boxes))

    def embed_crops(self, crops: Sequence[Crop]) -> list[View]:
        """Return the embedding and the JPEG of each crop. They may be from different frames."""
        crops = [replace(crop, margin=self.crop_margin) for crop in crops]
        return [
            View(embedding, crop_jpeg(crop.pixels, self.space.input_size))
            for crop, embedding in zip(
                crops, self._embed_to_array(crops) if crops else (), strict=True
            )
        ]

    def _crops(self, image: Pixels, boxes: Sequence[Box]) -> list[Crop]:
        picture = Picture(image)
        return [Crop(picture, box, margin=self.crop_margin) for box in boxes]

    def _embed_to_array(self, crops: Sequence[Crop]) -> Floats:
        tuning = self._tuning.embedding
        features = self._features(crops)
        colours = np.stack([colour_histogram(crop.pixels, tuning) for crop in crops])
        return combine_features(features, colours, tuning)

    @torch.inference_mode()
    def _features(self, crops: Sequence[Crop]) -> Floats:
        try:
            size = self._tuning.batch_size(self.device.type)
            batches = (crops[start : start + size] for start in range(0, len(crops), size))
            features = torch.cat([self._network.module(self._inputs(batch)) for batch in batches])
        except torch.cuda.OutOfMemoryError as error:
            raise BrokenFrameError(f"the GPU has no memory for {len(crops)} boxes") from error
        if not features.isfinite().all():
            raise BrokenFrameError("the backbone gave an embedding that is not a number")
        return normalize(features.float()).cpu().numpy()

    def _inputs(self, crops: Sequence[Crop]) -> torch.Tensor:
        pixels = resize_crops(crops, self._network.input_size, self.device)
        return self._network.normalise(pixels).to(self.precision)


def combine_features(features: Floats, colours: Floats, tuning: EmbeddingTuning) -> Floats:
    """Join network features and colour histograms into embeddings. All rows have unit length."""
    share = tuning.colour_share
    return np.hstack([math.sqrt(1 - share) * features, math.sqrt(share) * colours])


def embedding_space(
    network: Network, name: str, features: Callable[[Pixels], Floats], tuning: BackboneTuning
) -> EmbeddingSpace:
    """Describe a network's embeddings. `features` gives its unit-length output for an image."""
    share, colour_radius = tuning.embedding.colour_share, tuning.radius.colour_radius
    feature_radius = object_radius(network.weights_hash, features, tuning.radius)
    radius = math.sqrt((1 - share) * feature_radius**2 + share * colour_radius**2)
    identifier = tuning.embedding.identifier
    space = EmbeddingSpace(network.weights_hash, network.input_size, identifier, name, radius)
    return with_reach(space, network.reach, tuning.radius)


def with_reach(space: EmbeddingSpace, reach: float, tuning: RadiusTuning) -> EmbeddingSpace:
    """Return the space with this reach, and with a radius that is large enough for it."""
    radius = max(space.radius, tuning.min_radius_per_reach * math.sqrt(reach))
    return replace(space, reach=reach, radius=radius)
