"""Finds the surface that an object lies on, among the points around it."""

from typing import NamedTuple

import numpy as np

from novelty_ros.config.tuning.geometry import SupportPlaneTuning
from novelty_ros.types.arrays import Doubles

NORMAL_MAD = 0.6745
"""The median absolute deviation of a normal distribution, in standard deviations."""


class Plane(NamedTuple):
    """The points p of the optical frame with `coefficients` · p = 1."""

    coefficients: Doubles
    noise: float = 0.0
    """The standard deviation of the readings' heights above it, in metres."""

    @property
    def normal(self) -> Doubles:
        """The unit normal that points to the camera's side."""
        return np.asarray(-self.coefficients / np.linalg.norm(self.coefficients))

    def heights(self, points: Doubles) -> Doubles:
        """Return how far each of the points, (n, 3), is above the plane."""
        return np.asarray((1 - points @ self.coefficients) / np.linalg.norm(self.coefficients))

    def intersect(self, rays: Doubles, height: float = 0.0) -> Doubles:
        """Return where the rays, (n, 3), are at a height above the plane."""
        reach = 1 - height * np.linalg.norm(self.coefficients)
        return np.asarray(rays * reach / (rays @ self.coefficients)[:, None])


def find_support(
    around: Doubles, points: Doubles, up: Doubles, tolerance: float, tuning: SupportPlaneTuning
) -> Plane | None:
    """Return the plane among the points `around` an object that its `points` rest on, by RANSAC.

    All are in the optical frame. `up` is the fixed frame's z, which need not be the true vertical,
    and `tolerance` is the depth noise in metres.
    """
    if len(around) < tuning.min_points:
        return None
    random = np.random.default_rng(0)  # A replay must give the same boxes every time.
    triples = around[random.integers(len(around), size=(tuning.trials, 3))]
    planes = np.linalg.pinv(triples).sum(axis=2)
    norms = np.linalg.norm(planes, axis=1)
    inliers = np.abs(1 - around @ planes.T) < tolerance * norms
    shares = inliers.mean(axis=0)

    is_level = -planes @ up > np.cos(tuning.max_level_tilt_rad) * norms
    lowest, middle = np.quantile((1 - points @ planes.T) / norms, [0, 0.5], axis=0)
    # From above, a tall object shows only its top. A wall as far behind it does not carry it.
    radius = np.linalg.norm(points - points.mean(axis=0), axis=1).max()
    max_gap = radius * np.where(is_level, tuning.max_level_gap_radii, tuning.max_gap_radii)
    carries = (shares >= tuning.min_share) & (middle > -tolerance) & (lowest < max_gap + tolerance)
    if not carries.any():
        return None
    best = np.argmax(carries * (shares + is_level))
    plane = _least_squares(around[inliers[:, best]])
    near = np.abs(plane.heights(around)) <= tuning.refit_sigmas * plane.noise
    return _least_squares(around[near])


def _least_squares(points: Doubles) -> Plane:
    """Fit inverse depth to the rays, because a reading's error lies along its ray."""
    depths = points[:, 2]
    solution = np.linalg.lstsq(points / depths[:, None], 1 / depths, rcond=None)[0]
    plane = Plane(np.asarray(solution, np.float64))
    return plane._replace(noise=float(np.median(np.abs(plane.heights(points)))) / NORMAL_MAD)
