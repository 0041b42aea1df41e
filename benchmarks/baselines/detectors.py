"""Two other ways to find objects."""

from typing import Any

import cv2
import numpy as np
import timm
import torch

from benchmarks.arrays import Array
from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.models.detector import Detector
from novelty_ros.models.device import choose_precision
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box, Detection

MIN_OBJECTNESS = 0.5
PATCH_PX, SHORT_SIDE_PX = 14, 448
NEAREST_PATCHES = 10
"""The number of border patches that a patch is compared with."""


def by_objectness(detector: Detector, image: Pixels) -> list[Detection]:
    """Return the detector's own proposals, best first, with no post-processing."""
    ranked = sorted(detector.propose(image), key=lambda found: -found.score)
    return [Detection(found.box, low_confidence=found.score < MIN_OBJECTNESS) for found in ranked]


class PatchRegions:
    """A detector with no second network, which segments the backbone's own patch features.

    A patch is foreground to the degree that it is unlike the patches along the image's border.
    The connected regions at Otsu's threshold are objects. Other thresholds give doubtful ones.
    """

    def __init__(self) -> None:
        self._precision = choose_precision(torch.device("cpu"))
        network = timm.create_model(DEFAULT_BACKBONE, pretrained=True, dynamic_img_size=True)
        self._network: Any = network.eval().to(self._precision)

    def detect(self, image: Pixels) -> list[Detection]:
        """Return the regions of an image, best first."""
        grid = self._features(image)
        border = np.concatenate([grid[0], grid[-1], grid[:, 0], grid[:, -1]])
        unlike = 1 - np.sort(grid @ border.T)[..., -NEAREST_PATCHES:].mean(axis=-1)
        saliency = cv2.resize((255 * unlike.clip(0, 1)).astype(np.uint8), image.shape[1::-1])
        otsu = cv2.threshold(saliency, 0, 1, cv2.THRESH_OTSU)[0]
        kept: list[Detection] = []
        for factor in (1, 1.3, 0.7, 1.6, 0.5):
            foreground = (saliency > factor * otsu).astype(np.uint8)
            regions = cv2.connectedComponentsWithStats(foreground)[2][1:]
            for *sides, area in sorted(regions.tolist(), key=lambda region: -region[4]):
                box = Box(*sides)
                if area > 0.002 * saliency.size and all(box.iou(k.box) < 0.6 for k in kept):
                    kept.append(Detection(box, low_confidence=factor != 1))
        return kept

    @torch.inference_mode()
    def _features(self, image: Pixels) -> Array:
        """Return unit-length patch features, with shape (rows, columns, dimensions)."""
        scale = SHORT_SIDE_PX / PATCH_PX / min(image.shape[:2])
        rows, columns = (round(scale * side) for side in image.shape[:2])
        size = columns * PATCH_PX, rows * PATCH_PX
        small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        config = self._network.pretrained_cfg
        pixels = torch.tensor((small / 255 - config["mean"]) / config["std"]).permute(2, 0, 1)
        tokens = self._network.forward_features(pixels[None].to(self._precision))[0, 1:]
        return torch.nn.functional.normalize(tokens.float()).view(rows, columns, -1).numpy()
