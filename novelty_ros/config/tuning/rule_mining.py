"""Tuning values for proposing rules from a recording (`novelty rules learn`)."""

from dataclasses import dataclass

from novelty_ros.config.tuning.rules import RulesTuning
from novelty_ros.types.time import SECOND


@dataclass(frozen=True)
class MisreadTuning:
    """How to tell what really happened in a recording from what perception misread."""

    max_share: float = 0.05
    """The share of the frames, or of a class's sightings, that may be misread."""
    min_persistent_frames: int = 3
    """A count or a speed is persistent, and so real, only after this many frames in a row."""
    min_persistent_ns: int = SECOND
    """Those frames must also span at least this long."""
    min_mean_run_frames: float = 2
    """If counts stay the same for fewer frames than this on average, nothing is persistent.

    The frames are then unrelated still images, in which a run of equal counts is a coincidence.
    """
    min_frequency_ratio: float = 5
    """Rare counts may be a misreading of similar ones that occur this many times as often."""


@dataclass(frozen=True)
class InvariantTuning:
    """The search for weighted sums of counts that stay constant."""

    min_frame_confidence: float = 0.9
    """A frame is used if its most likely labelling has at least this probability.

    If fewer than half of the frames reach it, the more confident half is used.
    """
    candidates_per_step: int = 40
    """How many count vectors are tried for each new dimension of the subspace."""
    min_agreeing_vectors: int = 3
    """How many distinct count vectors must agree on the weight of a rare label."""
    dimensions_per_extra_vector: int = 4
    """The subspace needs one more supporting count vector for every this many dimensions."""
    max_weight: int = 1000
    """A sum is dropped if one of its integer weights is larger than this in magnitude."""


@dataclass(frozen=True)
class SpeedProposalTuning:
    """How a speed limit is derived from the speeds in a recording."""

    quantile: float = 0.98
    """The share of the measured speeds that is taken to be real. The rest may be noise."""
    headroom: float = 1.25
    """The proposed limit is this many times the highest real speed."""
    min_limit_metres_per_second: float = 0.2
    """The lowest limit that is proposed in m/s."""
    min_limit_pixels_per_second: float = 10
    """The lowest limit that is proposed in px/s."""


@dataclass(frozen=True)
class RuleMiningTuning:
    """All tuning values for proposing rules."""

    min_scenes: int = 10
    """A recording with fewer scenes than this is refused."""
    min_sightings: int = 10
    """How often a class must be seen to get `velocity`, `attribute` or `part_of` proposals."""
    max_combinations: int = 300
    """The largest number of combinations that a proposed `memory` rule may list."""
    max_unknown_share: float = 0.1
    """`contains` and `memory` are proposed only if at most this share of frames has unknowns."""
    misread: MisreadTuning = MisreadTuning()
    """How misreadings are recognised."""
    invariants: InvariantTuning = InvariantTuning()
    """The values for `sum` proposals."""
    speed: SpeedProposalTuning = SpeedProposalTuning()
    """The values for `velocity` proposals."""
    rules: RulesTuning = RulesTuning()
    """How scenes are interpreted. It should match the monitor that will check the rules."""
