"""Tuning values of the store."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StoreTuning:
    """How the store shares its file with other programs."""

    busy_timeout_s: float = 10.0
    """Time to wait for another program that is using the file, before giving up."""
    read_batch_size: int = 2000
    """Number of pictures that are checked in one transaction, or of examples in one batch."""
    merge_batch_size: int = 100
    """Number of lessons that a merge copies in one transaction."""
