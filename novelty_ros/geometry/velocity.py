"""An object's velocity in the world, from where it has been."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from novelty_ros.errors import CannotLocateError
from novelty_ros.geometry.viewpoint import Place
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.scene import Estimate
from novelty_ros.types.time import SECOND

WINDOWS = (SECOND, 3 * SECOND)
"""The longer one is for an object that the shorter cannot tell from a still one."""
LEAST_PLACES = 3
STILL = 0.1
"""Metres a second."""
MOVING = 5
"""Standard deviations from rest."""
SAME_HEIGHT = 1.35
"""A place whose height is off by a larger factor is that of an occluder, or of a part."""
LEAST_NOISE = 0.25
"""The share of the modelled variance that is kept, however well a line fits a few places."""
HEIGHT_JITTER = 0.03
"""The share by which an object's height varies under the modelled noise."""
FLOOR = 1e-6 * np.eye(3)
"""A variance that keeps places on the ground, which have none upwards, invertible."""


class _Line(NamedTuple):
    velocity: Doubles
    covariance: Doubles

    def deviations_from(self, velocity: Doubles) -> float:
        offset = self.velocity - velocity
        return float(np.sqrt(offset @ np.linalg.solve(self.covariance + FLOOR, offset)))


def velocity(places: Sequence[tuple[int, Place]]) -> Estimate:
    """From stamps, rising, with their places. Noise is never passed off as motion."""
    now, latest = places[-1]
    usable = [
        (stamp, place)
        for stamp, place in places
        if place.on_ground == latest.on_ground
        and 1 / SAME_HEIGHT < place.height / latest.height < SAME_HEIGHT
    ]
    first = None
    for window in WINDOWS:
        recent = [(stamp, place) for stamp, place in usable if now - stamp <= window]
        if len(recent) < LEAST_PLACES:
            continue
        line = _fit(recent)
        first = first or line
        still = np.linalg.norm(line.velocity) < STILL and np.trace(line.covariance) < 4 * STILL**2
        moving = line.deviations_from(np.zeros(3)) > MOVING
        if (still or moving) and first.deviations_from(line.velocity) < MOVING / 2:
            return Estimate.of(*line)
    raise CannotLocateError(
        "its motion cannot be told from noise yet" if first else "it was not followed long enough"
    )


def _fit(places: list[tuple[int, Place]]) -> _Line:
    seconds = np.array([(stamp - places[0][0]) / SECOND for stamp, _ in places])
    positions = np.stack([place.position for _, place in places])
    seconds, positions = seconds - seconds.mean(), positions - positions.mean(axis=0)
    slope = seconds @ positions / (seconds @ seconds)

    noise = np.mean([place.covariance for _, place in places], axis=0)
    misses = positions - np.outer(seconds, slope)
    dimensions = 2 if places[-1][1].on_ground else 3
    misfit = np.sum(misses.T * np.linalg.solve(noise + FLOOR, misses.T))
    scale = max(misfit / (dimensions * (len(places) - 2)), LEAST_NOISE)
    if places[-1][1].on_ground:
        # A box that swells and shrinks has its foot in the wrong place, and smoothly so.
        heights = np.log([place.height for _, place in places])
        scale = max(scale, float(heights.var(ddof=1)) / HEIGHT_JITTER**2)
    return _Line(slope, scale * noise / (seconds @ seconds))
