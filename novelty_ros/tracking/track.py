"""One object's path through the frames, and the speeds that follow from it."""

from dataclasses import dataclass, field

import numpy as np

from novelty_ros.errors import CannotLocateError
from novelty_ros.geometry.pixel_velocity import (
    SPEED_WINDOW,
    Waypoint,
    box_velocity,
    latest_jump,
    slope,
)
from novelty_ros.geometry.velocity import WINDOWS, velocity
from novelty_ros.geometry.viewpoint import Missing, Place
from novelty_ros.tracking.colour_descriptor import colour_distance, colours
from novelty_ros.tracking.frame_time import FrameTime
from novelty_ros.tracking.gallery import AppearanceGallery
from novelty_ros.types.arrays import Doubles, Floats, Pixels
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.scene import Estimate, Jump, Location
from novelty_ros.types.time import SECOND

HEADING_WINDOW = SECOND
LONGEST_PATH = 200
OTHER_COLOURS = 0.65
BENEFIT_OF_DOUBT, BENEFIT_OF_DOUBT_FRAMES = SECOND // 2, 15
"""How long an object stays in view on its looks alone."""
JUMP_CONTEXT = 6
"""Sights from before the speed's window, where a jump may have begun."""
CONFIRMED_AFTER = 5
"""Frames in a row, for an object that its detector was never sure of."""


@dataclass(frozen=True, eq=False)
class Observation:
    """A box in one frame, which is yet to be given to an object."""

    time: FrameTime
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
    gallery: AppearanceGallery
    path: list[Observation] = field(default_factory=list)
    places: dict[Observation, Place | Missing] = field(default_factory=dict)
    examined_colours: Floats | None = None

    @property
    def last(self) -> Observation:
        return self.path[-1]

    @property
    def confirmed(self) -> bool:
        latest = self.path[-CONFIRMED_AFTER:]
        persists = len(latest) == CONFIRMED_AFTER and not any(
            observation.crowded for observation in latest
        )
        return persists or not all(observation.detection.doubtful for observation in self.path)

    @property
    def found_lately(self) -> bool:
        """By a detector. A box that was kept for its looks has no score."""
        recent = self.path[-BENEFIT_OF_DOUBT_FRAMES:]
        now = self.last.time.stamp
        return any(s.detection.score and now - s.time.stamp <= BENEFIT_OF_DOUBT for s in recent)

    def add_embedding(self, embedding: Floats, *, changed: bool) -> None:
        """Of its latest sight. `changed` is whether its pixels hint at a swap."""
        whole = not (self.last.clipped or self.last.crowded)
        self.gallery.add(embedding, self.last.time.stamp, whole=whole, changed=changed)
        self.examined_colours = self.last.colours

    def has_changed(self, image: Pixels) -> bool:
        """Whether its box, in the latest image, shows something other than what was examined."""
        if self.examined_colours is None:
            return False
        now = colours(image, self.last.detection.box)
        return bool(colour_distance(now[None], self.examined_colours[None])[0, 0] > OTHER_COLOURS)

    def rewind(self, number: int) -> None:
        """Forget that frame and all later ones, and what is too old to matter."""
        earlier = [observation for observation in self.path if observation.time.number < number][
            -LONGEST_PATH:
        ]
        old = sum(
            earlier[-1].time.stamp - observation.time.stamp > max(WINDOWS)
            for observation in earlier
        )
        self.path = earlier[min(old, max(len(earlier) - CONFIRMED_AFTER, 0)) :]
        self.places = {observation: self.places[observation] for observation in self.path}

    def heading(self) -> Doubles | None:
        """Pixels a second, without the camera's own motion."""
        observations = self._whole_observations(HEADING_WINDOW)
        centres = np.array([observation.steady_centre for observation in observations])
        return slope([observation.time.stamp for observation in observations], centres)

    def pixel_velocity(self) -> tuple[tuple[float, float] | None, float]:
        """With the standard deviation of the speed."""
        if self.last.clipped or not self.last.time.timed:
            return None, 0.0
        return box_velocity(list(map(self._waypoint, self._whole_observations(SPEED_WINDOW))))

    def jump(self) -> Jump | None:
        """Between boxes that were found: one that flow had left behind only seems to jump."""
        if self.last.clipped:
            return None
        found = [s for s in self.path if s.time.timed and not (s.carried or s.clipped)]
        lately = sum(
            found[-1].time.stamp - observation.time.stamp <= SPEED_WINDOW for observation in found
        )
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
        if not self.last.time.timed:
            raise CannotLocateError("the frame's stamp is no later than the one before")
        places = [(s.time.stamp, self.places[s]) for s in self._whole_observations(max(WINDOWS))]
        return velocity([(stamp, place) for stamp, place in places if isinstance(place, Place)])

    def _whole_observations(self, window: int) -> list[Observation]:
        """The latest that tell of motion: a clipped box's centre is not its object's."""
        observations = [
            observation
            for observation in self.path
            if observation.time.timed and not observation.clipped
        ]
        inside = sum(
            observations[-1].time.stamp - observation.time.stamp <= window
            for observation in observations
        )
        return observations[-max(inside, 2) :]

    def _waypoint(self, observation: Observation) -> Waypoint:
        stamp, box, place = (
            observation.time.stamp,
            observation.detection.box,
            self.places[observation],
        )
        if isinstance(place, Missing):
            return Waypoint(stamp, box)
        return Waypoint(stamp, box, place.position, place.covariance)
