"""Measures motion between two frames with Lucas-Kanade optical flow."""

from collections.abc import Sequence
from statistics import median
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.config.tuning.tracking import OpticalFlowTuning
from novelty_ros.types.arrays import Doubles, Flags, Floats, Pixels
from novelty_ros.types.box import Box


class OpticalFlow:
    """A small grey copy of one frame, which measures the motion since an earlier frame.

    All boxes and shifts are in pixels of the original image.
    """

    def __init__(self, image: Pixels, tuning: OpticalFlowTuning = OpticalFlowTuning()) -> None:
        self._tuning = tuning
        self._image_box = Box.around(image)
        self._scale = min(tuning.working_side / max(image.shape[:2]), 1)
        size = [max(round(self._scale * side), 1) for side in image.shape[1::-1]]
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        self._grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        self._coarse = _block_means(self._grey, tuning.correlation_downscale)

    def shows_no_motion_since(self, earlier: "OpticalFlow") -> bool:
        """Return whether this frame differs from an earlier one only by noise.

        The earlier one can then stand in for it. A slow motion adds up until it is measured.
        """
        return (
            self._image_box == earlier._image_box
            and cv2.norm(self._coarse, earlier._coarse, cv2.NORM_INF) <= self._tuning.noise_level
        )

    def camera_shift_since(self, previous: "OpticalFlow") -> Doubles:
        """Return the shift (x, y) of most of the image, which is due to the camera's motion."""
        tuning, guess = self._tuning, np.zeros(2)
        downscale = tuning.correlation_downscale
        if previous is self:
            return guess
        if previous._grey.shape == self._grey.shape and min(self._grey.shape) >= downscale:
            # Optical flow alone fails in a fast turn, so phase correlation gives it a start.
            before, after = (flow._coarse - flow._coarse.mean() for flow in (previous, self))
            shift, peak = cv2.phaseCorrelate(before.copy(), after.copy())
            if (
                peak > tuning.min_correlation_peak
                and _unexplained_share(before, after, shift) < tuning.max_unexplained_share
            ):
                guess += np.multiply(shift, downscale / self._scale)
        return self._median_shifts(
            previous, [self._image_box], tuning.camera_grid_side, tuning.camera_grid_extent, guess
        ).ravel()

    def box_shifts_since(
        self, previous: "OpticalFlow", boxes: list[Box], camera_shift: Doubles
    ) -> Doubles:
        """Return the shifts of the previous frame's boxes, (boxes, 2).

        A featureless box follows the camera.
        """
        if previous is self or not boxes:
            return np.zeros((len(boxes), 2))
        return self._median_shifts(
            previous, boxes, self._tuning.box_grid_side, self._tuning.box_grid_extent, camera_shift
        )

    def _follow(
        self, other: "OpticalFlow", points: Doubles, guess: Doubles
    ) -> tuple[Doubles, Flags]:
        """Return where another frame's points are in this one, and which of them were found."""
        tuning = self._tuning
        end, status, error = cv2.calcOpticalFlowPyrLK(
            other._grey,
            self._grey,
            points.astype(np.float32),
            (points + guess).astype(np.float32),
            winSize=(tuning.window_side, tuning.window_side),
            maxLevel=tuning.max_pyramid_level,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        return end.astype(np.float64), np.ravel((status == 1) & (error < tuning.max_point_error))

    def _median_shifts(
        self, previous: "OpticalFlow", boxes: list[Box], side: int, extent: float, guess: Doubles
    ) -> Doubles:
        """Return the median motion of a grid of points in each box, (boxes, 2).

        The grid has `side` points each way, over the central fraction `extent` of the box. A box
        in which too few points can be tracked gets `guess`.
        """
        tuning, shifts = self._tuning, np.tile(guess, (len(boxes), 1))
        if previous._grey.shape != self._grey.shape:
            return shifts
        steps = np.linspace(-extent / 2, extent / 2, side)
        offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        points = self._scale * np.concatenate([box.centre + offsets * box[2:] for box in boxes])
        end, is_tracked = self._follow(previous, points, self._scale * guess)
        # Where an object has vanished, a point fits anywhere on the bare surface. As in Median Flow
        # (Kalal et al. 2010), a point that has moved must lead back to where it started.
        strayed = np.linalg.norm(end - points - self._scale * guess, axis=1)
        if (has_moved := is_tracked & (strayed > tuning.max_return_distance)).any():
            back, _ = previous._follow(self, end[has_moved], -self._scale * guess)
            missed = np.linalg.norm(back - points[has_moved], axis=1)
            is_tracked[has_moved] = missed < tuning.max_return_distance
        motions = ((end - points) / self._scale).reshape(len(boxes), -1, 2)
        tracked = is_tracked.reshape(len(boxes), -1)
        for index in np.flatnonzero(tracked.sum(axis=1) >= tuning.min_points):
            shifts[index] = list(map(median, motions[index][tracked[index]].T.tolist()))
        return shifts


def _block_means(grey: NDArray[Any], side: int) -> Floats:
    """Return the means of square blocks. OpenCV is fast at this only if they fit exactly."""
    rows, columns = (max(length // side, 1) for length in grey.shape)
    whole_blocks = grey[: rows * side, : columns * side]
    return np.asarray(
        cv2.resize(whole_blocks, (columns, rows), interpolation=cv2.INTER_AREA), np.float32
    )


def _unexplained_share(before: Floats, after: Floats, shift: Sequence[float]) -> float:
    """Return the share of two images' squared difference that remains after a shift (x, y).

    Phase correlation also has a peak at the distance between two identical objects. That shift
    aligns only one of them, so it explains little.
    """
    x, y = np.round(shift).astype(int)
    border = 0, int(abs(y)), 0, int(abs(x)), cv2.BORDER_CONSTANT
    before, after = (
        np.asarray(cv2.copyMakeBorder(image, *border), np.float32) for image in (before, after)
    )
    shifted = np.roll(before, (y, x), axis=(0, 1))
    remaining, whole = (cv2.norm(image, after, cv2.NORM_L2SQR) for image in (shifted, before))
    return remaining / whole if whole else 1.0
