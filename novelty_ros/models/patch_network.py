"""The patch network, DINOv2 (Oquab et al. 2023), which gives a feature for each image patch."""

import math
from typing import Any

import numpy as np
import torch

from novelty_ros.errors import BrokenFrameError
from novelty_ros.models.inputs import imagenet_input, resized
from novelty_ros.models.weight_packing import pack_linear_weights
from novelty_ros.models.weights import load_any_size
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.embeddings import unit_length

PATCH_SIDE_PX = 14


class PatchNetwork:
    """DINOv2-S for images of any size. `name` is timm's name for it, or a folder with its weights.

    The search uses it whatever the backbone is, so its thresholds hold for every backbone.
    """

    def __init__(self, name: str, device: torch.device, precision: torch.dtype) -> None:
        self._device, self._precision = device, precision
        self._module: Any = load_any_size(name).to(device, precision)
        pack_linear_weights(self._module)

    def patch_map(self, image: Pixels, patch_count: int) -> Floats:
        """Return about that many features of unit length, (rows, columns, PATCH_DIMENSIONS)."""
        scale = math.sqrt(patch_count / (image.shape[0] * image.shape[1]))
        rows, columns = (min(max(round(side * scale), 1), patch_count) for side in image.shape[:2])
        scaled = resized(image, columns * PATCH_SIDE_PX, rows * PATCH_SIDE_PX)
        return self._tokens(scaled[None])[0, 1:].reshape(rows, columns, -1)

    def class_tokens(self, images: Pixels) -> Floats:
        """Return a feature of unit length for each of some images, (images, side, side, 3)."""
        return self._tokens(images)[:, 0]

    @torch.inference_mode()
    def _tokens(self, images: Pixels) -> Floats:
        pixels = imagenet_input(images, self._device, self._precision)
        tokens = self._module.forward_features(pixels).float().cpu().numpy()
        if not np.isfinite(tokens).all():
            raise BrokenFrameError("a patch feature is not a number")
        return unit_length(tokens)
