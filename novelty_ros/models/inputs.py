"""Prepares images for the networks that expect ImageNet's normalisation."""

import cv2
import numpy as np
import torch

from novelty_ros.types.arrays import Pixels

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def resized(image: Pixels, width: int, height: int) -> Pixels:
    """Return the image stretched to a size, with no aliasing if it shrinks."""
    method = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, (width, height), interpolation=method))


def imagenet_input(images: Pixels, device: torch.device, precision: torch.dtype) -> torch.Tensor:
    """Convert images, (images, height, width, 3), to a normalised batch with channels first."""
    pixels = torch.tensor(images, device=device).float()
    mean, std = 255 * pixels.new_tensor([IMAGENET_MEAN, IMAGENET_STD])
    return pixels.sub(mean).div(std).permute(0, 3, 1, 2).to(precision)
