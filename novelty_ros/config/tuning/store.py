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


@dataclass(frozen=True)
class RedactionTuning:
    """How the boxes of an erased label are painted over in the background pictures."""

    margin_px: int = 2
    """The width of the paint around a box, which covers the object's blurred edge."""
    jpeg_quality: int = 90
    """The quality of the painted picture, from 0 to 100."""
    max_covered_share: float = 0.1
    """The share of another box that may be painted before its example has to rely on its crop."""
