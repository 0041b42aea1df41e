"""The model that is trained: a backbone with a temporary linear classifier on top."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from novelty_ros.config.tuning.training import TrainingTuning
from novelty_ros.models.backbone import combine_features, embedding_space
from novelty_ros.models.crops import Crop, resize_crops
from novelty_ros.models.device import choose_precision
from novelty_ros.models.weights import Network
from novelty_ros.training.feature_cache import FeatureCache
from novelty_ros.training.outcome import Rows
from novelty_ros.training.stages import split_network
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.embeddings import EmbeddingSpace


class FineTuneModel(nn.Module):
    """A copy of a network in which only the last blocks are trained.

    It stays in evaluation mode, because batch statistics from a few pictures would undo what the
    network learned in pretraining.
    """

    def __init__(
        self,
        network: Network,
        blocks: int,
        device: torch.device,
        tuning: TrainingTuning = TrainingTuning(),
    ) -> None:
        super().__init__()
        self.tuning = tuning
        module = deepcopy(network.module).to(device).requires_grad_(False)
        self.network, self.device = replace(network, module=module), device
        self.stages = split_network(module, blocks)
        self.tuned = self.stages.tuned.requires_grad_(True)
        # Mixed precision uses only bfloat16, because float16 would lose small gradients.
        self._uses_bfloat16 = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if device.type == "cuda"
            else choose_precision(device) is torch.bfloat16
        )

    def initialise_classifier(self, cache: FeatureCache, rows: Rows, labels: Rows) -> None:
        """Create the classifier as a nearest-class-mean classifier of these samples.

        The gradients from a random classifier would damage the features in the first steps.
        """
        features = torch.from_numpy(self.tuning.feature_norm * self.unit_features(cache, rows))
        means = torch.stack([features[labels == n].mean(0) for n in range(labels.max() + 1)])
        self.classifier = nn.Linear(means.shape[1], len(means), device=self.device)
        self.classifier.load_state_dict({"weight": means, "bias": -means.square().sum(1) / 2})

    def forward(self, activations: Tensor) -> Tensor:
        """Return the features, (pictures, width), for the frozen stage's activations."""
        precision = torch.bfloat16 if self._uses_bfloat16 else torch.float32
        with torch.autocast(self.device.type, torch.bfloat16, self._uses_bfloat16):
            pooled = self.stages.pool(self.tuned(activations.to(self.device, precision)))
        return self.tuning.feature_norm * normalize(pooled.float())

    def features_from_pixels(self, pixels: Tensor) -> Tensor:
        """Run the whole network on pixels, (pictures, 3, size, size) in 0..255."""
        with torch.autocast(self.device.type, torch.bfloat16, self._uses_bfloat16):
            activations = self.stages.frozen(self.network.normalise(pixels))
        return self.forward(activations)

    def logits_from_pixels(self, pixels: Tensor) -> Tensor:
        """Return the classifier's logits, (pictures, labels), for such pixels."""
        return self.classifier.forward(self.features_from_pixels(pixels))

    @torch.no_grad()
    def unit_features(self, cache: FeatureCache, rows: Rows) -> Floats:
        """Return the unit-length features of cached samples, with shape (rows, width)."""
        if not len(rows):
            return np.zeros((0, self.stages.width), np.float32)
        size = self.tuning.batch_size
        batches = np.split(rows, range(size, len(rows), size))
        features = torch.cat([self.forward(cache.activations(batch)) for batch in batches])
        return (features / self.tuning.feature_norm).cpu().numpy()

    def embeddings(self, cache: FeatureCache, rows: Rows) -> Floats:
        """Return the embeddings of cached samples, as perception would compute them."""
        features, colours = self.unit_features(cache, rows), cache.colour_histograms(rows)
        return combine_features(features, colours, self.tuning.backbone.embedding)

    @torch.no_grad()
    def space(self) -> EmbeddingSpace:
        """Return the embedding space of the network with its current weights."""

        def embed(image: Pixels) -> Floats:
            pixels = resize_crops([Crop.whole(image)], self.network.input_size, self.device)
            return (self.features_from_pixels(pixels)[0] / self.tuning.feature_norm).cpu().numpy()

        return embedding_space(self.network, "", embed, self.tuning.backbone)
