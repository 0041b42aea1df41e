"""The frozen values that pass between perception, the learner and the monitor.

Stamps are whole nanoseconds, as in ROS. Boxes are in the original image's pixels.
"""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SECOND = 1_000_000_000

Pixels = NDArray[np.uint8]
"""An RGB image, (height, width, 3)."""

Floats = NDArray[np.float32]


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def around(cls, image: Pixels) -> "Box":
        return cls(0.0, 0.0, float(image.shape[1]), float(image.shape[0]))

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2


class Regions(str, Enum):
    """Where perception looks."""

    FRAME = "frame"
    DETECTIONS = "detections"


class State(str, Enum):
    KNOWN = "known"
    UNKNOWN = "unknown"
    PENDING = "pending"
    UNTRAINED = "untrained"


class RuleState(str, Enum):
    OK = "ok"
    VIOLATED = "violated"
    NO_DATA = "no_data"


@dataclass(frozen=True)
class Detection:
    """A place to look, with the class that a detector gave it."""

    box: Box
    detected: str | None = None


@dataclass(frozen=True, eq=False)
class Frame:
    stamp: int
    image: Pixels
    detections: tuple[Detection, ...] = ()


@dataclass(frozen=True)
class Candidate:
    label: str
    probability: float


@dataclass(frozen=True)
class Recognition:
    """What the model makes of one view. Novelty lies in 0..1, and is over 0.5 for unknowns."""

    state: State
    label: str | None = None
    novelty: float | None = None
    candidates: tuple[Candidate, ...] = ()


@dataclass(frozen=True)
class SceneObject:
    id: int
    box: Box
    recognition: Recognition
    detected: str | None = None
    pixel_velocity: tuple[float, float] | None = None
    examined: int | None = None
    """The stamp of the frame that the recognition rests on."""

    @property
    def name(self) -> str:
        """What sentences call it: "mug #7"."""
        return f"{self.recognition.label or self.detected or 'object'} #{self.id}"


@dataclass(frozen=True)
class Scene:
    stamp: int
    camera: str
    regions: Regions
    objects: tuple[SceneObject, ...]
    taught: tuple[str, ...]
    """Every label that the model knows, so that rules can tell "none here" from "never taught"."""


@dataclass(frozen=True)
class Verdict:
    rule: str
    camera: str
    state: RuleState
    why: str
    score: float | None = None
    objects: tuple[int, ...] = ()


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

    def __str__(self) -> str:
        return (
            f"{self.backbone} (weights {self.weights_hash[:8]}, "
            f"{self.input_size} px, {self.crop_rule})"
        )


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
