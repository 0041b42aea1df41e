"""A track: the observations of one object, and the velocities that follow from them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from novelty_ros.config.tuning.tracking import TrackTuning
from novelty_ros.geometry.clipping import spans, unclipped
from novelty_ros.geometry.pixel_velocity import Waypoint, box_velocity, latest_jump, slope
from novelty_ros.geometry.velocity import Motion, world_velocity
from novelty_ros.geometry.viewpoint import Measurement, Missing
from novelty_ros.tracking.colour_descriptor import colour_descriptor, colour_distance
from novelty_ros.tracking.frame_time import FrameTime
from novelty_ros.tracking.gallery import AppearanceGallery
from novelty_ros.types.arrays import Doubles, Floats, Pixels
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import View
from novelty_ros.types.scene import Estimate, Jump, Location


@dataclass(frozen=True, eq=False)
class Observation:
    """A box in one frame, with all that is needed to assign it to a track."""

    time: FrameTime
    detection: Detection
    image_box: Box
    """The box around the whole image."""
    camera_shift: Doubles
    """How far the camera's own motion has moved the image since the first frame, in pixels."""
    colours: Floats
    """The box's colour descriptor."""
    lighting: int
    """The number of changes of the lighting before `colours` was taken."""
    clipped: bool
    """Whether the box touches the image's edge, so that it may show only a part of the object."""
    crowded: bool
    """Whether another box overlaps it, so that it may show parts of both objects."""
    propagated: bool = False
    """Whether the box comes from optical flow, and not from a detector."""


def stabilised_centres(observations: Sequence[Observation]) -> Doubles:
    """Return where the boxes' centres would be if the camera had not turned, (boxes, 2)."""
    centres = np.array([o.detection.box.centre for o in observations], np.float64)
    return np.asarray(centres - np.array([o.camera_shift for o in observations]))


@dataclass(eq=False)
class Track:
    """The history of one object. Only the tracker changes its observations and measurements."""

    id: int
    gallery: AppearanceGallery
    tuning: TrackTuning = TrackTuning()
    observations: list[Observation] = field(default_factory=list)
    """The object's boxes, oldest first."""
    measurements: dict[Observation, Measurement | Missing] = field(default_factory=dict)
    """The position in metres of each observation, or the reason why it has none."""
    embedded_colours: Floats | None = None
    """The colour descriptor of the box that was embedded last."""
    embedded_lighting: int = 0
    """The `lighting` of the views in the gallery. They say nothing about a box in another light."""

    @property
    def last(self) -> Observation:
        """The latest observation."""
        return self.observations[-1]

    @property
    def previous(self) -> Observation:
        """The observation before the latest, or the latest if there is only one."""
        return self.observations[-2:][0]

    @property
    def confirmed(self) -> bool:
        """Whether the track has had a confident box, or enough weak boxes in a row.

        A weak box that overlaps another is often a duplicate, so it has to last longer.
        """
        tuning, observations = self.tuning, self.observations
        if not all(o.detection.low_confidence for o in observations):
            return True
        latest = observations[-tuning.frames_to_confirm :]
        if any(o.crowded for o in latest):
            return sum(not o.propagated for o in observations) >= tuning.crowded_frames_to_confirm
        return len(latest) == tuning.frames_to_confirm

    @property
    def recently_detected(self) -> bool:
        """Whether a detector found it recently. A box kept for its appearance has no score."""
        now, max_age = self.last.time.stamp, self.tuning.max_coasting_ns
        recent = self.observations[-self.tuning.max_coasting_frames :]
        return any(o.detection.score and now - o.time.stamp <= max_age for o in recent)

    def add_view(self, view: View, *, changed: bool) -> None:
        """Add the latest observation's view. `changed` says that its pixels suggest a swap."""
        if self.last.lighting != self.embedded_lighting:
            self.gallery, self.embedded_lighting = self.gallery.emptied(), self.last.lighting
        whole = not (self.last.clipped or self.last.crowded)
        self.gallery.add(view, self.last.time.stamp, whole=whole, changed=changed)
        self.embedded_colours = self.last.colours

    def has_changed_colour(self, image: Pixels) -> bool:
        """Return whether its box in the latest image has other colours than the embedded box."""
        if self.embedded_colours is None:
            return False
        current = colour_descriptor(image, self.last.detection.box)
        distance = colour_distance(current[None], self.embedded_colours[None])[0, 0]
        return bool(distance > self.tuning.min_colour_change)

    def rewind(self, number: int) -> None:
        """Drop the observations from frame `number` onwards, and those too old to be used."""
        tuning = self.tuning
        earlier = [o for o in self.observations if o.time.number < number]
        earlier = earlier[-tuning.max_observations :]
        too_old = len(earlier) - _count_within(earlier, tuning.world_velocity.long_window_ns)
        spare = max(len(earlier) - tuning.crowded_frames_to_confirm, 0)
        self.observations = earlier[min(too_old, spare) :]
        self.measurements = {o: self.measurements[o] for o in self.observations}

    def stabilised_velocity(self) -> Doubles | None:
        """Return the velocity in px/s without the camera's own motion, or None if it is unknown."""
        whole = (o for o in reversed(self.observations) if not o.clipped)
        observations = _showing_motion(whole, self.tuning.prediction_window_ns)
        centres = stabilised_centres(observations)
        return slope([o.time.stamp for o in observations], centres, self.tuning.pixel_velocity)

    def pixel_velocity(self) -> tuple[tuple[float, float] | None, float]:
        """Return the velocity in the image in px/s, and the standard deviation of the speed."""
        if not self.last.time.stamp_advanced:
            return None, 0.0
        tuning = self.tuning.pixel_velocity
        path = [Waypoint(o.time.stamp, box) for o, box in self._whole_boxes(tuning.window_ns)]
        velocity, error = box_velocity(path, tuning)
        if velocity and self._spans_image:
            # Motion along the box cannot be seen, so it is never known to be still.
            is_moving = math.hypot(*velocity) > self.tuning.min_spanning_sigmas * error
            return (velocity, error) if is_moving else (None, 0.0)
        return velocity, error

    def jump(self) -> Jump | None:
        """Return the latest recent jump between detected boxes, if there is one.

        Propagated boxes are ignored: if optical flow lags behind, the object only seems to jump.
        """
        if self.last.clipped:
            return None
        tuning = self.tuning.pixel_velocity
        detected = [
            o
            for o in self.observations
            if o.time.stamp_advanced and not (o.propagated or o.clipped)
        ]
        count = _count_within(detected, tuning.window_ns) + self.tuning.jump_context_frames
        return latest_jump(list(map(self._waypoint, detected[-count:])), tuning)

    def location(self) -> Location:
        """Return the position, size and velocity in metres, or the reason why any is unknown."""
        latest = self.measurements[self.last]
        if isinstance(latest, Missing):
            return Location(why_not=latest.why)
        position = Estimate.of(latest.position, latest.covariance)
        size = (latest.width, latest.height)
        velocity, rough_speed, why_not = self._world_motion()
        return Location(
            position, size, latest.on_ground, velocity, why_not, rough_speed, latest.box_3d
        )

    @property
    def _spans_image(self) -> bool:
        return self.last.clipped and any(spans(self.last.detection.box, self.last.image_box))

    def _world_motion(self) -> Motion:
        if not self.last.time.stamp_advanced:
            return Motion(why_not="the frame's stamp is no later than the one before")
        tuning = self.tuning.world_velocity
        history = [
            (o.time.stamp, measurement.completed(o.detection.box, box))
            for o, box in self._whole_boxes(tuning.long_window_ns)
            if isinstance(measurement := self.measurements[o], Measurement)
        ]
        motion = world_velocity(history, tuning)
        is_moving = motion.velocity and math.hypot(*motion.velocity.value) > tuning.max_still_speed
        if self._spans_image and not is_moving:
            return Motion(why_not="its box is cut off on opposite sides of the picture")
        return motion

    def _whole_boxes(self, window_ns: int) -> list[tuple[Observation, Box]]:
        """Return the latest observations that show motion, each with its object's whole box."""
        observations = _showing_motion(reversed(self.observations), window_ns)
        boxes = [o.detection.box for o in observations]
        if any(o.clipped for o in observations):
            boxes = unclipped(boxes, self.last.image_box)
        return list(zip(observations, boxes, strict=True))

    def _waypoint(self, observation: Observation) -> Waypoint:
        stamp, box = observation.time.stamp, observation.detection.box
        measurement = self.measurements[observation]
        if isinstance(measurement, Missing):
            return Waypoint(stamp, box)
        return Waypoint(stamp, box, measurement.position, measurement.covariance)


def _showing_motion(latest_first: Iterable[Observation], window_ns: int) -> list[Observation]:
    """Return the observations whose stamps advance, oldest first: those in the window, or two."""
    usable: list[Observation] = []
    for observation in latest_first:
        if observation.time.stamp_advanced:
            if len(usable) >= 2 and usable[0].time.stamp - observation.time.stamp > window_ns:
                break
            usable.append(observation)
    return usable[::-1]


def _count_within(observations: list[Observation], window_ns: int) -> int:
    """Return how many observations are at most `window_ns` older than the last one."""
    return sum(observations[-1].time.stamp - o.time.stamp <= window_ns for o in observations)
