"""The values that pass from perception to the learner: embeddings, and what produced them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from novelty_ros.types.arrays import Floats
from novelty_ros.types.box import Box

COLOUR_DIMENSIONS = 14
"""The number of values at the end of an embedding that are its colour histogram."""
PATCH_DIMENSIONS = 384
"""The number of values in the feature of one patch of a picture."""
DIFFERENT_LENGTH_RATIO = 1.1
"""Two views whose lengths differ by more than this factor are no copies of each other."""
NO_CAMERA = "novelty/classify"
"""The camera name for a picture that came in a service call."""


@dataclass(frozen=True)
class EmbeddingSpace:
    """What produced an embedding. Embeddings can be compared only if their spaces are equal."""

    weights_hash: str
    """The hash of the backbone's weights."""
    input_size: int
    """The side of the backbone's square input, in pixels."""
    crop_rule: str
    """The identifier of the method that turns a box into an embedding."""
    backbone: str = field(compare=False)
    """The name or folder that the weights were loaded from."""
    radius: float = field(compare=False)
    """The expected distance between the embeddings of two views of one object."""
    reach: float = field(default=0.0, compare=False)
    """For a fine-tuned backbone, the 95% quantile of d² over pictures it was not trained on.

    It is 0 for any other backbone.
    """

    def __str__(self) -> str:
        return (
            f"{self.backbone} (weights {self.weights_hash[:8]}, "
            f"{self.input_size} px, {self.crop_rule})"
        )


def squared_distance(rows: NDArray[Any], others: Floats) -> NDArray[Any]:
    """Return the squared distance between each pair of unit-length embeddings, (rows, others)."""
    return np.asarray(2 - 2 * rows @ others.T)


def unit_length(rows: NDArray[Any]) -> Floats:
    """Return the vectors along the last axis, scaled to a length of one. Zeros stay zeros."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths, 1e-9), np.float32)


class Length(NamedTuple):
    """The longest distance across an object. A value is 0 if it could not be measured."""

    in_frame: float = 0.0
    """In the picture, as a fraction of the square root of the picture's area."""
    metres: float = 0.0
    """The diagonal of its 3D box's base, which is steady even if the yaw is not."""
    frame: int = 0
    """A checksum of the picture, which the objects that were seen together share."""

    def differs_from(self, other: "Length") -> bool:
        """Return whether two lengths clearly differ. Metres count if both have any."""
        has_metres = self.metres and other.metres
        pair = (self.metres, other.metres) if has_metres else (self.in_frame, other.in_frame)
        return 0 < DIFFERENT_LENGTH_RATIO * min(pair) < max(pair)


@dataclass(frozen=True, eq=False)
class Cutout:
    """What an object looks like inside its mask. The search recognises objects by this."""

    embedding: Floats
    """The embedding of the masked object. It has unit length, and hardly depends on rotation."""
    patches: Floats
    """Typical features of its patches in the frame, (patches, PATCH_DIMENSIONS)."""
    mask: bytes = b""
    """The mask as a PNG that covers the same area as the view's crop."""
    size: float = 0.0
    """The square root of its box's share of the frame. 0 if it was seen with no scene around it."""
    length: Length = Length()
    """The object's length, which decides between labels that look alike."""


@dataclass(frozen=True, eq=False)
class BackgroundScene:
    """A whole picture in which everything is background, apart from some boxes."""

    jpeg: bytes
    boxes: tuple[Box, ...]
    """The boxes that are not background, in the pixels of `jpeg`."""
    patches: Floats
    """Typical features of the patches outside the boxes, (patches, PATCH_DIMENSIONS)."""
    labels: tuple[str | None, ...] = ()
    """What the first boxes show, as far as that is known. Erasing a label paints over its boxes."""
    crops: tuple[bytes | None, ...] = ()
    """The hash of the crop that was taught from each of the first boxes, if one was."""


@dataclass(frozen=True, eq=False)
class View:
    """One crop of one object and its embedding, which is all that a lesson needs."""

    embedding: Floats
    """The embedding, which has unit length."""
    jpeg: bytes
    """The crop, encoded as JPEG."""
    cutout: Cutout | None = None
    """The object without its surroundings, if the search has found its outline."""

    @property
    def length(self) -> Length:
        """The object's length. Only a view with a cutout can have one."""
        return self.cutout.length if self.cutout else Length()


@dataclass(frozen=True)
class Sighting:
    """The views from one examined frame, which is a frame that the networks ran on."""

    stamp: int
    camera: str
    run: str
    """An identifier of this start of perception. Object ids are unique only within one run."""
    space: EmbeddingSpace
    views: dict[int, View]
    """The views by object id."""
    number: int = 0
    """The frame's number within the run. A stamp cannot replace it: some cameras send zeros."""
    unknown: frozenset[int] = frozenset()
    """The ids of the objects that have no label, and are seen well enough to ask for one."""


class UnknownGroup(NamedTuple):
    """A cluster of views of one unknown thing, which is waiting for a label."""

    id: int
    seen: int
    """The number of examined views that were assigned to it, including those not kept."""
    views: tuple[View, ...]


class Announcement(NamedTuple):
    """The event that an unknown thing has stayed in view long enough to become a group."""

    group: int
    """The id of the new group."""
    id: int
    """The id of the object whose view completed the group."""
    view: View
