"""Estimates a box's velocity in the image, and detects when the box has jumped."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from novelty_ros.config.tuning.geometry import PixelVelocityTuning
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Jump
from novelty_ros.types.time import SECOND


class Waypoint(NamedTuple):
    """An object's box at one stamp, with its position in metres if that is known."""

    stamp: int
    box: Box
    position: Doubles | None = None
    covariance: Doubles | None = None


class _LineFits(NamedTuple):
    """Constant velocities that were fitted to paths. The first axis of each array is the path."""

    velocities: Doubles
    errors: Doubles
    """The standard deviation of each speed."""
    variances: Doubles
    """The variance of a centre around the line."""
    deleted_residuals: Doubles
    """For each waypoint, how much the sum of the squared residuals falls without it."""


def slope(stamps: Sequence[int], points: Doubles, tuning: PixelVelocityTuning) -> Doubles | None:
    """Return the slope per second of the least-squares line through points, (stamps, dimensions).

    Returns None if the stamps span too little time.
    """
    if _is_too_short(stamps, tuning):
        return None
    seconds = _centred_seconds(stamps)
    return np.asarray(seconds @ (points - points[0]) / (seconds @ seconds))


def box_velocity(
    path: Sequence[Waypoint], tuning: PixelVelocityTuning
) -> tuple[tuple[float, float] | None, float]:
    """Return the velocity of the box's centre in px/s, and the standard deviation of the speed.

    The velocity is None if the path spans too little time.
    """
    path = path[-max(_count_in_window(path, tuning), 2) :]
    if _is_too_short([point.stamp for point in path], tuning):
        return None, 0.0
    samples = np.array([[(point.stamp - path[0].stamp, *point.box.centre) for point in path]])
    velocities, errors = box_velocities(samples, np.array([path[-1].box.area]), tuning)
    x, y = velocities[0].tolist()
    return (x, y), float(errors[0])


def box_velocities(
    samples: Doubles, areas: Doubles, tuning: PixelVelocityTuning
) -> tuple[Doubles, Doubles]:
    """Return what `box_velocity` does for many paths of one length, as (paths, 2) and (paths,).

    `samples` is (paths, waypoints, 3): the time in nanoseconds, and the centre's x and y. Each path
    must span enough time. `areas` are those of the latest boxes.
    """
    relative = samples - samples[:, :1]
    seconds, centres = relative[..., 0] / SECOND, relative[..., 1:]
    prior_variances, length = tuning.prior_centre_std**2 * areas, seconds.shape[1]
    fit = _fit_lines(seconds, centres, prior_variances)
    velocities, errors = fit.velocities, fit.errors
    if length > 3:
        # One outlier would tilt the line for as long as it is in the window.
        inliers = np.arange(length) != fit.deleted_residuals.argmax(axis=1)[:, None]
        refit = _fit_lines(
            seconds[inliers].reshape(-1, length - 1),
            centres[inliers].reshape(-1, length - 1, 2),
            prior_variances,
        )
        is_better = tuning.outlier_variance_ratio * refit.variances < fit.variances
        velocities = np.where(is_better[:, None], refit.velocities, velocities)
        errors = np.where(is_better, refit.errors, errors)
    return velocities.round(6), errors  # Rounded, so that a still box has a speed of exactly zero.


def is_long_step(before: Box, after: Box) -> bool:
    """Return whether a box has moved by more than its size, as it does in a jump."""
    return math.dist(before.centre, after.centre) > math.sqrt(max(before.area, after.area))


def latest_jump(path: Sequence[Waypoint], tuning: PixelVelocityTuning) -> Jump | None:
    """Return the latest recent step that was longer than the box's size, if there is one.

    A single outlier is no jump: the box has to stay at its new position for another frame.
    """
    recent = max(_count_in_window(path, tuning), tuning.min_jump_report_frames + 1)
    for index in range(len(path) - 2, max(len(path) - recent - 1, 0), -1):
        before, after = path[max(index - 2, 0) : index], path[index : index + 2]
        size = math.sqrt(max(before[-1].box.area, after[0].box.area))
        interval, next_interval = after[0].stamp - before[-1].stamp, after[1].stamp - after[0].stamp
        was_lost = interval > max(tuning.window_ns, tuning.max_jump_interval_ratio * next_interval)
        if was_lost or not is_long_step(before[-1].box, after[0].box):
            continue
        pairs = list(product(before, after))
        if (pixels := min(math.dist(a.box.centre, b.box.centre) for a, b in pairs)) > size:
            metres = min(_significant_distance(a, b, tuning.min_jump_sigmas) for a, b in pairs)
            return Jump(interval / SECOND, pixels, metres or None)
    return None


def _fit_lines(seconds: Doubles, centres: Doubles, prior_variances: Doubles) -> _LineFits:
    """Fit by least squares. `seconds` is (paths, points), and `centres` (paths, points, 2)."""
    length = seconds.shape[1]
    seconds = seconds - seconds.sum(axis=1, keepdims=True) / length
    centres = centres - np.einsum("pwc->pc", centres)[:, None] / length
    spreads = np.einsum("pw,pw->p", seconds, seconds)[:, None]
    velocities = (seconds[:, None] @ centres)[:, 0] / spreads
    residuals = centres - seconds[..., None] * velocities[:, None]
    squared = residuals[..., 0] ** 2 + residuals[..., 1] ** 2
    variances = (squared.sum(axis=1) + prior_variances) / (2 * length - 3)
    leverages = 1 / length + seconds**2 / spreads
    errors = np.sqrt(variances / spreads[:, 0])
    return _LineFits(velocities, errors, variances, squared / np.maximum(1 - leverages, 1e-9))


def _significant_distance(one: Waypoint, other: Waypoint, min_sigmas: float) -> float:
    """Return the distance in metres, or zero if noise explains it, as when only a camera moves."""
    if one.position is None or other.position is None:
        return 0.0
    assert one.covariance is not None
    assert other.covariance is not None
    offset = other.position - one.position
    distance = float(np.linalg.norm(offset))
    # This is the standard deviation along the offset, multiplied by the distance.
    noise = math.sqrt(abs(offset @ (one.covariance + other.covariance) @ offset))
    return distance if distance**2 > min_sigmas * noise else 0.0


def _is_too_short(stamps: Sequence[int], tuning: PixelVelocityTuning) -> bool:
    return not stamps or stamps[-1] - stamps[0] < tuning.min_span_ns


def _count_in_window(path: Sequence[Waypoint], tuning: PixelVelocityTuning) -> int:
    return sum(path[-1].stamp - point.stamp <= tuning.window_ns for point in path)


def _centred_seconds(stamps: Sequence[int]) -> Doubles:
    seconds = np.array([(stamp - stamps[0]) / SECOND for stamp in stamps])
    return np.asarray(seconds - seconds.mean())
