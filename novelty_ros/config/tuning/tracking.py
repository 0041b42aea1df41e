"""Tuning values of the tracker.

A box's size is the square root of its area. Distances between embeddings are in backbone radii.
Colour distances are Hellinger distances, from 0 to 1.
"""

from dataclasses import dataclass

from novelty_ros.config.tuning.geometry import (
    NewcomerTuning,
    PixelVelocityTuning,
    WorldVelocityTuning,
)
from novelty_ros.types.time import SECOND


@dataclass(frozen=True)
class FrameTimeTuning:
    """Which changes of the stamp count as a break in time, after which all tracks restart."""

    max_gap_ns: int = 2 * SECOND
    """A stamp that advances by more than this is a break."""
    max_jitter_ns: int = SECOND // 5
    """A stamp that goes back by more than this is a break."""


@dataclass(frozen=True)
class OpticalFlowTuning:
    """How the motion of the camera and of each box is measured between two frames."""

    working_side: int = 480
    """Frames are shrunk until their longer side has at most this many pixels."""
    correlation_downscale: int = 3
    """Factor by which the frames are shrunk further for phase correlation."""
    noise_level: float = 4
    """Nothing has moved if no pixel of those further shrunk frames differs by more grey levels."""
    min_correlation_peak: float = 0.2
    """Peak response, from 0 to 1, above which the result of phase correlation is used."""
    max_unexplained_share: float = 0.5
    """It is also used only if it leaves less than this of the frames' squared difference."""
    camera_grid_side: int = 10
    """Number of points along each side of the grid that measures the camera's motion."""
    camera_grid_extent: float = 0.9
    """Fraction of the image's width and height that this grid covers."""
    box_grid_side: int = 5
    """Number of points along each side of the grid that measures a box's motion."""
    box_grid_extent: float = 0.6
    """Fraction of the box's width and height that this grid covers."""
    window_side: int = 13
    """Side of the Lucas-Kanade window, in pixels of the shrunk frame."""
    max_pyramid_level: int = 4
    """Number of pyramid levels above the shrunk frame."""
    max_point_error: float = 20
    """A point is dropped if its window differs between the frames by this many grey levels."""
    max_return_distance: float = 1.5
    """It is also dropped if, tracked backwards, it misses its start by this many shrunk pixels."""
    min_points: int = 4
    """Number of tracked points that a grid needs to give a motion."""


@dataclass(frozen=True)
class LightingChangeTuning:
    """When two consecutive frames count as the same scene in another light."""

    min_level_shift: float = 10
    """Levels by which half of the image must have become brighter, or darker, in some channel."""
    max_grey_chroma: float = 8
    """An image is grey if its channels differ by fewer levels everywhere, and coloured at twice."""
    min_edge_similarity: float = 0.6
    """Correlation of the gradient magnitudes above which two frames show the same scene."""


@dataclass(frozen=True)
class GalleryTuning:
    """How many embeddings a track keeps, and what the distances between them mean."""

    capacity: int = 8
    """Number of recent embeddings that are kept."""
    max_stable_step: float = 0.3
    """The appearance is stable while consecutive embeddings are closer than this."""
    stable_steps: int = 3
    """Number of latest steps between embeddings that must be that small."""
    min_abrupt_step: float = 0.45
    """Distance between consecutive embeddings above which the object may have been swapped."""
    usual_step_factor: float = 1.5
    """That distance must also be this multiple of the object's usual one."""


@dataclass(frozen=True)
class AssociationTuning:
    """The costs and gates for matching boxes to tracks. A cost is a negative log-likelihood."""

    max_cost: float = 9.0
    """A track and a box that cost this much or more are two objects."""
    max_age_ns: int = 4 * SECOND
    """A track that has had no box for longer than this is lost."""

    centre_std: float = 0.15
    """Standard deviation of a box's centre, in box sizes."""
    velocity_std: float = 0.35
    """Box sizes per second by which an object strays from its predicted path."""
    unknown_velocity_std: float = 2.5
    """Box sizes per second by which an object with no velocity yet strays from its position."""
    stop_cost: float = 1.0
    """Cost of assuming that the object has stopped, instead of moving on."""
    stop_cost_after_miss: float = 4.0
    """The same cost for a track that had no box in the previous frame."""

    size_history: int = 5
    """A track's width and height are the medians over this number of its latest boxes."""
    log_width_std: float = 0.25
    """Standard deviation of the logarithm of a box's width."""
    log_height_std: float = 0.15
    """Standard deviation of the logarithm of a box's height."""
    clipped_size_std_factor: float = 3
    """Factor on both for a box at the image's edge, which grows quickly as its object enters."""
    max_size_cost: float = 4
    """Upper limit of the cost of a change in size."""
    class_change_cost: float = 1.0
    """Cost of a box whose detector class differs from that of the track's latest box."""
    low_confidence_cost: float = 3.0
    """Cost of a low-confidence box."""
    low_confidence_max_age_ns: int = SECOND // 2
    """A low-confidence box cannot continue a track that has been missing for longer than this."""

    colour_history: int = 10
    """A track's colours are the mean over this number of its latest boxes."""
    colour_weight: float = 14
    """Cost for each unit of colour distance."""
    neutral_colour_distance: float = 0.45
    """A larger colour distance counts against a pair, and a smaller one counts for it."""
    embedding_weight: float = 10
    """Cost for each unit of embedding distance."""
    neutral_embedding_distance: float = 0.65
    """A larger embedding distance counts against a pair, and a smaller one counts for it."""
    embedding_distance_floor: float = 0.25
    """A smaller embedding distance earns no more than this one."""
    crowded_weight: float = 0.5
    """Factor on the colour and embedding costs of a box that overlaps another."""

    max_embedding_distance: float = 1.05
    """A box that is further than this from all of a track's recent embeddings cannot match it."""
    max_stable_embedding_distance: float = 0.7
    """The same gate for a track with a stable appearance and a box of the same size."""
    max_same_size_log_ratio: float = 0.2
    """Two boxes have the same size if the logarithms of their sides differ by less than this."""
    max_drift: float = 1.25
    """A box that is further than this from a track's first embedding cannot match it."""
    max_fixed_box_drift: float = 0.5
    """The same gate for a zone or a whole frame. Beyond it, the contents get a new id."""

    jump_extra_cost: float = 2
    """A jump of any length costs `max_cost` plus this, so only a close likeness makes up for it."""
    max_jump_gap_ns: int = SECOND // 2
    """A track may jump if it had a box within this time, or in the previous frame."""
    max_jump_embedding_distance: float = 0.5
    """Embedding distance below which a track may jump to a box."""


@dataclass(frozen=True)
class TrackTuning:
    """How much history one track keeps, and what it concludes from it."""

    max_observations: int = 200
    """Number of boxes that a track keeps when it is rewound."""
    frames_to_confirm: int = 5
    """Number of frames in a row that confirm a track with only low-confidence boxes."""
    crowded_frames_to_confirm: int = 15
    """The same number, which must be no lower, if those boxes overlap another box."""
    max_coasting_ns: int = SECOND // 2
    """Time for which an object that the detector misses may be kept by its appearance alone."""
    max_coasting_frames: int = 15
    """The same limit in frames. The first limit to be reached applies."""
    min_colour_change: float = 0.65
    """Colour distance from the embedded crop above which a box shows something else."""
    prediction_window_ns: int = SECOND
    """The velocity that predicts the next box is fitted over this time."""
    jump_context_frames: int = 6
    """Number of boxes from before the velocity window that are searched for a jump's start."""
    min_spanning_sigmas: float = 5
    """A box that spans the image has a speed only this many standard deviations above zero."""
    pixel_velocity: PixelVelocityTuning = PixelVelocityTuning()
    world_velocity: WorldVelocityTuning = WorldVelocityTuning()


@dataclass(frozen=True)
class TrackerTuning:
    """All tuning values of one `Tracker`."""

    max_frame_records: int = 60
    """Number of frames that are kept, to be tracked again when an inference result arrives."""
    max_tracks: int = 2000
    """Number of tracks that are kept. Those that have been missing for longest are evicted."""
    min_same_motion_iou: float = 0.8
    """When a frame is tracked again, a box with this IoU takes over another's measured motion."""
    min_crowded_overlap: float = 0.15
    """IoU with another box above which a box is crowded. For a low-confidence box it is IoS."""
    association: AssociationTuning = AssociationTuning()
    optical_flow: OpticalFlowTuning = OpticalFlowTuning()
    lighting_change: LightingChangeTuning = LightingChangeTuning()
    newcomers: NewcomerTuning = NewcomerTuning()
    gallery: GalleryTuning = GalleryTuning()
    track: TrackTuning = TrackTuning()
