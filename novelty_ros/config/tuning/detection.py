"""Tuning values for choosing a frame's boxes, and for preparing their crops."""

from dataclasses import dataclass

from novelty_ros.config.tuning.geometry import PixelVelocityTuning
from novelty_ros.types.time import SECOND


@dataclass(frozen=True)
class ExternalSourceTuning:
    """Which of another detector's boxes count as low-confidence.

    All thresholds are relative, because each detector scores on its own scale.
    """

    min_score_over_median: float = 0.7
    """Fraction of the detector's median score below which a box has low confidence."""
    score_history: int = 500
    """Number of recent scores over which the median is taken."""
    duplicate_score_ratio: float = 0.9
    """A duplicate scores under this fraction of the score of another box of its class."""
    duplicate_ios: float = 0.5
    """IoS with that other box above which the weaker box is a duplicate."""


@dataclass(frozen=True)
class MergeTuning:
    """How the detector's proposals are merged with the boxes that are being tracked."""

    min_match_iou: float = 0.5
    """IoU above which two boxes show the same object."""
    min_nested_ios: float = 0.6
    """IoS above which two boxes of the same detector class show the same object."""
    max_missed_iou: float = 0.25
    """A tracked object was missed if its IoU with every detected box is below this."""
    min_unchanged_box_iou: float = 0.85
    """A still object is embedded again if its IoU with the box that was embedded is below this."""


@dataclass(frozen=True)
class OcclusionTuning:
    """Which other objects are painted out of a box's crop."""

    max_area_ratio: float = 0.6
    """An occluder's area is below this fraction of the area of the box that it occludes."""


@dataclass(frozen=True)
class CutoutTuning:
    """How GrabCut replaces the background of a photo that is being taught."""

    working_side: int = 128
    """Side of the square to which the crop is resized, in pixels."""
    border_px: int = 7
    """Width of the border that is surely background. The crop's margin must be a little wider."""
    iterations: int = 2
    """Number of GrabCut iterations."""
    min_foreground_fraction: float = 0.1
    """The cutout is discarded if the object covers a smaller fraction of the crop than this."""
    background_greys: tuple[int, ...] = (90, 150, 210)
    """Grey levels from which the new background is chosen."""


@dataclass(frozen=True)
class ExternalScenesTuning:
    """How the stand-alone monitor builds scenes from another detector's boxes and ids."""

    max_candidates: int = 3
    """Number of classes that are kept for each box."""
    max_gap_ns: int = 2 * SECOND
    """An id that has not been seen for longer than this starts a new track."""
    min_waypoints: int = 5
    """Number of boxes that a track keeps, even if they are older than two velocity windows."""
    pixel_velocity: PixelVelocityTuning = PixelVelocityTuning()
