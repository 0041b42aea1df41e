"""Pictures as pixels, for the losses that have to alter them and so cannot use the cache."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from novelty_ros.perception.committee import altered
from novelty_ros.perception.upload import Crop, resized
from novelty_ros.scene import Pixels
from novelty_ros.training.specimens import Specimen


class Pictures:
    def __init__(self, specimens: Sequence[Specimen], size: int, device: torch.device) -> None:
        self._specimens, self._size, self._device = specimens, size, device

    def __len__(self) -> int:
        return len(self._specimens)

    def pixels(self, rows: Tensor) -> Tensor:
        return self._batched([self._specimens[row].read() for row in rows.tolist()])

    def altered(self, rows: Tensor) -> Tensor:
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        return self._batched([altered(self._specimens[r].read(), random) for r in rows.tolist()])

    def _batched(self, images: list[Pixels]) -> Tensor:
        return resized(list(map(Crop.whole, images)), self._size, self._device)
