"""The segmenter, SAM 2.1 (Ravi et al. 2024), which finds the outline at a point or in a box."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file

from novelty_ros.config.tuning.models import SegmenterTuning
from novelty_ros.errors import BrokenFrameError
from novelty_ros.models.device import choose_device, choose_precision
from novelty_ros.models.inputs import imagenet_input, resized
from novelty_ros.models.layers import Weights
from novelty_ros.models.pretrained import load_pretrained
from novelty_ros.models.sam_decoder import ImageFeatures, SamDecoder
from novelty_ros.models.sam_encoder import SIDE_MULTIPLE_PX, SamEncoder
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box, Point

FILES = ["config.json", "model.safetensors"]
"""The files that a segmenter's folder or repository must have."""


class Encoding(NamedTuple):
    """A part of an image as the encoder sees it. Any number of prompts can use it."""

    features: ImageFeatures
    box: Box


class Outline(NamedTuple):
    """One of the masks that a prompt may mean."""

    logits: Floats
    """A coarse map of the encoded box, which is positive on the object, (rows, columns)."""
    quality: float
    """The segmenter's estimate of the mask's IoU with the true one."""

    @property
    def stability(self) -> float:
        """The IoU of the masks at logits of 1 and -1, which is low for a ragged guess."""
        inner, outer = (int(np.count_nonzero(self.logits > level)) for level in (1, -1))
        return inner / max(outer, 1)


class Segmenter:
    """A promptable segmenter. `name` is the Hugging Face repository or folder of a SAM 2 model."""

    def __init__(
        self,
        name: str,
        device: str = "auto",
        precision: torch.dtype | None = None,
        tuning: SegmenterTuning = SegmenterTuning(),
    ) -> None:
        self._side = tuning.input_side_px
        self._device = choose_device(device)
        self._precision = precision or choose_precision(self._device)
        self.batch_size = tuning.gpu_batch_size if self._device.type == "cuda" else 1
        """The number of prompts that take about as long as one."""
        self._encoder, self._decoder = load_pretrained("segmenter", name, FILES, self._load)

    @torch.inference_mode()
    def encode(self, image: Pixels, box: Box, scale_of: Box) -> Encoding:
        """Encode a box of an image, at the scale at which `scale_of` would fill the input."""
        left, top, width, height = map(int, box)
        steps = np.round(np.divide(box[2:], scale_of[2:]) * self._side / SIDE_MULTIPLE_PX)
        size = (SIDE_MULTIPLE_PX * steps).astype(int).tolist()
        scaled = resized(image[top : top + height, left : left + width], *size)
        maps = self._encoder(imagenet_input(scaled[None], self._device, self._precision))
        return Encoding(self._decoder.prepare(*maps), box)

    @torch.inference_mode()
    def outlines(
        self, encoding: Encoding, prompts: Sequence[Point | Box]
    ) -> dict[Point | Box, list[Outline]]:
        """Return the masks that each point or box may mean: a part, an object or a group."""
        points = {p: [p] for p in prompts if isinstance(p, Point)}
        boxes = {p: [p[:2], (p.right, p.bottom)] for p in prompts if isinstance(p, Box)}
        # The first mask was trained for prompts with only one meaning, which a point is not.
        of_points = [masks[1:] for masks in self._decode(encoding, list(points.values()))]
        of_boxes = self._decode(encoding, list(boxes.values()))
        return dict(zip([*points, *boxes], of_points + of_boxes, strict=True))

    def _decode(self, encoding: Encoding, corners: list[Any]) -> list[list[Outline]]:
        if not corners:
            return []
        shares = np.subtract(corners, encoding.box[:2]) / encoding.box[2:]
        points = torch.tensor(shares, dtype=torch.float32, device=self._device)
        logits, qualities = (
            x.cpu().float().numpy() for x in self._decoder(encoding.features, points)
        )
        if not np.isfinite(logits).all():
            raise BrokenFrameError("the segmenter gave a mask that is not a number")
        return [list(map(Outline, *pair)) for pair in zip(logits, qualities.tolist(), strict=True)]

    def _load(self, folder: Path) -> tuple[SamEncoder, SamDecoder]:
        config = json.loads((folder / "config.json").read_bytes())
        weights = Weights(load_file(folder / "model.safetensors"), self._device, self._precision)
        encoder = weights.under("vision_encoder")
        heads = config["mask_decoder_config"]["num_attention_heads"]
        return SamEncoder(encoder, config["vision_config"]), SamDecoder(weights, heads)
