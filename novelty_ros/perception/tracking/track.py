"""One object's path through the frames, and the speeds that follow from it."""

from dataclasses import dataclass, field

import numpy as np

from novelty_ros.errors import CannotLocateError
from novelty_ros.perception.geometry.motion import WINDOWS, velocity
from novelty_ros.perception.geometry.viewpoint import Missing, Place
from novelty_ros.perception.tracking.colours import colour_distance, colours
from novelty_ros.perception.tracking.looks import Looks
from novelty_ros.scene import SECOND, Box, Detection, Doubles, Estimate, Floats, Location, Pixels

SPEED_WINDOW, HEADING_WINDOW = SECOND // 2, SECOND
SHORTEST_SPAN = SECOND // 20
LONGEST_PATH = 200
OTHER_COLOURS = 0.65
BENEFIT_OF_DOUBT, BENEFIT_OF_DOUBT_FRAMES = SECOND // 2, 15
"""How long an object stays in view on its looks alone."""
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
        return _slope(sights, np.array([sight.steady_centre for sight in sights]))

    def pixel_velocity(self) -> tuple[float, float] | None:
        if self.last.clipped or not self.last.when.timed:
            return None
        sights = self._whole_sights(SPEED_WINDOW)
        slope = _slope(sights, np.array([sight.detection.box.centre for sight in sights]))
        # Rounded, so that a still box has a speed of exactly zero.
        return None if slope is None else (round(float(slope[0]), 6), round(float(slope[1]), 6))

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


def _slope(sights: list[Sight], points: Doubles) -> Doubles | None:
    if not sights or sights[-1].when.stamp - sights[0].when.stamp < SHORTEST_SPAN:
        return None
    seconds = np.array([(sight.when.stamp - sights[0].when.stamp) / SECOND for sight in sights])
    seconds -= seconds.mean()
    return np.asarray(seconds @ (points - points[0]) / (seconds @ seconds))
