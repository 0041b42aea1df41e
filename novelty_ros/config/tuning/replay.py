"""Tuning values for checking a replay against a scenario, and for drafting a scenario."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScenarioCheckTuning:
    """How a scenario's expectations are checked."""

    max_overrun_s: float = 1.0
    """Time by which an expectation may outlast the recording, before it fails as cut off."""
    min_gap_s: float = 0.5
    """The time between two frames is a gap if it is longer than this."""
    min_gap_intervals: float = 3
    """A gap must also be longer than this multiple of the usual time between two frames."""
    max_mismatch_kinds: int = 100
    """Number of different mismatches that are counted, to report the most frequent one."""


@dataclass(frozen=True)
class DetectionsFileTuning:
    """When a file of detections does not seem to fit its recording."""

    min_covered_share: float = 0.9
    """A file is reported if its last box comes before this share of the frames."""


@dataclass(frozen=True)
class ScenarioDraftTuning:
    """How much tolerance a drafted scenario leaves, so that a similar run passes it too."""

    max_gap_s: float = 0.35
    """Longest interruption of a condition that does not split its interval in two."""
    margin_s: float = 0.2
    """Time that is cut from each end of an interval."""
    min_duration_s: float = 0.5
    """Shortest interval that is written, after the margins are cut."""
    share_margin: float = 0.1
    """Amount by which the expected share of frames is lower than the observed share.

    Half of it is the share of frames that may show fewer objects than the drafted `min`.
    """
    min_share: float = 0.5
    """Lowest expected share of frames for which an expectation is written."""
    max_intervals: int = 200
    """Most expectations about steady intervals, and most intervals in one `violated` list."""
