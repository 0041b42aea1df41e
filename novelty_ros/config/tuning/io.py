"""Tuning values for the synchronisation of a camera's topics."""

from dataclasses import dataclass

from novelty_ros.types.time import SECOND


@dataclass(frozen=True)
class SensorSyncTuning:
    """How long an image waits for the messages that belong to it, and how many are buffered."""

    max_wait_ns: int = SECOND // 2
    """How long an image waits for a depth image or a transform that is on its way."""
    depth_tolerance_ns: int = SECOND // 50
    """Largest difference between the stamps of an image and of its depth image."""
    queue_size: int = 90
    """Buffered messages for each topic, so that a detector may lag 3 s behind a 30 Hz camera."""


@dataclass(frozen=True)
class ImportTuning:
    """Which boxes of a data set become examples."""

    min_side_px: float = 2.0
    """A thinner box shows too little. It is neither an example nor background."""
