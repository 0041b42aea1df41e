"""Decides when the detector has to run again."""

from typing import NamedTuple

import cv2
import numpy as np

from novelty_ros.config.tuning.scheduling import DetectionTriggerTuning
from novelty_ros.tracking.frame_time import FrameTime
from novelty_ros.types.arrays import Flags, Pixels


class _DetectorRun(NamedTuple):
    time: FrameTime
    coarse: Pixels
    arms: Flags
    """The cells of the unknown objects that reached in from the image's edge."""


class DetectionTrigger:
    """Compares one camera's coarse images, and asks for the detector sooner when they change."""

    def __init__(self, tuning: DetectionTriggerTuning = DetectionTriggerTuning()) -> None:
        self._tuning = tuning
        self._motion_kernel = np.ones((tuning.motion_kernel_side,) * 2, np.uint8)
        self._last_run: _DetectorRun | None = None
        self._latest: Pixels | None = None
        self._latest_time: FrameTime | None = None
        self._motion_mask: Pixels | None = None
        """The cells in which the previous frame's motion would explain a change."""
        self._motion_frame = 0
        """The number of the latest frame that differed from the one before."""
        self._only_arms_move = False
        self._sudden_change_frame = 0
        """The number of the latest frame with a sudden change."""
        self._objects_changed = False
        """Whether the last run found other objects than the run before."""
        self._reset_frame = 0
        self._expired = False

    def update(self, coarse: Pixels, time: FrameTime, *, object_changed: bool) -> None:
        """Take in the next frame. `object_changed` says that a track has just changed suddenly."""
        tuning, previous, motion_mask = self._tuning, self._latest, self._motion_mask
        earlier, self._latest, self._latest_time = self._latest_time, coarse, time
        if earlier is None or previous is None or previous.shape != coarse.shape:
            self._motion_mask, self._motion_frame, self._only_arms_move = None, time.number, False
            return
        change = _largest_channel_difference(previous, coarse)
        changed = (change > tuning.noise_level).astype(np.uint8)
        self._motion_mask = np.asarray(cv2.dilate(changed, self._motion_kernel))
        strong = change > tuning.strong_change_level
        if changed.any():
            self._motion_frame = time.number
        # Each frame of a slow camera may show another part, so none of them can wait.
        is_video = time.since(earlier) < tuning.changing_interval_ns
        self._only_arms_move = is_video and self._belongs_to_arms(self._motion_mask, strong)
        unexplained = strong if motion_mask is None else strong & (motion_mask == 0)
        if (
            object_changed
            or unexplained.sum() >= tuning.min_sudden_cells
            or strong.mean() > tuning.scene_cut_fraction
        ):
            self._sudden_change_frame = time.number

    def record_run(
        self, coarse: Pixels, time: FrameTime, arms: Flags, *, objects_changed: bool
    ) -> None:
        """Record that the detector has run on a frame. `arms` has the shape of `coarse`."""
        if time.number < self._reset_frame:
            return
        self._expired = False
        self._last_run, self._objects_changed = _DetectorRun(time, coarse, arms), objects_changed

    def reset(self, now: FrameTime) -> None:
        """Discard every run on an earlier frame, even one whose result has yet to arrive."""
        self._last_run, self._reset_frame, self._only_arms_move = None, now.number, False

    def expire(self) -> None:
        """Make a run due at once. Until then, the last one's result still counts."""
        self._expired = True

    def has_run(self, now: FrameTime) -> bool:
        """Return whether the detector has run since the last reset or break in time."""
        return self._last_run is not None and self._last_run.time.segment == now.segment

    def is_still(self) -> bool:
        """Return whether another run would find what the last one found."""
        if self._objects_changed or self._last_run is None or self._latest is None:
            return False
        coarse = self._last_run.coarse
        return (
            coarse.shape == self._latest.shape
            and _largest_channel_difference(coarse, self._latest).max() <= self._tuning.noise_level
        )

    def is_due(self, now: FrameTime, *, is_urgent: bool) -> bool:
        """Return whether the detector should run now. `is_urgent` asks for a second look."""
        if self._last_run is None or self._expired:
            return True
        tuning, elapsed = self._tuning, now.since(self._last_run.time)
        if is_urgent or (self._has_sudden_change() and not self._only_arms_move):
            return elapsed >= tuning.min_interval_ns
        if self._only_arms_move:
            return elapsed >= tuning.arm_interval_ns
        # What has changed too slowly to show between two frames is mostly the light.
        has_moved = self._objects_changed or self._last_run.time.number < self._motion_frame
        is_changing = has_moved and not self.is_still()
        return elapsed >= (tuning.changing_interval_ns if is_changing else tuning.still_interval_ns)

    @property
    def only_arms_move(self) -> bool:
        """Whether a hand or a gripper is at work, and nothing else moves."""
        return self._only_arms_move

    def _belongs_to_arms(self, motion_mask: Pixels, strong: Flags) -> bool:
        """Return whether an arm moves, and every strong change is connected with it."""
        run = self._last_run
        if run is None or run.arms.shape != strong.shape or not run.arms.any():
            return False
        _, areas = cv2.connectedComponents(motion_mask)
        with_arms = np.isin(areas, areas[run.arms]) & (areas > 0)
        # A belt, or the whole view of a moving camera, reaches from one edge to the other.
        spans = any(side[0].any() and side[-1].any() for side in (with_arms, with_arms.T))
        return bool(with_arms.any() and not spans and with_arms[strong].all())

    def _has_sudden_change(self) -> bool:
        """Return whether there has been a sudden change since the last run."""
        return self._last_run is not None and self._last_run.time.number < self._sudden_change_frame


def _largest_channel_difference(image: Pixels, other: Pixels) -> Pixels:
    red, green, blue = cv2.split(cv2.absdiff(image, other))
    return np.asarray(cv2.max(cv2.max(red, green), blue))
