"""A frame goes to the device once, and its crops are cut there."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import torch
from torch.nn.functional import interpolate

from novelty_ros.detection.cropping import crop_window
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box


class Picture:
    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self._uploaded: torch.Tensor | None = None

    def on(self, device: torch.device) -> torch.Tensor:
        """(height, width, 3)"""
        if self._uploaded is None:
            self._uploaded = torch.tensor(np.ascontiguousarray(self.pixels), device=device)
        return self._uploaded


@dataclass(frozen=True)
class Crop:
    picture: Picture
    box: Box
    without: Sequence[Box] = ()
    """These are painted over, in the crop's mean colour."""

    @classmethod
    def whole(cls, image: Pixels) -> "Crop":
        return cls(Picture(image), Box.around(image))

    @cached_property
    def pixels(self) -> Pixels:
        crop = self.picture.pixels[self._window]
        crop = crop.copy() if self.without else crop
        for patch in self._patches():
            crop[patch] = self._paint
        return crop

    def on(self, device: torch.device) -> torch.Tensor:
        """The same pixels."""
        crop = self.picture.on(device)[self._window]
        crop = crop.clone() if self.without else crop
        for patch in self._patches():
            crop[patch] = crop.new_tensor(self._paint)
        return crop

    @property
    def _window(self) -> tuple[slice, slice]:
        return crop_window(self.box, self.picture.pixels)

    @cached_property
    def _paint(self) -> list[int]:
        return [int(level) for level in cv2.mean(self.picture.pixels[self._window])[:3]]

    def _patches(self) -> list[tuple[slice, slice]]:
        def span(start: float, end: float, window: slice) -> slice:
            return slice(max(int(start) - window.start, 0), max(round(end) - window.start, 0))

        rows, columns = self._window
        return [(span(b.top, b.bottom, rows), span(b.left, b.right, columns)) for b in self.without]


def resized(crops: Sequence[Crop], size: int, device: torch.device) -> torch.Tensor:
    """(crops, 3, size, size), in 0..255."""
    planes = (crop.on(device).permute(2, 0, 1)[None].float() for crop in crops)
    squares = [interpolate(one, size, mode="bicubic", antialias=True) for one in planes]
    return torch.cat(squares).clamp(0, 255)
