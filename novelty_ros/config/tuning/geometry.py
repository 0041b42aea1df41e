"""Tuning values for positions, velocities and the TF buffer."""

import math
from dataclasses import dataclass

from novelty_ros.types.time import SECOND


@dataclass(frozen=True)
class SupportPlaneTuning:
    """How the surface under an object is found among the points around it."""

    trials: int = 96
    """Number of random triples of points whose planes are tried."""
    min_points: int = 30
    """With fewer readings around the object, no surface is looked for."""
    min_share: float = 0.2
    """Fraction of those readings that must lie on the surface."""
    max_level_tilt_rad: float = math.radians(20)
    """A surface that is tilted less than this in the fixed frame is level, and is preferred."""
    max_level_gap_radii: float = 8
    """How far an object's lowest visible point may be above a level surface, in its own radii."""
    max_gap_radii: float = 2
    """The same for any other surface, which may be a wall behind the object."""
    refit_sigmas: float = 2.5
    """The plane is fitted again to the readings within this many standard deviations of it."""


@dataclass(frozen=True)
class BoxFitTuning:
    """How an oriented box is fitted to a mask. A cell is a step of the grid that samples it."""

    points: int = 1000
    """A large mask is sampled on a grid with one to four times this many points on it."""
    min_points: int = 8
    """With fewer readings on the object, no box is fitted."""
    edge_cells: float = 2.5
    """Readings this close to the mask's edge may be of the object or of its background."""
    max_edge_slope: float = 2
    """Such a reading is the object's if its depth changes by less than this many cells per cell."""
    min_step_cells: float = 6
    """A reading is on a step if the depths next to it differ by this many cells."""
    ring_cells: int = 20
    """The surface under the object is looked for up to this far from the mask."""
    max_depth_spans: float = 1.5
    """A reading is not the object's if it is off the median by this many times its visible size."""
    noise_sigmas: float = 2.5
    """Heights are equal if they differ by less than this many times the surface's noise."""
    moved_sigmas: float = 0.8
    """A reading of the top is dropped if it is low by more than this many times that noise."""
    min_noise_m: float = 0.0011
    """This is added to both tolerances. It is just over the usual step of a depth image."""
    top_quantile: float = 0.98
    """The object's top is the median of the heights that are equal to this quantile, or higher."""
    min_view_angle_rad: float = math.radians(6)
    """A face that the camera sees at a flatter angle than this cannot be measured."""
    outlier_share: float = 0.004
    """Fraction of the points that may lie outside each side of the box."""
    yaw_steps: int = 90
    """Number of angles that are tried within a quarter turn."""
    min_overhead_angle_rad: float = math.radians(45)
    """An object on the ground counts as lying flat if the camera looks down this steeply at it."""
    support: SupportPlaneTuning = SupportPlaneTuning()


@dataclass(frozen=True)
class PositionTuning:
    """How a box is located in metres, and the noise that is assumed for the result."""

    depth_grid_side: int = 24
    """Number of points along each side of the grid on which a box's depth is read."""
    depth_grid_extent: float = 0.6
    """Fraction of the box's width and height that the grid covers, around its centre."""
    min_valid_depth_fraction: float = 0.3
    """With a smaller fraction of valid readings, they are likely of what is behind the object."""
    nearest_surface_quantile: float = 0.2
    """The object is the nearest surface that has this fraction of the readings."""
    thickness_per_metre: float = 0.05
    """Readings of one object may differ by this fraction of its depth, plus the depth noise."""
    thickness_sigmas: float = 4
    """Number of standard deviations of depth noise that are added to that thickness."""
    min_ray_slope: float = 0.03
    """Downward slope below which a ray meets the ground too far away to give a position."""
    box_std_px: float = 1
    """Constant part of the standard deviation of a box's centre or edge, in pixels."""
    box_std_fraction: float = 0.02
    """The part of that standard deviation that grows with the box, as a fraction of its side."""
    depth_std_m: float = 0.005
    """Constant part of the standard deviation of a depth reading, in metres."""
    depth_std_quadratic: float = 0.003
    """The part that grows with the depth's square, as for a stereo camera, in 1/metre."""
    box: BoxFitTuning = BoxFitTuning()


@dataclass(frozen=True)
class PixelVelocityTuning:
    """How a box's velocity in the image is fitted, and when the box counts as having jumped."""

    window_ns: int = SECOND // 2
    """The line is fitted to the boxes within this time of the latest one."""
    min_span_ns: int = SECOND // 20
    """Boxes that span less time than this give no velocity."""
    prior_centre_std: float = 0.03
    """Least noise assumed for a box's centre, as a fraction of the square root of its area."""
    outlier_variance_ratio: float = 5
    """One box is left out of the fit if it multiplies the variance by more than this."""
    min_jump_report_frames: int = 3
    """A jump is reported for this number of boxes, or for `window_ns` if that holds more."""
    max_jump_interval_ratio: float = 2
    """A step is a gap, not a jump, if it outlasts `window_ns` and this multiple of the next."""
    min_jump_sigmas: float = 3
    """Standard deviations by which two positions must differ for a jump to be given in metres."""


@dataclass(frozen=True)
class NewcomerTuning:
    """For how long a new object needs no speed."""

    max_age_ns: int = SECOND // 2
    """An object is new for this long after it was first seen."""
    max_lost_ns: int = 2 * SECOND
    """No object is new for this long after one that was seen in a single frame."""


@dataclass(frozen=True)
class WorldVelocityTuning:
    """How an object's velocity in metres per second is fitted, and when it is reported."""

    short_window_ns: int = SECOND
    """The first fit uses the positions within this time of the latest one."""
    long_window_ns: int = 3 * SECOND
    """The window of a second fit, for an object that the first cannot tell from a still one."""
    min_positions: int = 3
    """Number of positions that a velocity needs. Two give only a rough speed."""
    min_span_ns: int = SECOND // 20
    """Positions that span less time than this give no speed."""
    max_still_speed: float = 0.1
    """An object is still below this speed, in m/s, if the fit's error is under twice as much."""
    min_moving_sigmas: float = 5
    """Mahalanobis distance of the velocity from zero above which an object is moving."""
    max_disagreement_sigmas: float = 2.5
    """The second fit is used only within this Mahalanobis distance of the first."""
    max_height_ratio: float = 1.35
    """A measurement whose height is off by a larger factor is of an occluder, or of a part."""
    min_noise_fraction: float = 0.25
    """Fraction of the modelled variance that is kept, however well a line fits a few positions."""
    height_std_fraction: float = 0.03
    """Fraction by which an object's measured height varies under the modelled noise."""


@dataclass(frozen=True)
class TfBufferTuning:
    """How long transforms are kept, and when they may be interpolated."""

    history_ns: int = 10 * SECOND
    """Time for which a transform is kept."""
    max_interpolation_gap_ns: int = SECOND // 2
    """Longest time between two differing transforms for which poses are interpolated."""
    max_reordering_ns: int = SECOND
    """A transform that is older than the newest by more than this means that time jumped back."""
    max_lag_ns: int = SECOND
    """Transforms that lag further behind an image than this are not worth waiting for."""
    max_frames: int = 5000
    """Number of child frames that are kept. Frames with moving transforms are evicted first."""
    max_samples: int = 20_000
    """Number of transforms that are kept for each child frame."""
