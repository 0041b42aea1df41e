"""Scenes, which describe what one frame shows.

Stamps are whole nanoseconds, as in ROS. Boxes are in the original image's pixels.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from novelty_ros.types.arrays import Doubles
from novelty_ros.types.box import Box
from novelty_ros.types.inspection import NOT_ASKED, Inspection
from novelty_ros.types.mask import Mask
from novelty_ros.types.shapes import Shape

MAX_CAMERAS = 64
"""The most cameras that the learner and the monitor follow. The longest silent one is dropped."""


class Blindness(NamedTuple):
    """The reason why a picture cannot be trusted."""

    why: str
    may_be_empty: bool = False
    """Whether it may also show a bare surface, and so can show that something is missing."""


class Regions(str, Enum):
    """The source of the boxes that perception classifies."""

    OBJECTS = "objects"
    """The objects that the built-in search finds."""
    FRAME = "frame"
    """One box that covers the whole frame."""
    ZONES = "zones"
    """One fixed box for each zone."""
    DETECTIONS = "detections"
    """An external detector's boxes."""

    @property
    def has_object_boxes(self) -> bool:
        """Whether the boxes follow objects, and so have a detected class, position and speed."""
        return self in (Regions.OBJECTS, Regions.DETECTIONS)


class State(str, Enum):
    """The state of an object's recognition."""

    KNOWN = "known"
    """It matches a taught label."""
    UNKNOWN = "unknown"
    """It matches no taught label."""
    PENDING = "pending"
    """It has not been examined yet."""
    UNTRAINED = "untrained"
    """No label has been taught yet."""


@dataclass(frozen=True)
class Candidate:
    """A taught label, and its probability on the assumption that the object was taught."""

    label: str
    probability: float


@dataclass(frozen=True)
class Recognition:
    """The model's result for one view."""

    state: State
    label: str | None = None
    """The label, if the state is known."""
    novelty: float | None = None
    """A score from 0 to 1, over 0.5 for an unknown object. None while pending or untrained."""
    candidates: tuple[Candidate, ...] = ()
    """The most likely labels, best first."""
    but_for_colour: Candidate | None = None
    """The label that an unknown object would have if colour were ignored."""
    attributes: Mapping[str, "Recognition"] = field(default_factory=dict, hash=False)
    """The result for each attribute, by name. Its `label` is the attribute's value."""
    contenders: tuple[Candidate, ...] = field(default=(), compare=False, repr=False)
    """Every label that other evidence could still make the best one. No message carries these."""

    def __str__(self) -> str:
        """Return the label or, if there is none, the state."""
        return self.label or self.state.value


@dataclass(frozen=True)
class Estimate:
    """A vector in the scene's fixed frame with its covariance, in metres or metres per second."""

    value: tuple[float, ...]
    covariance: tuple[float, ...]
    """The 3 x 3 matrix, row by row."""

    @classmethod
    def of(cls, value: Doubles, covariance: Doubles) -> "Estimate":
        """Create an estimate from arrays of the shapes (3,) and (3, 3)."""
        return cls(tuple(value.tolist()), tuple(covariance.ravel().tolist()))


class Box3D(NamedTuple):
    """An oriented box around an object, in the fixed frame, in metres.

    Its own x runs along its length, and its z points away from the surface that it lies on.
    """

    centre: tuple[float, ...]
    """x, y and z."""
    length: float
    width: float
    height: float
    orientation: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)
    """The rotation from its own axes to the fixed frame, as the quaternion x, y, z, w."""

    @property
    def size(self) -> tuple[float, float, float]:
        """The length, the width and the height."""
        return self.length, self.width, self.height

    @property
    def yaw(self) -> float:
        """The angle of its length about the fixed frame's z, from x, in radians."""
        x, y, z, w = self.orientation
        return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


@dataclass(frozen=True)
class Location:
    """An object's position, size and velocity in the fixed frame, as far as they are known."""

    position: Estimate | None = None
    size: tuple[float, float] | None = None
    """The width and height of its 2D box in metres. It is known whenever the position is."""
    on_ground: bool = False
    """True if the position is the ground contact point, False if it is the visible centre."""
    velocity: Estimate | None = None
    why_not: str | None = None
    """The reason why there is no position or, if there is one, no velocity."""
    rough_speed: tuple[float, float] | None = None
    """The likeliest speed and its standard deviation in m/s, while noise hides the velocity."""
    box_3d: Box3D | None = None
    """The box around the object. It is known whenever the position is."""


class Jump(NamedTuple):
    """A move of more than an object's own size between two consecutive observations."""

    seconds: float
    """The time between the two observations."""
    pixels: float
    """The distance in the image."""
    metres: float | None = None
    """The distance in the fixed frame, if both positions are known."""


@dataclass(frozen=True)
class SceneObject:
    """One tracked object, or one fixed region, in a scene."""

    id: int
    box: Box
    recognition: Recognition
    detected: str | None = None
    """The class that the detector gave, if any."""
    pixel_velocity: tuple[float, float] | None = None
    """The x and y velocity of the box's centre, in pixels per second."""
    examined: int | None = None
    """The stamp of the latest frame that the recognition is based on. None while pending."""
    zone: str | None = None
    """The name of the zone that contains the box's centre."""
    location: Location = field(default_factory=Location)
    pixel_speed_error: float = 0.0
    """The standard deviation of the speed, in pixels per second."""
    jump: Jump | None = None
    """A jump within the last half second, if there was one."""
    mask: Mask | None = None
    """The object's pixels. Only `regions: objects` gives masks."""
    is_new: bool = False
    """Whether it has only just appeared, so that a speed limit does not wait for its speed."""
    is_tracked: bool = True
    """False if another detector gave it no id, so that its `id` holds only in this scene."""
    inspection: Inspection = NOT_ASKED
    """How damaged it is and where, or why that is not known."""

    @property
    def damage(self) -> float | None:
        """A score from 0 to 1, over 0.5 for a damaged object. None if it is not known."""
        return self.inspection.damage

    @property
    def noun(self) -> str:
        """What the overlay and the verdicts call the object: its label, or else its state.

        While nothing is taught, another detector's box goes by its class. The built-in search's
        objects, which have masks, never do, because their classes are often wrong.
        """
        goes_by_class = self.recognition.state is State.UNTRAINED and self.mask is None
        return self.detected if self.detected and goes_by_class else str(self.recognition)

    @property
    def name(self) -> str:
        """The name that messages use for the object, such as `mug #7` or `unknown #8`."""
        return f"{self.noun} #{self.id}"


@dataclass(frozen=True)
class Scene:
    """The objects in one frame of one camera, with all that rules need to judge them."""

    stamp: int
    camera: str
    regions: Regions
    objects: tuple[SceneObject, ...]
    taught: tuple[str, ...] | None
    """Every label that the model knows, so that rules can tell "none here" from "never taught".

    It is None if the labels are an external detector's classes, for which there is no list.
    """
    zones: tuple[tuple[str, Shape], ...] = ()
    """The name and shape of each zone of this camera."""
    fixed_frame: str = ""
    """The TF frame of the objects' positions and velocities."""
    attributes: tuple[str, ...] = ()
    """Every attribute value that was taught, such as colour=red."""
    examination: int = 0
    """The number of the latest examined frame. 0 if each scene is independent of the others."""
    has_background: bool = False
    """Whether background was taught, in which case a pending object may still be left out."""
    blind: str | None = None
    """The reason why the scene cannot be trusted, such as a black image. None if it can be."""
    background_objects: tuple[SceneObject, ...] = ()
    """Things that the detector has named, but that are surfaces or a part of a background picture.

    Only a rule that selects by `detected` sees them, so such a picture cannot hide a person.
    """
    picture: Box | None = None
    """The box around the whole picture. None if only another detector's boxes were received."""
    classes: tuple[str, ...] = ()
    """Every class that the detector can give. Empty if that is not known, as for a topic."""
    last_abrupt_change: int = 0
    """The number of the latest frame in which something came or went without moving there."""
    last_cut: int = 0
    """The number of the latest frame that was unrelated to the frame before it."""
    may_be_empty: bool = False
    """Whether a blind picture may be a bare surface. A rule can then be violated, but not `ok`."""

    @property
    def why_unusable(self) -> str | None:
        """The reason why the scene cannot even show that something is missing, if there is one."""
        return None if self.may_be_empty else self.blind
