"""Cuts crops out of a frame on the device, so that the frame is uploaded only once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import interpolate

from novelty_ros.config.tuning.models import EmbeddingTuning
from novelty_ros.detection.cropping import crop_window
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box


class Picture:
    """An image, with a copy on the device that is made when it is first needed."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self._uploaded: torch.Tensor | None = None

    def on(self, device: torch.device) -> torch.Tensor:
        """Return the image as a tensor on the device, with shape (height, width, 3)."""
        if self._uploaded is None:
            self._uploaded = torch.tensor(np.ascontiguousarray(self.pixels), device=device)
        return self._uploaded


@dataclass(frozen=True)
class Crop:
    """The part of a picture that is embedded for one box."""

    picture: Picture
    box: Box
    margin: float = EmbeddingTuning.crop_margin
    """The margin around the box, as a fraction of its size. A backbone replaces it with its own."""

    @classmethod
    def whole(cls, image: Pixels) -> "Crop":
        """Return the crop that covers all of an image."""
        return cls(Picture(image), Box.around(image))

    @property
    def pixels(self) -> Pixels:
        """Return the crop as an array, with shape (height, width, 3)."""
        return self.picture.pixels[self._window]

    def on(self, device: torch.device) -> torch.Tensor:
        """Return the same pixels as `pixels`, as a tensor on the device."""
        return self.picture.on(device)[self._window]

    @property
    def _window(self) -> tuple[slice, slice]:
        return crop_window(self.box, self.picture.pixels, self.margin)


def resize_crops(crops: Sequence[Crop], size: int, device: torch.device) -> torch.Tensor:
    """Stretch crops to squares. The result has shape (crops, 3, size, size) and values 0..255."""
    planes = (crop.on(device).permute(2, 0, 1)[None].float() for crop in crops)
    squares = [interpolate(plane, size, mode="bicubic", antialias=True) for plane in planes]
    return torch.cat(squares).clamp(0, 255)
