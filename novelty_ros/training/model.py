"""A copy of the backbone whose last blocks learn, under a classifier that is thrown away after."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from novelty_ros.models.backbone import embedding_of, space_of
from novelty_ros.models.crops import Crop, resized
from novelty_ros.models.device import choose_precision
from novelty_ros.models.weights import Network
from novelty_ros.training.feature_cache import FeatureCache, Rows
from novelty_ros.training.stages import cut
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.embeddings import EmbeddingSpace

LENGTH = 8.0
"""Of the features that the classifier sees."""
BATCH = 64


class FineTuneModel(nn.Module):
    """It stays in evaluation mode: with few pictures, batch statistics undo what it knew."""

    def __init__(self, network: Network, blocks: int, device: torch.device) -> None:
        super().__init__()
        module = deepcopy(network.module).to(device).requires_grad_(False)
        self.network, self.device = replace(network, module=module), device
        self.stages = cut(module, blocks)
        self.tuned = self.stages.tuned.requires_grad_(True)
        # float16 would lose the small gradients.
        self._halves = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if device.type == "cuda"
            else choose_precision(device) is torch.bfloat16
        )

    def begin(self, frozen: FeatureCache, rows: Rows, labels: Rows) -> None:
        """As the nearest mean's classifier. A random one would first spoil the features."""
        features = torch.from_numpy(LENGTH * self.unit_features(frozen, rows))
        means = torch.stack([features[labels == n].mean(0) for n in range(labels.max() + 1)])
        self.classifier = nn.Linear(means.shape[1], len(means), device=self.device)
        self.classifier.load_state_dict({"weight": means, "bias": -means.square().sum(1) / 2})

    def forward(self, activations: Tensor) -> Tensor:
        """The features, from what the frozen part gave."""
        precision = torch.bfloat16 if self._halves else torch.float32
        with torch.autocast(self.device.type, torch.bfloat16, self._halves):
            pooled = self.stages.pool(self.tuned(activations.to(self.device, precision)))
        return LENGTH * normalize(pooled.float())

    def features_of(self, pixels: Tensor) -> Tensor:
        """Of (pictures, 3, size, size) in 0..255, through the frozen part too."""
        with torch.autocast(self.device.type, torch.bfloat16, self._halves):
            activations = self.stages.frozen(self.network.normalised(pixels))
        return self.forward(activations)

    def logits_of(self, pixels: Tensor) -> Tensor:
        return self.classifier.forward(self.features_of(pixels))

    @torch.no_grad()
    def unit_features(self, frozen: FeatureCache, rows: Rows) -> Floats:
        if not len(rows):
            return np.zeros((0, self.stages.width), np.float32)
        batches = np.split(rows, range(BATCH, len(rows), BATCH))
        features = torch.cat([self.forward(frozen.activations(batch)) for batch in batches])
        return (features / LENGTH).cpu().numpy()

    def embeddings(self, frozen: FeatureCache, rows: Rows) -> Floats:
        """As perception would give them."""
        return embedding_of(self.unit_features(frozen, rows), frozen.hues(rows))

    @torch.no_grad()
    def space(self) -> EmbeddingSpace:
        def embed(image: Pixels) -> Floats:
            pixels = resized([Crop.whole(image)], self.network.input_size, self.device)
            return (self.features_of(pixels)[0] / LENGTH).cpu().numpy()

        return space_of(self.network, "", embed)
