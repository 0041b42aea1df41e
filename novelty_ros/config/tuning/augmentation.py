"""Tuning values for the image augmentation that self-training and fine-tuning use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AugmentationTuning:
    """How strongly a crop is altered.

    Except for the blur, each operation draws a random sign, and a strength between half of its
    maximum and its maximum.
    """

    operations_per_copy: int = 3
    """The number of different operations applied to one copy, out of six."""
    max_rotation_degrees: float = 15
    """The largest rotation about the crop's centre."""
    max_shear: float = 0.2
    """The largest horizontal shear, in pixels per row."""
    max_shift: float = 0.1
    """The largest translation, as a share of the crop's width and height."""
    max_zoom: float = 0.2
    """The largest change of scale, as a share of the crop's size."""
    max_log_gamma: float = 0.4
    """The largest natural logarithm of the exponent in the gamma correction."""
    min_blur_sigma: float = 0.004
    """The Gaussian blur's smallest standard deviation, as a share of the crop's shorter side."""
    max_blur_sigma: float = 0.008
    """The Gaussian blur's largest standard deviation, as a share of the crop's shorter side."""
