"""Loads pictures as pixels, for the losses that change them and so cannot use the feature cache."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from novelty_ros.learning.augmentation import altered
from novelty_ros.models.crops import Crop, resize_crops
from novelty_ros.training.samples import Sample
from novelty_ros.types.arrays import Pixels


class ImageLoader:
    """Reads samples into batches on the device, with shape (rows, 3, size, size) in 0..255."""

    def __init__(self, samples: Sequence[Sample], size: int, device: torch.device) -> None:
        self._samples, self._size, self._device = samples, size, device

    def __len__(self) -> int:
        return len(self._samples)

    def pixels(self, rows: Tensor) -> Tensor:
        """Return the pictures of these samples."""
        return self._resize([self._samples[row].read() for row in rows.tolist()])

    def augmented(self, rows: Tensor) -> Tensor:
        """Return a randomly augmented copy of each picture, seeded from torch's generator."""
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        return self._resize([altered(self._samples[r].read(), random) for r in rows.tolist()])

    def _resize(self, images: list[Pixels]) -> Tensor:
        return resize_crops(list(map(Crop.whole, images)), self._size, self._device)
