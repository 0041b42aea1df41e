"""Finds objects with a Hugging Face detector, and scores boxes by objectness and not by class."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate

from novelty_ros.config.tuning.models import DetectorTuning
from novelty_ros.detection.postprocess import postprocess
from novelty_ros.detection.zoom import is_cut_off
from novelty_ros.errors import BrokenFrameError
from novelty_ros.models.crops import Crop
from novelty_ros.models.device import choose_device, choose_precision
from novelty_ros.models.pretrained import load_pretrained
from novelty_ros.models.transformers_internals import fold_batch_norms
from novelty_ros.models.weight_packing import pack_linear_weights
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box, Detection

FILES = ["config.json", "preprocessor_config.json", "model.safetensors"]
"""The files that a detector's folder or repository must have."""


class Detector:
    """A class-agnostic object detector.

    `name` is a Hugging Face repository or a folder. `precision` defaults to the fastest for the
    device.
    """

    def __init__(
        self,
        name: str,
        device: str = "auto",
        precision: torch.dtype | None = None,
        tuning: DetectorTuning = DetectorTuning(),
    ) -> None:
        self._tuning = tuning
        self._device = choose_device(device)
        self._precision = precision or choose_precision(self._device)
        module, self._preprocessing = load_pretrained("detector", name, FILES, _load)
        fold_batch_norms(module.eval())
        self._module = module.to(self._device, self._precision, memory_format=torch.channels_last)
        pack_linear_weights(self._module)
        size: Any = self._preprocessing.get("size")
        is_fixed = isinstance(size, dict) and "height" in size
        self._fixed_shape = [size["height"], size["width"]] if is_fixed else None
        self._classes = module.config.id2label
        self.classes: tuple[str, ...] = tuple(self._classes.values())
        """Every class that a detection can have."""

    def detect(self, image: Pixels) -> list[Detection]:
        """Return one detection for each object in the image, with the most probable first."""
        return postprocess(self.propose(image), Box.around(image))

    def detect_batch(self, parts: Sequence[Crop]) -> list[list[Detection]]:
        """Return the result of `detect` for a part of each picture. The network runs on batches.

        Objects that a part cuts off are left out. A network with a fixed input size sees it all.
        """
        if self._fixed_shape:
            parts = [Crop(part.picture, Box.around(part.picture.pixels)) for part in parts]
        results = []
        for part, proposals in zip(parts, self._propose_all(parts), strict=True):
            frame = Box.around(part.picture.pixels)
            margin = self._tuning.edge_share * max(frame[2:])
            whole = (p for p in proposals if not is_cut_off(p.box, part.box, frame, margin))
            results.append(postprocess(whole, frame))
        return results

    def propose(self, image: Pixels) -> list[Detection]:
        """Return all of the network's boxes, scored by the probability that they hold an object."""
        return self._propose_all([Crop.whole(image)])[0]

    @torch.inference_mode()
    def _propose_all(self, parts: Sequence[Crop]) -> list[list[Detection]]:
        """Return the proposals for each part. Parts of the same size share one pass."""
        inputs, proposals = {part: self._preprocess(part) for part in parts}, {}
        for shape in dict.fromkeys(pixels.shape for pixels in inputs.values()):
            batch = {part: pixels for part, pixels in inputs.items() if pixels.shape == shape}
            try:
                output = self._module(pixel_values=torch.cat(list(batch.values())))
            except torch.cuda.OutOfMemoryError as error:
                raise BrokenFrameError("the GPU has no memory for the detector") from error
            outputs = output.logits.float().cpu(), output.pred_boxes.float().cpu()
            for part, logits, boxes in zip(batch, *outputs, strict=True):
                proposals[part] = self._decode(logits, boxes, part.box)
        return [proposals[part] for part in parts]

    def _decode(self, logits: torch.Tensor, boxes: torch.Tensor, whole: Box) -> list[Detection]:
        if not (logits.isfinite().all() and boxes.isfinite().all()):
            raise BrokenFrameError("the detector gave a box that is not a number")
        if logits.shape[1] > len(self._classes):  # The last class means "no object".
            probabilities = logits.softmax(1)[:, :-1]
            scores = probabilities.sum(1)
        else:
            probabilities = logits.sigmoid()
            scores = probabilities.amax(1)
        pixels = boxes.numpy() * np.tile(whole[2:], 2) + (*whole[:2], 0, 0)
        return [
            Detection(
                Box(x - w / 2, y - h / 2, w, h).intersection(whole), self._classes[best], score
            )
            for (x, y, w, h), best, score in zip(
                pixels.tolist(), probabilities.argmax(1).tolist(), scores.tolist(), strict=True
            )
        ]

    def _preprocess(self, part: Crop) -> torch.Tensor:
        """Return the network's input. A part has the scale that its whole picture would have."""
        sides, tuning = part.picture.pixels.shape[:2], self._tuning
        scale = min(tuning.short_side_px / min(sides), tuning.max_long_side_px / max(sides))
        planes = part.on(self._device).permute(2, 0, 1)
        shape = self._fixed_shape or [
            max(round(scale * side), tuning.min_side_px) for side in planes.shape[1:]
        ]
        pixels = interpolate(planes[None].float(), shape, mode="bilinear", antialias=True) / 255
        if self._preprocessing.get("do_normalize", True):
            mean, std = (
                pixels.new_tensor(self._preprocessing[f"image_{key}"]) for key in ("mean", "std")
            )
            pixels = (pixels - mean.view(3, 1, 1)) / std.view(3, 1, 1)
        return pixels.to(self._precision, memory_format=torch.channels_last)


def _load(folder: Path) -> tuple[Any, dict[str, Any]]:
    """Return the network and its preprocessing settings. No pickle or remote code is loaded."""
    import transformers  # This takes seconds, and is not needed when another node gives the boxes.

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    module = transformers.AutoModelForObjectDetection.from_pretrained(
        folder, use_safetensors=True, trust_remote_code=False
    )
    return module, json.loads((folder / "preprocessor_config.json").read_bytes())
