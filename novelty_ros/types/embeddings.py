"""The frozen values that pass from perception to the learner: embeddings, and what made them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from novelty_ros.types.arrays import Floats

COLOUR_DIMENSIONS = 14
"""An embedding ends with these."""
NO_CAMERA = "novelty/classify"
"""Stands for the camera of a picture that came in a call."""


@dataclass(frozen=True)
class EmbeddingSpace:
    """What made an embedding. Two embeddings can be compared only if their spaces are equal."""

    weights_hash: str
    input_size: int
    crop_rule: str
    backbone: str = field(compare=False)
    """The name or folder that the weights were loaded from."""
    radius: float = field(compare=False)
    """How far apart two views of one object may be expected to lie."""
    reach: float = field(default=0.0, compare=False)
    """Of a fine-tuned backbone: the d² that holds 95% of the pictures it was not trained on."""

    def __str__(self) -> str:
        return (
            f"{self.backbone} (weights {self.weights_hash[:8]}, "
            f"{self.input_size} px, {self.crop_rule})"
        )


def squared_distance(ones: NDArray[Any], others: Floats) -> NDArray[Any]:
    """The squared distance from each of some unit-length embeddings to each of the others."""
    return np.asarray(2 - 2 * ones @ others.T)


@dataclass(frozen=True, eq=False)
class View:
    """One look at one object: all that a lesson needs."""

    embedding: Floats
    """Of unit length."""
    jpeg: bytes


@dataclass(frozen=True)
class Sighting:
    """The views from one examined frame, by object id."""

    stamp: int
    camera: str
    run: str
    """Differs between any two starts of perception, so equal ids are never taken for one object."""
    space: EmbeddingSpace
    views: dict[int, View]
    number: int = 0
    """Of the frame, counted through the run. Stamps will not do: some cameras leave them zero."""
    unknown: frozenset[int] = frozenset()
    """The ids that the frame's scene shows without a name, and well enough to ask for one."""


class UnknownGroup(NamedTuple):
    id: int
    seen: int
    """In how many examined views."""
    views: tuple[View, ...]


class Announcement(NamedTuple):
    group: int
    id: int
    """Of the object that completed it."""
    view: View
