"""A Hugging Face detector, asked only whether a box holds something and not whether it knows it."""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate
from torch.nn.utils.fusion import fuse_conv_bn_weights

from novelty_ros.config.documents import expand_path
from novelty_ros.detection.postprocess import postprocess
from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.models.crops import Picture
from novelty_ros.models.device import choose_device, choose_precision
from novelty_ros.models.hub import fetched, holding
from novelty_ros.models.weight_packing import pack
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box, Detection

FILES = ["config.json", "preprocessor_config.json", "model.safetensors"]
SHORT_SIDE, LONGEST_SIDE = 320, 800
"""For a network that takes any size. Larger pictures are slower, and gave no better boxes."""


class Detector:
    def __init__(
        self, name: str, device: str = "auto", precision: torch.dtype | None = None
    ) -> None:
        self._device = choose_device(device)
        self._precision = precision or choose_precision(self._device)
        module, self._input = _load(name)
        _fold_normalisations(module.eval())
        self._module = module.to(self._device, self._precision, memory_format=torch.channels_last)
        pack(self._module)
        self._classes = module.config.id2label

    def find(self, image: Pixels) -> list[Detection]:
        """One box an object, the likeliest first."""
        return postprocess(self.propose(image), image)

    def find_all(self, pictures: Sequence[Picture]) -> list[list[Detection]]:
        proposed = zip(self._propose_all(pictures), pictures, strict=True)
        return [postprocess(proposals, picture.pixels) for proposals, picture in proposed]

    def propose(self, image: Pixels) -> list[Detection]:
        """Every box that the network gives, scored by the chance that it holds an object."""
        return self._propose_all([Picture(image)])[0]

    @torch.inference_mode()
    def _propose_all(self, pictures: Sequence[Picture]) -> list[list[Detection]]:
        """Pictures of one size share a pass."""
        proposals = {}
        for shape in dict.fromkeys(picture.pixels.shape for picture in pictures):
            batch = [picture for picture in pictures if picture.pixels.shape == shape]
            try:
                output = self._module(pixel_values=torch.cat(list(map(self._prepared, batch))))
            except torch.cuda.OutOfMemoryError as error:
                raise BrokenFrameError("the GPU has no memory for the detector") from error
            answers = output.logits.float().cpu(), output.pred_boxes.float().cpu()
            for picture, logits, boxes in zip(batch, *answers, strict=True):
                proposals[picture] = self._read(logits, boxes, picture.pixels)
        return [proposals[picture] for picture in pictures]

    def _read(self, logits: torch.Tensor, boxes: torch.Tensor, image: Pixels) -> list[Detection]:
        if not (logits.isfinite().all() and boxes.isfinite().all()):
            raise BrokenFrameError("the detector gave a box that is not a number")
        if logits.shape[1] > len(self._classes):  # The last is for "no object".
            chances = logits.softmax(1)[:, :-1]
            scores = chances.sum(1)
        else:
            chances = logits.sigmoid()
            scores = chances.amax(1)
        whole = Box.around(image)
        pixels = boxes.numpy() * np.tile(whole[2:], 2)
        return [
            Detection(Box(x - w / 2, y - h / 2, w, h).within(whole), self._classes[best], score)
            for (x, y, w, h), best, score in zip(
                pixels.tolist(), chances.argmax(1).tolist(), scores.tolist(), strict=True
            )
        ]

    def _prepared(self, picture: Picture) -> torch.Tensor:
        image, size = picture.pixels, self._input.get("size")
        if isinstance(size, dict) and "height" in size:
            shape = [size["height"], size["width"]]
        else:
            scale = min(SHORT_SIDE / min(image.shape[:2]), LONGEST_SIDE / max(image.shape[:2]))
            shape = [max(round(scale * side), 32) for side in image.shape[:2]]
        planes = picture.on(self._device).permute(2, 0, 1)
        pixels = interpolate(planes[None].float(), shape, mode="bilinear", antialias=True) / 255
        if self._input.get("do_normalize", True):
            mean, std = (pixels.new_tensor(self._input[f"image_{key}"]) for key in ("mean", "std"))
            pixels = (pixels - mean.view(3, 1, 1)) / std.view(3, 1, 1)
        return pixels.to(self._precision, memory_format=torch.channels_last)


def _fold_normalisations(network: torch.nn.Module) -> None:
    """Into the convolutions before them, which then do that work for nothing."""
    for parent in network.modules():
        for (_, layer), (name, norm) in pairwise(list(parent.named_children())):
            if (
                isinstance(layer, torch.nn.Conv2d)
                and type(norm).__name__ == "DetrFrozenBatchNorm2d"
            ):
                figures: dict[str, Any] = norm.state_dict()
                layer.weight, layer.bias = fuse_conv_bn_weights(
                    layer.weight,
                    layer.bias,
                    figures["running_mean"],
                    figures["running_var"],
                    1e-5,
                    figures["weight"],
                    figures["bias"],
                )
                setattr(parent, name, torch.nn.Identity())


def _load(name: str) -> tuple[Any, dict[str, Any]]:
    """The network, and what it wants its input to be. No pickle is read, and no code of the hub."""
    import transformers  # It takes seconds, which those who bring their own boxes are spared.

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder, called = expand_path(name), f"the detector {name}"
    folder = holding(folder, FILES, called) if folder.is_dir() else fetched(name, FILES, called)
    try:
        module = transformers.AutoModelForObjectDetection.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False
        )
        return module, json.loads((folder / "preprocessor_config.json").read_bytes())
    except Exception as error:  # Each architecture has errors of its own.
        cause = str(error).strip().partition("\n")[0]
        raise NoveltyError(f"cannot load {called}: {cause}") from error
