"""Tuning values for teaching and learning. `LearningTuning` holds them all.

A radius is `EmbeddingSpace.radius`: how far apart two views of one object may be expected to lie.
"""

from dataclasses import dataclass

from novelty_ros.config.tuning.damage import GoodExampleTuning
from novelty_ros.config.tuning.fitting import (
    CalibrationTuning,
    CovarianceTuning,
    CrossValidationTuning,
    FitTuning,
    StatisticsTuning,
)
from novelty_ros.types.time import SECOND


@dataclass(frozen=True)
class LearnerTuning:
    """When the learner refits the covariance, and when it reports a competing label."""

    refit_share: float = 0.02
    """Until the examples have grown by this share, the covariance waits for a calibration."""
    rival_probability: float = 0.4
    """Another label competes with a lesson if its probability for the view is above this."""


@dataclass(frozen=True)
class ViewSelectionTuning:
    """Which of an object's views go into a lesson."""

    duplicate_distance: float = 0.1
    """Views closer than this, in radii, are stored and taught as one."""
    same_object_distance: float = 0.5
    """Consecutive views closer than this, in radii, show the same object."""
    outlier_distance: float = 0.75
    """A view farther than this from an object's usual view, in radii, may show something else."""
    max_views_per_lesson: int = 16
    """The largest number of one object's views that are selected for a lesson."""


@dataclass(frozen=True)
class RecentViewsTuning:
    """How much the buffer of recent views holds, and how it matches a request to a frame."""

    max_bytes: int = 512 * 2**20
    """The oldest views are dropped when they take more bytes than this."""
    in_view_ns: int = 5 * SECOND
    """A camera that has sent no views for longer than this has nothing in view."""
    stamp_tolerance_ns: int = SECOND // 1000
    """A requested stamp matches a frame whose stamp differs by at most this much."""
    max_frame_gap_ns: int = 2 * SECOND
    """A stamp between two examined frames counts as seen if they are at most this far apart."""
    selection: ViewSelectionTuning = ViewSelectionTuning()


@dataclass(frozen=True)
class ClusteringTuning:
    """How views of unknown objects are grouped, and when a group is announced or dropped."""

    average_linkage: float = 0.8
    """A view or group joins a group if their mean squared distance is below this, in radii²."""
    single_linkage: float = 0.5
    """It also joins if the squared distance of the nearest two views is below this, in radii²."""
    track_linkage: float = 1.0
    """A track leaves its group if its view is farther than this from all the group's views.

    The track has then drifted onto another object. This is a squared distance, in radii².
    """
    min_views_to_announce: int = 3
    """A group is announced only after it has been seen in this many views."""
    min_age_to_announce_ns: int = SECOND
    """A group is announced only after it has been seen over this length of time."""
    forget_after_ns: int = 60 * SECOND
    """Tracks and unannounced groups are dropped when they have not been seen for this long."""
    max_unannounced: int = 300
    """The largest number of unannounced groups that are kept."""
    in_view_ns: int = RecentViewsTuning.in_view_ns
    """Groups that were seen within this time are the last to be evicted."""
    duplicate_distance: float = ViewSelectionTuning.duplicate_distance
    """A group does not store a view that is closer than this, in radii, to one that it has."""
    max_views_per_group: int = ViewSelectionTuning.max_views_per_lesson
    """The number of views that a group stores. Teaching the group makes them one lesson."""


@dataclass(frozen=True)
class ValidationTuning:
    """When a view is left out of a lesson because it is blank, blurred or of another label."""

    crop_side_px: int = 64
    """Sharpness is measured at this size, so that a small, distant view is not called blurred."""
    min_contrast: float = 2.5
    """A crop is blank if its standard deviation is below this many grey levels."""
    min_relative_sharpness: float = 0.45
    """A view is blurred if its sharpness is below this share of the lesson's reference."""
    reference_sharpness_quantile: float = 0.75
    """The reference is this quantile of the sharpness of the lesson's views."""
    duplicate_distance: float = 0.15
    """A view this close to an example, in radii, shows that same object and not a similar one."""
    contradiction_ratio: float = 2.0
    """A view contradicts its label only if its d² to it is this many times that to another."""


@dataclass(frozen=True)
class SelfTrainingTuning:
    """Which unlabelled views the learner may teach itself.

    A ratio is a view's score divided by a label's threshold. Above 1, the view is unknown.
    """

    max_views_per_label: int = 8
    """The largest number of self-taught views that one label may have."""
    max_pool_ratio: float = 2
    """A view is worth keeping as a candidate if its ratio for some label is below this."""
    max_view_ratio: float = 0.8
    """Once a label has a self-taught view, each further view needs a ratio below this."""
    max_committee_ratio: float = 1.25
    """Every augmented copy of a view needs a ratio below this."""
    max_tries_per_round: int = 4
    """The number of candidates for one label that are put to the committee in one round."""
    duplicate_distance: float = CrossValidationTuning.duplicate_distance
    """A view this close, in radii, to a pooled view or to the label's examples adds nothing."""


@dataclass(frozen=True)
class AuditTuning:
    """How the audit searches for mislabelled examples."""

    rounds: int = 4
    """How often the model is refitted, each time with the last round's suspects relabelled."""
    max_peers: int = 256
    """In the first round, an example is compared with at most this many others of its label."""
    min_probability: float = 0.7
    """An example is a suspect if its label is wrong with a higher probability than this.

    It is above one half because losing a hard example costs more than keeping a near miss.
    """
    prior_noise_log_odds: float = -3.0
    """The prior log-odds that a label is wrong."""
    min_noise_log_odds: float = -8
    """The lower bound on the fitted log-odds that a label is wrong."""
    max_noise_log_odds: float = 1
    """The upper bound on the fitted log-odds that a label is wrong."""
    prior_temperature: float = CalibrationTuning.prior_temperature
    """The median of the log-normal prior on the softmax temperature, in squared radii."""
    max_log_temperature_fall: float = 4
    """The natural logarithm of the temperature may lie this far below that of its prior."""
    max_log_temperature_rise: float = 2
    """The natural logarithm of the temperature may lie this far above that of its prior."""
    folds: int = StatisticsTuning.folds
    """The number of cross-validation folds."""
    max_rivals: int = CrossValidationTuning.max_rivals
    """The number of nearest other labels that the softmax includes for each example."""
    covariance: CovarianceTuning = CovarianceTuning()


@dataclass(frozen=True)
class LearningTuning:
    """The tuning values of every learning component."""

    learner: LearnerTuning = LearnerTuning()
    fit: FitTuning = FitTuning()
    recent_views: RecentViewsTuning = RecentViewsTuning()
    clustering: ClusteringTuning = ClusteringTuning()
    validation: ValidationTuning = ValidationTuning()
    self_training: SelfTrainingTuning = SelfTrainingTuning()
    audit: AuditTuning = AuditTuning()
    good_examples: GoodExampleTuning = GoodExampleTuning()
