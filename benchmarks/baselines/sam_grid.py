"""An unguided search in the style of CNOS (Nguyen et al. 2023) and NIDS-Net (Lu et al. 2024).

SAM is prompted at a grid of points. Each stable mask is embedded by DINOv2, and gets the label of
its nearest template. The weights and the precision are the product's.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import cv2
import numpy as np
import timm
import torch

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.io.annotations import LabelledBox
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.cutouts import GREY
from novelty_ros.models.dinov2 import PATCH_SIDE_PX
from novelty_ros.models.inputs import imagenet_input, resized
from novelty_ros.models.weight_packing import pack_linear_weights
from novelty_ros.models.weights import weights_file
from novelty_ros.models.window import SearchNetworks, Window
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box, Point
from novelty_ros.types.embeddings import unit_length
from novelty_ros.types.mask import Mask

MIN_QUALITY, MIN_STABILITY = 0.7, 0.8
"""These limits are looser than CNOS's, with which this small SAM loses most of the objects."""
MASK_NMS_IOU, LABEL_NMS_IOU = 0.7, 0.25
"""As in CNOS: the overlap of boxes that is suppressed among all masks, and within one label."""
CROP_SIDE_PX = 224


class Match(NamedTuple):
    """A mask's box, with the label of the nearest template and the cosine to it."""

    box: Box
    label: str
    similarity: float


class SamGrid:
    """Finds objects with two embeddings: CNOS's class token, and NIDS-Net's mean of the patches."""

    def __init__(self, points_per_side: int) -> None:
        settings = PerceptionSettings()
        backbone = Backbone(settings.backbone, settings.device)
        self._networks = SearchNetworks.load(settings, backbone)
        self._format = backbone.device, backbone.precision
        source = {"file": str(weights_file(settings.backbone))}
        network = timm.create_model(
            settings.backbone, pretrained=True, pretrained_cfg_overlay=source, img_size=CROP_SIDE_PX
        )
        self._dinov2: Any = network.eval().to(*self._format)
        pack_linear_weights(self._dinov2)
        self._steps = (np.arange(points_per_side) + 0.5) / points_per_side
        self._labels: list[str] = []
        self._templates: list[Floats] = []

    def teach(self, image: Pixels, boxes: Sequence[LabelledBox]) -> None:
        """Outline each labelled box, and keep it as a template."""
        frame = Window(self._networks, image)
        self._labels += [labelled.label for labelled in boxes]
        masks = [frame.best_in_box(frame.masks(one.box), one.box) for one in boxes]
        self._templates += [self._embed(image, mask) for mask in masks]

    def find(self, image: Pixels) -> tuple[list[Match], list[Match]]:
        """Return the matches by the class token and those by the patches, however weak they are."""
        masks, templates = self._propose(image), np.stack(self._templates)
        by_embedding: tuple[list[Match], list[Match]] = [], []
        for mask in masks:
            similarities = np.einsum("ed,ted->et", self._embed(image, mask), templates)
            for matches, row in zip(by_embedding, similarities, strict=True):
                matches.append(Match(mask.box, self._labels[row.argmax()], float(row.max())))
        return _best_of_each_label(by_embedding[0]), _best_of_each_label(by_embedding[1])

    def _propose(self, image: Pixels) -> list[Mask]:
        frame, (height, width) = Window(self._networks, image), image.shape[:2]
        outlines = [
            outline
            for x, y in product(self._steps * width, self._steps * height)
            for outline in frame.outlines(Point(x, y))
            if outline.quality >= MIN_QUALITY and outline.stability >= MIN_STABILITY
        ]
        boxes = [cv2.boundingRect((outline.logits > 0).astype(np.uint8)) for outline in outlines]
        kept = cv2.dnn.NMSBoxes(boxes, [outline.quality for outline in outlines], 0, MASK_NMS_IOU)
        return [frame.mask(outlines[index]) for index in kept]

    @torch.inference_mode()
    def _embed(self, image: Pixels, mask: Mask) -> Floats:
        """Return a masked crop's class token and its mean patch in the mask, (2, dimensions)."""
        (rows, columns), side = mask.bitmap.shape, max(mask.bitmap.shape)
        pixels = image[mask.top : mask.top + rows, mask.left : mask.left + columns]
        inside = mask.within(
            Box(mask.left - (side - columns) // 2, mask.top - (side - rows) // 2, side, side)
        )
        square = np.full((side, side, 3), GREY, np.uint8)
        square[inside] = pixels[mask.bitmap]
        crop = resized(square, CROP_SIDE_PX, CROP_SIDE_PX)
        output = self._dinov2.forward_features(imagenet_input(crop[None], *self._format))
        tokens, patches = output[0].float().cpu().numpy(), CROP_SIDE_PX // PATCH_SIDE_PX
        weights = cv2.resize(
            inside.astype(np.float32), (patches, patches), interpolation=cv2.INTER_AREA
        )
        return unit_length(np.stack([tokens[0], weights.ravel() @ tokens[1:]]))


def _best_of_each_label(matches: Sequence[Match]) -> list[Match]:
    """Apply non-maximum suppression to the matches of each label."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: -match.similarity):
        if not any(k.label == match.label and k.box.iou(match.box) > LABEL_NMS_IOU for k in kept):
            kept.append(match)
    return kept
