"""One object's path through the frames, and the speeds that follow from it."""

import math
from dataclasses import dataclass, field

import numpy as np

from novelty_ros.errors import CannotLocateError
from novelty_ros.perception.geometry.motion import WINDOWS, velocity
from novelty_ros.perception.geometry.viewpoint import Missing, Place
from novelty_ros.perception.tracking.colours import colour_distance, colours
from novelty_ros.perception.tracking.looks import Looks
from novelty_ros.scene import (
    SECOND,
    Box,
    Detection,
    Doubles,
    Estimate,
    Floats,
    Jump,
    Location,
    Pixels,
)
from novelty_ros.speed import SPEED_WINDOW, Waypoint, box_velocity, latest_jump, slope

HEADING_WINDOW = SECOND
LONGEST_PATH = 200
OTHER_COLOURS = 0.65
BENEFIT_OF_DOUBT, BENEFIT_OF_DOUBT_FRAMES = SECOND // 2, 15
"""How long an object stays in view on its looks alone."""
JUMP_CONTEXT = 6
"""Sights from before the speed's window, where a jump may have begun."""
CONFIRMED_AFTER = 5
"""Frames in a row, for an object that its detector was never sure of."""


@dataclass(frozen=True)
class When:
    number: int
    """Of the frame. Unlike stamps, these always rise."""
    stamp: int
    era: int
    """Rises at a gap or a jump in time. No object is followed from one era to the next."""
    timed: bool
    """False if the stamp is no later than an earlier one, and so says nothing about speed."""

    def since(self, earlier: "When") -> float:
        """Nanoseconds. Where stamps cannot tell, any wait is taken to be over."""
        is_later = self.era == earlier.era and (self.timed or self.number == earlier.number)
        return self.stamp - earlier.stamp if is_later else math.inf


@dataclass(frozen=True, eq=False)
class Sight:
    """A box in one frame, which is yet to be given to an object."""

    when: When
    detection: Detection
    image: Box
    pan: Doubles
    """How far the camera's own motion has moved the picture since the first frame, in pixels."""
    colours: Floats
    clipped: bool
    """Whether the object may go on beyond the picture, so that the box shows only a part."""
    crowded: bool
    """Whether another box overlaps it, so that it may show some of each."""
    carried: bool = False
    """Whether it was only moved on by optical flow."""

    @property
    def steady_centre(self) -> Doubles:
        """Where the box would be, had the camera not turned."""
        return self.detection.box.centre - self.pan


@dataclass(eq=False)
class Track:
    id: int
    looks: Looks
    path: list[Sight] = field(default_factory=list)
    places: dict[Sight, Place | Missing] = field(default_factory=dict)
    examined_colours: Floats | None = None

    @property
    def last(self) -> Sight:
        return self.path[-1]

    @property
    def confirmed(self) -> bool:
        latest = self.path[-CONFIRMED_AFTER:]
        persists = len(latest) == CONFIRMED_AFTER and not any(sight.crowded for sight in latest)
        return persists or not all(sight.detection.doubtful for sight in self.path)

    @property
    def found_lately(self) -> bool:
        """By a detector. A box that was kept for its looks has no score."""
        recent = self.path[-BENEFIT_OF_DOUBT_FRAMES:]
        now = self.last.when.stamp
        return any(s.detection.score and now - s.when.stamp <= BENEFIT_OF_DOUBT for s in recent)

    def add_look(self, embedding: Floats, *, changed: bool) -> None:
        """Of its latest sight. `changed` is whether its pixels hint at a swap."""
        whole = not (self.last.clipped or self.last.crowded)
        self.looks.add(embedding, self.last.when.stamp, whole=whole, changed=changed)
        self.examined_colours = self.last.colours

    def has_changed(self, image: Pixels) -> bool:
        """Whether its box, in the latest image, shows something other than what was examined."""
        if self.examined_colours is None:
            return False
        now = colours(image, self.last.detection.box)
        return bool(colour_distance(now[None], self.examined_colours[None])[0, 0] > OTHER_COLOURS)

    def rewind(self, number: int) -> None:
        """Forget that frame and all later ones, and what is too old to matter."""
        earlier = [sight for sight in self.path if sight.when.number < number][-LONGEST_PATH:]
        old = sum(earlier[-1].when.stamp - sight.when.stamp > max(WINDOWS) for sight in earlier)
        self.path = earlier[min(old, max(len(earlier) - CONFIRMED_AFTER, 0)) :]
        self.places = {sight: self.places[sight] for sight in self.path}

    def heading(self) -> Doubles | None:
        """Pixels a second, without the camera's own motion."""
        sights = self._whole_sights(HEADING_WINDOW)
        centres = np.array([sight.steady_centre for sight in sights])
        return slope([sight.when.stamp for sight in sights], centres)

    def pixel_velocity(self) -> tuple[tuple[float, float] | None, float]:
        """With the standard deviation of the speed."""
        if self.last.clipped or not self.last.when.timed:
            return None, 0.0
        return box_velocity(list(map(self._waypoint, self._whole_sights(SPEED_WINDOW))))

    def jump(self) -> Jump | None:
        """Between boxes that were found: one that flow had left behind only seems to jump."""
        if self.last.clipped:
            return None
        found = [s for s in self.path if s.when.timed and not (s.carried or s.clipped)]
        lately = sum(found[-1].when.stamp - sight.when.stamp <= SPEED_WINDOW for sight in found)
        return latest_jump(list(map(self._waypoint, found[-lately - JUMP_CONTEXT :])))

    def location(self) -> Location:
        place = self.places[self.last]
        if isinstance(place, Missing):
            return Location(why_not=place.why)
        position, size = Estimate.of(place.position, place.covariance), (place.width, place.height)
        try:
            return Location(position, size, place.on_ground, self._velocity())
        except CannotLocateError as error:
            return Location(position, size, place.on_ground, why_not=str(error))

    def _velocity(self) -> Estimate:
        if self.last.clipped:
            raise CannotLocateError("its box is cut off by the edge of the picture")
        if not self.last.when.timed:
            raise CannotLocateError("the frame's stamp is no later than the one before")
        places = [(s.when.stamp, self.places[s]) for s in self._whole_sights(max(WINDOWS))]
        return velocity([(stamp, place) for stamp, place in places if isinstance(place, Place)])

    def _whole_sights(self, window: int) -> list[Sight]:
        """The latest that tell of motion: a clipped box's centre is not its object's."""
        sights = [sight for sight in self.path if sight.when.timed and not sight.clipped]
        inside = sum(sights[-1].when.stamp - sight.when.stamp <= window for sight in sights)
        return sights[-max(inside, 2) :]

    def _waypoint(self, sight: Sight) -> Waypoint:
        stamp, box, place = sight.when.stamp, sight.detection.box, self.places[sight]
        if isinstance(place, Missing):
            return Waypoint(stamp, box)
        return Waypoint(stamp, box, place.position, place.covariance)
