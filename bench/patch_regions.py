"""A rival finder with no second network: regions of the backbone's own patch features.

A patch is foreground to the degree that it is unlike the patches along the picture's border.
Connected foreground, cut at Otsu's threshold, gives the objects; other thresholds give runners-up.
"""

import cv2
import numpy as np
import timm
import torch

from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.models.device import choose_precision
from novelty_ros.types.box import Box, Detection

PATCH, SHORT_SIDE = 14, 448
NEAREST = 10
"""Border patches that a patch is compared with."""


class PatchRegions:
    def __init__(self):
        self._precision = choose_precision(torch.device("cpu"))
        network = timm.create_model(DEFAULT_BACKBONE, pretrained=True, dynamic_img_size=True)
        self._network = network.eval().to(self._precision)

    def find(self, image):
        grid = self._features(image)
        border = np.concatenate([grid[0], grid[-1], grid[:, 0], grid[:, -1]])
        unlike = 1 - np.sort(grid @ border.T)[..., -NEAREST:].mean(axis=-1)
        unlike = cv2.resize(np.uint8(255 * unlike.clip(0, 1)), image.shape[1::-1])
        otsu = cv2.threshold(unlike, 0, 1, cv2.THRESH_OTSU)[0]
        kept = []
        for share in (1, 1.3, 0.7, 1.6, 0.5):
            stats = cv2.connectedComponentsWithStats(np.uint8(unlike > share * otsu))[2][1:]
            for *sides, area in sorted(stats.tolist(), key=lambda row: -row[4]):
                box = Box(*sides)
                if area > 0.002 * unlike.size and all(box.iou(k.box) < 0.6 for k in kept):
                    kept.append(Detection(box, doubtful=share != 1))
        return kept

    @torch.inference_mode()
    def _features(self, image):
        """(rows, columns, dimensions), each of unit length."""
        scale = SHORT_SIDE / PATCH / min(image.shape[:2])
        rows, columns = (round(scale * side) for side in image.shape[:2])
        small = cv2.resize(image, (columns * PATCH, rows * PATCH), interpolation=cv2.INTER_AREA)
        config = self._network.pretrained_cfg
        pixels = torch.tensor((small / 255 - config["mean"]) / config["std"]).permute(2, 0, 1)
        tokens = self._network.forward_features(pixels[None].to(self._precision))[0, 1:]
        return torch.nn.functional.normalize(tokens.float()).view(rows, columns, -1).numpy()
