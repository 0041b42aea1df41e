"""Estimates an object's velocity in the fixed frame from its recent positions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from novelty_ros.config.tuning.geometry import WorldVelocityTuning
from novelty_ros.errors import CannotLocateError
from novelty_ros.geometry.viewpoint import Measurement
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.scene import Estimate
from novelty_ros.types.time import SECOND

REGULARISER = 1e-6 * np.eye(3)
"""Keeps a covariance invertible. A position on the ground has no variance upwards."""


class _LineFit(NamedTuple):
    velocity: Doubles
    covariance: Doubles

    def mahalanobis_distance(self, velocity: Doubles) -> float:
        offset = self.velocity - velocity
        return float(np.sqrt(offset @ np.linalg.solve(self.covariance + REGULARISER, offset)))


def world_velocity(
    history: Sequence[tuple[int, Measurement]], tuning: WorldVelocityTuning
) -> Estimate:
    """Return the velocity in m/s, from pairs of a stamp and a measurement, oldest first.

    Raises CannotLocateError unless the object is clearly still or clearly moving, so that noise
    is never reported as motion.
    """
    now, latest = history[-1]
    usable = [
        (stamp, measurement)
        for stamp, measurement in history
        if measurement.on_ground == latest.on_ground
        and _is_within_factor(measurement.height / latest.height, tuning.max_height_ratio)
    ]
    first = None
    for window in (tuning.short_window_ns, tuning.long_window_ns):
        recent = [(stamp, measurement) for stamp, measurement in usable if now - stamp <= window]
        if len(recent) < tuning.min_positions:
            continue
        fit = _fit_line(recent, tuning)
        first = first or fit
        still = (
            np.linalg.norm(fit.velocity) < tuning.max_still_speed
            and np.trace(fit.covariance) < 4 * tuning.max_still_speed**2
        )
        moving = fit.mahalanobis_distance(np.zeros(3)) > tuning.min_moving_sigmas
        if (still or moving) and (
            first.mahalanobis_distance(fit.velocity) < tuning.max_disagreement_sigmas
        ):
            return Estimate.of(*fit)
    raise CannotLocateError(
        "its motion cannot be told from noise yet" if first else "it was not followed long enough"
    )


def _is_within_factor(ratio: float, factor: float) -> bool:
    return 1 / factor < ratio < factor


def _fit_line(history: list[tuple[int, Measurement]], tuning: WorldVelocityTuning) -> _LineFit:
    """Fit a constant velocity. Its covariance is the modelled noise, scaled by the residuals."""
    seconds = np.array([(stamp - history[0][0]) / SECOND for stamp, _ in history])
    measurements = [measurement for _, measurement in history]
    positions = np.stack([measurement.position for measurement in measurements])
    seconds, positions = seconds - seconds.mean(), positions - positions.mean(axis=0)
    slope = seconds @ positions / (seconds @ seconds)

    noise = np.mean([measurement.covariance for measurement in measurements], axis=0)
    residuals = positions - np.outer(seconds, slope)
    dimensions = 2 if measurements[-1].on_ground else 3
    chi_squared = np.sum(residuals.T * np.linalg.solve(noise + REGULARISER, residuals.T))
    scale = max(chi_squared / (dimensions * (len(history) - 2)), tuning.min_noise_fraction)
    if measurements[-1].on_ground:
        # A box that grows and shrinks moves its lower edge smoothly, so the residuals miss it.
        log_heights = np.log([measurement.height for measurement in measurements])
        scale = max(scale, float(log_heights.var(ddof=1)) / tuning.height_std_fraction**2)
    return _LineFit(slope, scale * noise / (seconds @ seconds))
