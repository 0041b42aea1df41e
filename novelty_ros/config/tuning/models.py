"""Tuning values of the backbone and the detector."""

import struct
import zlib
from dataclasses import astuple, dataclass

EMBEDDING_VERSION = 1
"""The version of the code that computes an embedding.

Raise it with any change to the cropping, the resizing, the colour histogram or the way that they
are combined which changes an embedding while `EmbeddingTuning` stays the same.
"""


def versioned_checksum(version: int, values: tuple[float, ...]) -> str:
    """Return a version and a CRC-32 of some values, such as "v1-1a2b3c4d"."""
    return f"v{version}-{zlib.crc32(struct.pack(f'<{len(values)}d', *values)):08x}"


@dataclass(frozen=True)
class EmbeddingTuning:
    """Every value that shapes an embedding, apart from the network's weights and input size.

    A change to any value, or to the order of the fields, changes `identifier`. Existing stores are
    then refused until they are embedded again. Brightness is a pixel's largest channel, 0 to 255.
    """

    crop_margin: float = 0.1
    """Margin added on each side of a box, as a fraction of the box's width or height."""
    colour_share: float = 0.4
    """Fraction of an embedding's squared length that is colour. The rest is from the network."""
    histogram_side_px: int = 32
    """Side of the square that a crop is resized to for its colour histogram."""
    hue_spread_bins: float = 1.5
    """Distance over which a hue is spread, so that a small hue shift is a small change."""
    grey_saturation: float = 0.12
    """Saturation, from 0 to 1, below which a pixel counts only as grey."""
    coloured_saturation: float = 0.45
    """Saturation, from 0 to 1, above which a pixel counts only as coloured."""
    dark_brightness: float = 20
    """Brightness below which a grey pixel counts only in the dark bin."""
    light_brightness: float = 150
    """Brightness above which a grey pixel counts only in the light bin."""
    brightness_offset: float = 20
    """Grey levels added to brightness before dividing by it, since dark pixels have noisy hues."""
    centre_sigma: float = 0.22
    """Width of the Gaussian that favours central pixels, as a fraction of the crop's side."""
    border_start: float = 0.43
    """Distance from the centre at which the crop's border starts, as a fraction of its side."""
    border_stride: int = 4
    """One in this many border pixels is used as a sample of the background."""
    background_sigma: float = 0.1
    """Width of the Gaussian that compares two pixels, in normalised RGB and half log brightness."""
    background_penalty: float = 30
    """A pixel that looks like all of the border has its weight divided by one plus this."""

    @property
    def identifier(self) -> str:
        """Return the compatibility key of these embeddings, such as "v1-1a2b3c4d".

        It is `EMBEDDING_VERSION` and a CRC-32 of the values, so renaming a field does not change
        it. Stores and messages hold it as `crop_rule`.
        """
        return versioned_checksum(EMBEDDING_VERSION, astuple(self))


@dataclass(frozen=True)
class RadiusTuning:
    """How the radius is estimated: the distance expected between two views of one object."""

    colour_radius: float = 0.3
    """Distance expected between the colour histograms of two views of one object."""
    pattern_count: int = 32
    """Number of random patterns that are embedded to estimate the radius of unknown weights."""
    pattern_spread_share: float = 0.85
    """The network's squared radius, as a fraction of the mean squared distance between patterns."""
    min_radius_per_reach: float = 1.5
    """Smallest radius of a fine-tuned backbone, as a multiple of the square root of its reach.

    Training can shrink the spread of the patterns. This keeps prior thresholds above the reach.
    """


@dataclass(frozen=True)
class BackboneTuning:
    """How the backbone turns crops into embeddings."""

    embedding: EmbeddingTuning = EmbeddingTuning()
    """The values that shape an embedding."""
    radius: RadiusTuning = RadiusTuning()
    """The values that give the embedding space its radius."""
    max_native_size_px: int = 256
    """Largest input side at which a pretrained network runs at the size it was trained for."""
    reduced_size_px: int = 224
    """Input side for networks trained on larger images, which are too slow for a robot's CPU."""
    cpu_batch_size: int = 4
    """Crops in one pass on a CPU. A larger batch does not fit the cache, and is slower per crop."""
    gpu_batch_size: int = 64
    """Crops in one pass on a GPU."""

    def batch_size(self, device_type: str) -> int:
        """Return the number of crops in one pass on a "cpu" or a "cuda" device."""
        return self.gpu_batch_size if device_type == "cuda" else self.cpu_batch_size


@dataclass(frozen=True)
class DetectorTuning:
    """The input size of a detector that accepts any size.

    Larger inputs are slower, and gave no better boxes.
    """

    short_side_px: int = 320
    """Length that the image's shorter side is scaled to."""
    max_long_side_px: int = 800
    """Limit on the longer side. An elongated image is scaled down further to meet it."""
    min_side_px: int = 32
    """Smallest length of either side. A thinner image is stretched to it."""
    edge_share: float = 0.01
    """A box this near to the edge of a picture's part is cut off, as a fraction of the picture."""


@dataclass(frozen=True)
class SegmenterTuning:
    """The sizes of the segmenter's inputs."""

    input_side_px: int = 512
    """Side of the square that a window is stretched to. SAM 2.1's own 1024 is far slower."""
    gpu_batch_size: int = 32
    """Prompts in one pass on a GPU. A CPU takes one at a time, since a batch saves it nothing."""
