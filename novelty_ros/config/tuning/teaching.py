"""Tuning values of the `TeachingService`, and of `novelty adapt`."""

from dataclasses import dataclass

from novelty_ros.config.tuning.learning import LearningTuning, RecentViewsTuning
from novelty_ros.types.time import SECOND


@dataclass(frozen=True)
class TeachingTuning:
    """How often the teaching service does its background work, and how much it keeps for that."""

    self_training_interval_ns: int = 2 * SECOND
    """Shortest time between two rounds of self-training."""
    max_candidates: int = 300
    """Number of the latest unlabelled views that self-training chooses from."""
    save_groups_interval_ns: int = 30 * SECOND
    """Time between saves of the groups' further views. A new group is saved at once."""
    background_frames: int = 4
    """Number of frames that a lesson over several seconds learns as background."""
    learning: LearningTuning = LearningTuning()


@dataclass(frozen=True)
class RecentFramesTuning:
    """Which frames perception keeps of each camera, so that a teacher can point into them."""

    keep_for_s: float = 5.0
    """A frame is dropped when another arrives this much later."""
    max_bytes: int = 256 * 2**20
    """The oldest frames are dropped when all take more bytes than this. The newest one stays."""
    stamp_tolerance_ns: int = RecentViewsTuning().stamp_tolerance_ns
    """A requested stamp matches a frame whose stamp differs by at most this much."""


@dataclass(frozen=True)
class PointingTuning:
    """What a teacher's point or box means."""

    min_box_side_px: float = 4
    """A box with a shorter side than this shows nothing that could be learned."""
    min_unmoved_iou: float = 0.85
    """An object of a sent picture is one that is still in view, if their boxes have this IoU."""
    edge_tolerance_px: float = 1
    """A box may reach this far outside the frame, which allows for rounding."""
    min_found_iou: float = 0.5
    """IoU above which a box of a "not this" lesson means an object that was found."""


@dataclass(frozen=True)
class DerivingTuning:
    """How the live learner has its stored pictures outlined."""

    store_interval_ns: int = 10 * SECOND
    """Time between two writes of the results. Each write makes the learner rebuild its model."""


@dataclass(frozen=True)
class AdaptTuning:
    """How `novelty adapt` reads a recording."""

    max_candidates: int = 2000
    """Number of the latest distinct views of the recording that are considered."""
    folder_fps: float = 0.1
    """Frame rate for a folder of pictures: so low that nothing is tracked between them."""
