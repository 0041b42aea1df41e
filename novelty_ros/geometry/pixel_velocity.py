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


class _LineFit(NamedTuple):
    velocity: Doubles
    squared_residuals: Doubles
    variance: float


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
    stamps, centres = [point.stamp for point in path], np.array([p.box.centre for p in path])
    if _is_too_short(stamps, tuning):
        return None, 0.0
    seconds = _centred_seconds(stamps)
    prior_variance = tuning.prior_centre_std**2 * path[-1].box.area
    fit = _fit_line(seconds, centres, prior_variance)
    if len(path) > 3:
        # One outlier would tilt the line for as long as it is in the window.
        leverage = 1 / len(path) + seconds**2 / (seconds @ seconds)
        outlier = np.argmax(fit.squared_residuals / np.maximum(1 - leverage, 1e-9))
        inliers = np.arange(len(path)) != outlier
        inlier_seconds = seconds[inliers] - seconds[inliers].mean()
        inlier_fit = _fit_line(inlier_seconds, centres[inliers], prior_variance)
        if tuning.outlier_variance_ratio * inlier_fit.variance < fit.variance:
            seconds, fit = inlier_seconds, inlier_fit
    # Rounded, so that a still box has a speed of exactly zero.
    x, y = np.round(fit.velocity, 6).tolist()
    return (x, y), math.sqrt(fit.variance / (seconds @ seconds))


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
        if was_lost or math.dist(before[-1].box.centre, after[0].box.centre) <= size:
            continue
        pairs = list(product(before, after))
        if (pixels := min(math.dist(a.box.centre, b.box.centre) for a, b in pairs)) > size:
            metres = min(_significant_distance(a, b, tuning.min_jump_sigmas) for a, b in pairs)
            return Jump(interval / SECOND, pixels, metres or None)
    return None


def _fit_line(seconds: Doubles, centres: Doubles, prior_variance: float) -> _LineFit:
    """Fit a constant velocity. `seconds` must have a mean of zero."""
    velocity = seconds @ (centres - centres[0]) / (seconds @ seconds)
    squared = np.sum((centres - centres.mean(axis=0) - np.outer(seconds, velocity)) ** 2, axis=1)
    variance = float(squared.sum() + prior_variance) / (2 * len(seconds) - 3)
    return _LineFit(velocity, squared, variance)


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
