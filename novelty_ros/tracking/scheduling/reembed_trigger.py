"""Decides when one tracked object has to be embedded again.

It compares thumbnails of the object. A step is the difference between two consecutive frames, and
drift is the difference from the frame that was embedded.
"""

import math
from collections import deque
from collections.abc import Sequence

from novelty_ros.config.tuning.scheduling import ReembedTriggerTuning
from novelty_ros.tracking.frame_time import FrameTime
from novelty_ros.tracking.scheduling.thumbnail import thumbnail, thumbnail_difference, visible_cells
from novelty_ros.tracking.track import Observation, Track
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import View


def is_stationary(track: Track, tuning: ReembedTriggerTuning) -> bool:
    """Return whether the track's box is where it was in the previous frame."""
    return track.last.detection.box.iou(track.previous.detection.box) > tuning.min_stationary_iou


class ReembedTrigger:
    """Watches one object for changes, from the frame in which it was embedded.

    `occluders` are the boxes of other objects. A change within them is no change of this object.
    """

    def __init__(
        self,
        view: View,
        observation: Observation,
        image: Pixels,
        occluders: Sequence[Box],
        previous: "ReembedTrigger | None",
        tuning: ReembedTriggerTuning = ReembedTriggerTuning(),
    ) -> None:
        """`previous` is the trigger of the same track that this one replaces."""
        self.view = view
        self.uncertain = False
        """Whether the view needs a second look, such as one that has made the object unknown."""
        self._tuning, self._embedded_time, box = tuning, observation.time, observation.detection.box
        self._embedded = thumbnail(image, box, tuning.thumbnail)
        self._visible = visible_cells(box, occluders, tuning.thumbnail)
        self._window = box
        """Where the embedded pixels are now. Unlike a detector's box, it does not jitter."""
        self._latest_frame, self._latest = observation.time.number, [self._embedded] * 2
        self._steps: deque[float] = (
            previous._steps if previous else deque(maxlen=tuning.step_history)
        )
        self._drift, self._drift_threshold = 0.0, math.inf
        self._tolerated_drift: float = (
            tuning.tolerated_drift_factor * previous._drift if previous else 0.0
        )
        """The object kept its id through the previous drift, so it may drift a little further."""
        self._sudden_change_frame: int = previous._sudden_change_frame if previous else 0
        """A frame's number. On a live camera, it may be later than the frame that was embedded."""
        self._was_missed = False
        self.shows_something_else = False
        """Whether the box has come to rest on pixels that differ as much as another object's.

        This happens when the object is taken away, and optical flow leaves its box behind.
        """

    def update(self, track: Track, image: Pixels, occluders: Sequence[Box]) -> None:
        """Compare the track's box in the latest image with the embedded and the previous frame."""
        tuning, now, previous = self._tuning.thumbnail, track.last, track.previous
        box, number = now.detection.box, now.time.number
        if number <= self._latest_frame:
            return
        is_consecutive = number == self._latest_frame + 1
        self._was_missed |= previous.time.number < number - 1
        if now.propagated:
            window, old = self._window, previous.detection.box
            left, top = window.left + box.left - old.left, window.top + box.top - old.top
            self._window = Box(left, top, *window[2:]) if is_consecutive else box
        # The object has changed only if both its box and the window show a change. But a window
        # that the object has left shows only the background.
        jitters = self._tuning.min_jitter_iou < box.iou(self._window) and box != self._window
        of_box = thumbnail(image, box, tuning)
        of_window = thumbnail(image, self._window, tuning) if jitters else of_box
        thumbnails = [of_box, of_window]
        visible = visible_cells(box, occluders, tuning) * self._visible if occluders else 1.0
        distinct = [of_box] if of_window is of_box else thumbnails
        self._drift = min(
            thumbnail_difference(self._embedded, current, visible, tuning) for current in distinct
        )
        step = min(
            thumbnail_difference(earlier, current, visible, tuning)
            for earlier, current in zip(self._latest, thumbnails, strict=True)
        )
        self._latest_frame, self._latest = number, thumbnails

        step_threshold, self._drift_threshold = self._thresholds(track, step)
        has_drifted = self._drift > self._tuning.other_object_difference
        self.shows_something_else = has_drifted and (
            self.shows_something_else or self._rests(track, step)
        )
        recoloured = has_drifted and track.has_changed_colour(image)
        if (is_consecutive and step > step_threshold) or recoloured:
            self._sudden_change_frame = number
        if is_consecutive:
            self._steps.append(step)

    @property
    def is_still(self) -> bool:
        """Whether the object's pixels are the same as when it was embedded."""
        return self._drift < self._tuning.noise_difference

    @property
    def embedded_box(self) -> Box | None:
        """The box that was embedded, or None once it shows other pixels."""
        return self._window if self.is_still else None

    @property
    def changed_suddenly(self) -> bool:
        """Whether the object has changed within one frame, or changed colour, as in a swap."""
        return self._sudden_change_frame > self._embedded_time.number and not self.is_still

    @property
    def has_changed(self) -> bool:
        """Whether the object has changed suddenly, or drifted further than its motion explains."""
        return self.changed_suddenly or self._drift > self._drift_threshold

    def is_due(self, now: FrameTime, *, is_searched: bool) -> bool:
        """Return whether the object should be embedded again in the latest frame.

        `is_searched` says that the search found it. A given box may hold a far smaller change.
        """
        tuning, elapsed = self._tuning, now.since(self._embedded_time)
        if self.uncertain:
            return True
        if is_searched and self._drift < tuning.identical_difference:
            return elapsed >= tuning.identical_interval_ns
        if self.is_still:
            return elapsed >= tuning.still_interval_ns
        if self.changed_suddenly or self.shows_something_else or self._was_missed:
            return True
        interval = tuning.changing_interval_ns if self.has_changed else tuning.moving_interval_ns
        return elapsed >= interval

    def _rests(self, track: Track, step: float) -> bool:
        return step < self._tuning.max_resting_step and is_stationary(track, self._tuning)

    def _thresholds(self, track: Track, step: float) -> tuple[float, float]:
        """Return the step and the drift above which the box may show another object."""
        tuning = self._tuning
        noise, other_object = tuning.noise_difference, tuning.other_object_difference
        if track.last.time.since(track.previous.time) >= tuning.changing_interval_ns:
            return noise, noise  # With so slow a camera, each frame may show another part.
        usual = tuning.initial_threshold
        if self._steps:
            usual = tuning.usual_step_factor * sorted(self._steps)[-2:][0]
        if is_stationary(track, tuning):
            drift = tuning.resting_drift if self._rests(track, step) else other_object
            return min(max(usual, noise), other_object), drift
        previous_drift = self._tolerated_drift / tuning.tolerated_drift_factor
        return (
            max(usual, tuning.min_moving_step, previous_drift),
            max(usual, other_object, self._tolerated_drift),
        )
