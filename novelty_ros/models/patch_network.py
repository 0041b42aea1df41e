"""The patch network, DINOv2 (Oquab et al. 2023), which gives a feature for each image patch."""

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file

from novelty_ros.detection.patch_grid import grid_shape
from novelty_ros.errors import BrokenFrameError
from novelty_ros.models.dinov2 import PATCH_SIDE_PX, Dinov2
from novelty_ros.models.inputs import imagenet_input, resized
from novelty_ros.models.layers import Weights
from novelty_ros.models.weights import weights_file
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.embeddings import unit_length


class PatchNetwork:
    """DINOv2-S for images of any size. `name` is timm's name for it, or a folder with its weights.

    The search uses it whatever the backbone is, so its thresholds hold for every backbone.
    """

    def __init__(self, name: str, device: torch.device, precision: torch.dtype) -> None:
        self._device, self._precision = device, precision
        self._network = Dinov2(Weights(load_file(weights_file(name)), device, precision))

    @torch.inference_mode()
    def patch_map(
        self, image: Pixels, patch_count: int, stand_ins: NDArray[np.intp] | None = None
    ) -> Floats:
        """Return about that many features of unit length, (rows, columns, PATCH_DIMENSIONS).

        `stand_ins` gives each patch the number of the patch whose feature will do for it, (rows,
        columns). Only those are computed.
        """
        rows, columns = grid_shape(image, patch_count)
        scaled = resized(image, columns * PATCH_SIDE_PX, rows * PATCH_SIDE_PX)
        numbers = np.arange(rows * columns) if stand_ins is None else stand_ins.ravel()
        counts = np.bincount(numbers, minlength=rows * columns)
        pixels = imagenet_input(scaled[None], self._device, self._precision)
        features = self._network.patch_features(pixels, torch.tensor(counts))
        places = np.cumsum(counts > 0)[numbers] - 1
        return _to_array(features[0]).take(places, axis=0).reshape(rows, columns, -1)

    @torch.inference_mode()
    def class_tokens(self, images: Pixels) -> Floats:
        """Return a feature of unit length for each of some images, (images, side, side, 3)."""
        pixels = imagenet_input(images, self._device, self._precision)
        return _to_array(self._network.class_features(pixels))


def _to_array(features: torch.Tensor) -> Floats:
    values = features.float().cpu().numpy()
    if not np.isfinite(values).all():
        raise BrokenFrameError("a patch feature is not a number")
    return unit_length(values)
