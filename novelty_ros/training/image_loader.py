"""Pictures as pixels, for the losses that have to alter them and so cannot use the cache."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from novelty_ros.learning.augmentation import altered
from novelty_ros.models.crops import Crop, resized
from novelty_ros.training.samples import Sample
from novelty_ros.types.arrays import Pixels


class Pictures:
    def __init__(self, samples: Sequence[Sample], size: int, device: torch.device) -> None:
        self._samples, self._size, self._device = samples, size, device

    def __len__(self) -> int:
        return len(self._samples)

    def pixels(self, rows: Tensor) -> Tensor:
        return self._batched([self._samples[row].read() for row in rows.tolist()])

    def altered(self, rows: Tensor) -> Tensor:
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        return self._batched([altered(self._samples[r].read(), random) for r in rows.tolist()])

    def _batched(self, images: list[Pixels]) -> Tensor:
        return resized(list(map(Crop.whole, images)), self._size, self._device)
