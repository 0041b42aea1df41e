"""A rival finder with no second network: regions of the backbone's own patch features.

Neighbouring patches are merged by Ward's method. Each merged region is a candidate, scored by how
long it lasts before it is merged again, and by how little of the picture's border it touches.
"""

import cv2
import numpy as np
import timm
import torch
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph

from novelty_ros.perception.device import choose_precision
from novelty_ros.scene import Box, Detection
from novelty_ros.settings import DEFAULT_BACKBONE

PATCH, SHORT_SIDE = 14, 336
SURE = 0.3


class PatchRegions:
    def __init__(self):
        self._precision = choose_precision(torch.device("cpu"))
        network = timm.create_model(DEFAULT_BACKBONE, pretrained=True, dynamic_img_size=True)
        self._network = network.eval().to(self._precision)

    def find(self, image):
        rows, columns = np.round(
            np.divide(image.shape[:2], min(image.shape[:2])) * SHORT_SIDE / PATCH
        )
        rows, columns = int(rows), int(columns)
        merges, *_, heights = ward_tree(
            self._features(image, rows, columns),
            connectivity=grid_to_graph(rows, columns),
            return_distance=True,
        )
        regions = [[patch] for patch in range(rows * columns)]
        born, candidates = [1.0] * len(regions), []
        cell = np.divide(image.shape[1::-1], [columns, rows])
        for pair, height in zip(merges, heights, strict=True):
            for region in pair:
                y, x = np.divmod(regions[region], columns)
                border = np.sum((x == 0) | (y == 0) | (x == columns - 1) | (y == rows - 1))
                score = np.log(max(height / born[region], 1)) * np.exp(
                    -6 * border / (rows + columns)
                )
                corner, size = np.array([x.min(), y.min()]), np.array([np.ptp(x), np.ptp(y)]) + 1
                candidates.append((score, Box(*corner * cell, *size * cell)))
            regions.append(regions[pair[0]] + regions[pair[1]])
            born.append(max(height, 1.0))

        kept = []
        for score, box in sorted(candidates, reverse=True)[:200]:
            if all(box.overlap(other.box) < 0.5 for other in kept):
                kept.append(Detection(box, score=score, doubtful=score < SURE))
        return kept

    @torch.inference_mode()
    def _features(self, image, rows, columns):
        small = cv2.resize(image, (columns * PATCH, rows * PATCH), interpolation=cv2.INTER_AREA)
        config = self._network.pretrained_cfg
        pixels = torch.tensor((small / 255 - config["mean"]) / config["std"]).permute(2, 0, 1)
        tokens = self._network.forward_features(pixels[None].to(self._precision))[0, 1:]
        return torch.nn.functional.normalize(tokens.float()).numpy()
