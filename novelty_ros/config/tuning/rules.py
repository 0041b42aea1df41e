"""Tuning values for checking rules against scenes."""

from dataclasses import dataclass

from novelty_ros.types.time import SECOND


@dataclass(frozen=True)
class BeliefTuning:
    """How an object's novelty becomes the probability that it is a taught object."""

    state_exponent: float = 4
    """The odds of the state `unknown` are the novelty's odds, n / (1 - n), raised to this power."""


@dataclass(frozen=True)
class LabellingTuning:
    """How rules about all objects together (`contains`, `memory`, `sum`) weigh uncertain labels."""

    max_labellings: int = 512
    """Up to this many labellings are enumerated. If there are more, this many are sampled.

    With 512 samples, a probability is right to about 0.02.
    """
    min_probability: float = 1e-9
    """An object's label is left out of the labellings unless its probability is above this."""


@dataclass(frozen=True)
class PartOfTuning:
    """When one box counts as lying within another.

    The measure is intersection over the smaller box (IoS), from 0 to 1. The probability rises
    linearly between the two values.
    """

    min_ios: float = 0.6
    """The IoS up to which a part is certainly not within a whole."""
    certain_ios: float = 0.9
    """The IoS from which a part is certainly within a whole."""


@dataclass(frozen=True)
class SpeedLimitTuning:
    """When a measured speed breaks a `velocity` rule."""

    confidence_sigmas: float = 1.645
    """How many standard deviations a speed must be above the limit; 1.645 is 95% confidence.

    The margin is needed because every frame gives noise another chance to exceed the limit.
    """
    rough_sigmas: float = 0.84
    """How many standard deviations a rough speed must be under the limit; 0.84 is 80% sure."""
    min_jump_speed_ratio: float = 1.5
    """A single step counts as a jump if it is over this many times the object's steady speed."""


@dataclass(frozen=True)
class CrossingTuning:
    """When an object has crossed a line, and when a crossing may have been missed.

    A box's size is the square root of its area.
    """

    margin: float = 0.15
    """How far a centre must be from the line to be on one side of it, in box sizes."""
    min_margin_px: float = 5
    """The least such distance."""
    max_lost_ns: int = 4 * SECOND
    """An object that has vanished may come back within this time, under its own or a new id."""
    stray_speed: float = 1.0
    """Box sizes per second by which it may meanwhile go further than its last speed takes it."""
    max_blind_ns: int = SECOND // 2
    """In a longer blind period, an object may have come, crossed and gone unseen."""


@dataclass(frozen=True)
class DebounceTuning:
    """When what single scenes show becomes a violation, and when that ends."""

    standalone_gap_ns: int = 3 * SECOND // 4
    """A scene that comes at least this long after the last one needs no confirmation.

    Such a scene is taken to be a separate still image, as from a triggered camera.
    """
    min_appearances: int = 3
    """A fault that comes and goes is a violation once it has appeared this many times."""
    max_looks_between: int = 15
    """Earlier appearances are forgotten after more than this many looks without the fault."""
    max_dropout_share: float = 0.5
    """A fault may be absent for this share of a rule's `for` without restarting it."""
    max_dropout_ns: int = SECOND
    """The upper limit of that absence."""
    min_present_share: float = 1 / 3
    """`for` also restarts once the fault was present for less than this share of its time."""


@dataclass(frozen=True)
class ClassNameTuning:
    """When a class that a detector has not given yet is taken to be misspelt."""

    min_similarity: float = 0.8
    """The least similarity to a class that it has given, as the ratio of Python's difflib."""
    max_remembered: int = 1000
    """The number of distinct classes that are remembered for one camera."""


@dataclass(frozen=True)
class RulesTuning:
    """All tuning values of the monitor. Rule kinds read them from `SceneContext.tuning`."""

    certain_score: float = 0.8
    """A rule that the shown objects break is `violated` from this score, and `no_data` below it."""
    debounce: DebounceTuning = DebounceTuning()
    """How scenes confirm each other, and how `for` is timed."""
    class_names: ClassNameTuning = ClassNameTuning()
    """How a misspelt class is noticed."""
    belief: BeliefTuning = BeliefTuning()
    """How novelty becomes a probability."""
    labelling: LabellingTuning = LabellingTuning()
    """The values for `contains`, `memory` and `sum` rules."""
    part_of: PartOfTuning = PartOfTuning()
    """The values for `part_of` rules."""
    speed_limit: SpeedLimitTuning = SpeedLimitTuning()
    """The values for `velocity` rules."""
    crossing: CrossingTuning = CrossingTuning()
    """The values for `crossing` rules."""
