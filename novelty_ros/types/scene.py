"""The frozen values that say what a frame shows, and what the rules make of that.

Stamps are whole nanoseconds, as in ROS. Boxes are in the original image's pixels.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from novelty_ros.types.arrays import Doubles
from novelty_ros.types.box import Box

MAX_CAMERAS = 64
"""That the learner and the monitor keep track of. Past it, the one longest silent goes."""


class Regions(str, Enum):
    """Where perception looks."""

    OBJECTS = "objects"
    FRAME = "frame"
    ZONES = "zones"
    DETECTIONS = "detections"

    @property
    def move(self) -> bool:
        """Whether the boxes are objects' own, with a detector's class, a position and a speed."""
        return self in (Regions.OBJECTS, Regions.DETECTIONS)


class State(str, Enum):
    KNOWN = "known"
    UNKNOWN = "unknown"
    PENDING = "pending"
    UNTRAINED = "untrained"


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
    but_for_colour: Candidate | None = None
    """What an unknown object would be known as, if colour did not count."""
    attributes: Mapping[str, "Recognition"] = field(default_factory=dict, hash=False)
    """By name. Their labels are the values."""

    def __str__(self) -> str:
        """Its label or, if it has none, its state."""
        return self.label or self.state.value


@dataclass(frozen=True)
class Estimate:
    """A vector in the scene's fixed frame, in metres or in metres a second."""

    value: tuple[float, ...]
    covariance: tuple[float, ...]
    """3 x 3, row by row."""

    @classmethod
    def of(cls, value: Doubles, covariance: Doubles) -> "Estimate":
        return cls(tuple(value.tolist()), tuple(covariance.ravel().tolist()))


class Solid(NamedTuple):
    """An upright box in the fixed frame, in metres."""

    centre: tuple[float, float, float]
    size: tuple[float, float, float]


@dataclass(frozen=True)
class Location:
    position: Estimate | None = None
    size: tuple[float, float] | None = None
    """The box's width and height in metres. Known whenever the position is."""
    on_ground: bool = False
    """Whether the position is where the object stands, and not the middle of what is seen of it."""
    velocity: Estimate | None = None
    why_not: str | None = None
    """Why there is no position or, if there is one, no velocity."""

    @property
    def solid(self) -> Solid | None:
        """One camera cannot see how deep an object is, so it is as deep as it is wide."""
        if not (self.position and self.size):
            return None
        (x, y, z), (width, height) = self.position.value, self.size
        return Solid((x, y, z + height / 2 * self.on_ground), (width, width, height))


class Jump(NamedTuple):
    """A step of more than an object's own size, from one sighting to the next."""

    seconds: float
    pixels: float
    metres: float | None = None


@dataclass(frozen=True)
class SceneObject:
    id: int
    box: Box
    recognition: Recognition
    detected: str | None = None
    pixel_velocity: tuple[float, float] | None = None
    examined: int | None = None
    """The stamp of the latest frame that the recognition rests on."""
    zone: str | None = None
    location: Location = field(default_factory=Location)
    pixel_speed_error: float = 0.0
    """One standard deviation."""
    jump: Jump | None = None
    """Within the last half second."""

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
    taught: tuple[str, ...] | None
    """Every label that the model knows, so that rules can tell "none here" from "never taught".

    None if the labels are another detector's classes, of which there is no list.
    """
    zones: tuple[tuple[str, Box], ...] = ()
    """Every zone of this camera, with its name."""
    fixed_frame: str = ""
    attributes: tuple[str, ...] = ()
    """Every value that was taught, as in colour=red."""
    examination: int = 0
    """The number of the latest frame that was examined. Zero if every scene stands on its own."""
    has_background: bool = False
    """Whether any was taught, so that a pending object may yet be left out."""
    blind: str | None = None
    """Why it proves nothing, if the camera cannot see or perception cannot tell."""
