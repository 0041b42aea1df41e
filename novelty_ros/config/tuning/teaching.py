"""Tuning values of the `TeachingService`, and of `novelty adapt`."""

from dataclasses import dataclass

from novelty_ros.config.tuning.learning import LearningTuning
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
    learning: LearningTuning = LearningTuning()


@dataclass(frozen=True)
class AdaptTuning:
    """How `novelty adapt` reads a recording."""

    max_candidates: int = 2000
    """Number of the latest distinct views of the recording that are considered."""
    folder_fps: float = 0.1
    """Frame rate for a folder of pictures: so low that nothing is tracked between them."""
