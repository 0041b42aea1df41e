"""Tuning values for fitting the model to the examples, and for recognising views with it.

A radius is `EmbeddingSpace.radius`: how far apart two views of one object may be expected to lie.
docs/methods.md gives the formulas in which these values appear.
"""

import math
from dataclasses import dataclass, field, replace

from novelty_ros.config.tuning.search import CutoutTuning, PatchBankTuning
from novelty_ros.types.embeddings import COLOUR_DIMENSIONS, EmbeddingSpace


@dataclass(frozen=True)
class StatisticsTuning:
    """How the examples are split into folds, and how many of them stay in memory."""

    folds: int = 10
    """The number of cross-validation folds. All views of a lesson are in the same fold."""
    sample_size: int = 4096
    """The number of examples kept in memory. The labels share it equally, within the next two."""
    min_sample_per_label: int = 8
    """Each label may keep this many examples, however many labels there are."""
    max_sample_per_label: int = 256
    """No label keeps more examples than this."""
    max_counterexamples_per_label: int = 128
    """The number of each label's latest counterexamples that are in the model."""


@dataclass(frozen=True)
class CovarianceTuning:
    """How the within-class covariance is shrunk towards an isotropic prior.

    The prior stops near-duplicate views from making the covariance too narrow.
    """

    scatter_weight: float = 6
    """The weight of the measured scatter, relative to the prior."""
    prior_examples: int = 300
    """The number of examples at which the measured scatter gets half of its full weight."""
    steady_colour_variance: float = math.inf
    """If the colours of a label's views vary by this squared distance, colour counts half."""
    colour_dimensions: int = COLOUR_DIMENSIONS
    """The number of values at the end of an embedding that are its colour histogram."""


@dataclass(frozen=True)
class CrossValidationTuning:
    """Which examples are held out, and what is recorded about them."""

    duplicate_distance: float = 0.25
    """A view this close to one in another lesson, in radii, cannot really be held out."""
    max_duplicate_share: float = 0.75
    """If a larger share of a label's views are such duplicates, none of its views is held out."""
    max_rivals: int = 64
    """The number of nearest other labels whose margins are recorded for each view."""


@dataclass(frozen=True)
class LookAlikeTuning:
    """How the prior threshold narrows for a label that the other labels resemble.

    The distances are mean squared distances from its mean to their examples, in squared radii.
    """

    weight: float = 1
    """The share of the way to the narrow threshold that a prior may move. With 0 it never does."""
    near_distance: float = 1.1
    """The distance below which the narrow threshold fully applies."""
    far_distance: float = 1.25
    """The distance above which the labels are of different kinds, and the prior does not narrow."""
    next_example_share: float = 0.7
    """The narrow threshold is this share of the d² expected of the next example, plus the next."""
    prior_share: float = 0.15
    """The share of the threshold for a single view that is added, since few examples say little."""
    spread_weight: float = 6
    """The threshold falls by at most this times the spread, so near duplicates do not narrow it."""


@dataclass(frozen=True)
class CalibrationTuning:
    """The priors for thresholds and temperature, and how fast held-out lessons replace them."""

    prior_false_alarm_rate: float = 0.05
    """The share of one object's views that lie more than one radius apart."""
    prior_log_std: float = 0.25
    """The standard deviation of the logarithm of their squared distances, in that tail."""
    spread_weight: float = 1.6
    """A prior threshold falls by this factor times the spread of the label's examples."""
    min_prior_share: float = 0.45
    """The lowest prior threshold, as a share of the prior threshold for a single view."""
    next_example_margin: float = 1.15
    """A prior threshold stays above this multiple of the d² expected of the next example."""
    look_alikes: LookAlikeTuning = LookAlikeTuning()
    """How a prior threshold narrows among labels that resemble each other."""
    max_threshold: float = 1.5
    """The highest measured threshold, in squared radii. Above it, unrelated objects are known."""
    max_deviations: float = math.inf
    """Limit on a measured threshold, in robust deviations above the median of the log scores.

    With it, a few cut-off or wrongly labelled examples cannot make look-alikes known.
    """
    label_scale_weight: float = 0
    """How far a measured threshold follows its own label's scores. With 0 all labels share one."""
    label_scale_prior_lessons: float = 2
    """A label's scale is shrunk towards 1 as if it had this many more lessons that are average."""
    alarms_to_raise: float = 1.5
    """A threshold above the prior gets half weight once this many held-out lessons exceed it."""
    alarms_to_lower: float = 4
    """A threshold below the prior gets half weight once this many held-out lessons exceed it."""
    lessons_to_lower: int = 3
    """A label needs this many held-out lessons before a lower threshold fully applies to it."""
    prior_temperature: float = 0.04
    """The median of the log-normal prior on the softmax temperature, in squared radii."""
    log_temperature_range: float = 4
    """The natural logarithm of the temperature may differ from that of its prior by this much."""


@dataclass(frozen=True)
class PseudoLabelTuning:
    """How far self-taught examples move the class means."""

    shared_weight: float = 1.5
    """Every label gets the mean of the self-taught views, weighted as up to this many examples."""
    max_weight_ratio: float = 2
    """A label's self-taught views weigh at most this many times its taught examples.

    The bound keeps the taught examples known.
    """


@dataclass(frozen=True)
class RelativeMahalanobisTuning:
    """How strongly d² is divided by t², the squared distance under one Gaussian of all examples.

    t² has no unit, and is 1 for a typical example.
    """

    prior_labels: int = 3
    """With this many other labels, the exponent of t² is one half. It tends to 1 with more."""
    min_divisor: float = 0.1
    """A smaller t² is raised to this value."""
    max_divisor: float = 2.5
    """The cap on t² while there are few labels."""
    cap_floor: float = 1.4
    """The value that the cap on t² falls towards as labels are added."""
    cap_decay_labels: float = 40
    """The cap on t² lies above `cap_floor` by this number divided by the number of labels."""


@dataclass(frozen=True)
class KNFSTTuning:
    """The size, regularisation and scale of the kernel null Foley-Sammon transform."""

    max_examples: int = 2048
    """The number of examples kept. The labels share it equally, and each has at least one."""
    ridge: float = 1e-4
    """Added to the kernel matrix's diagonal, or a repeated frame would make it singular."""
    origin_score: float = 0.5
    """The score, in squared radii, of a view whose kernel value is zero for every example."""
    gaussian_width: float = 2.0
    """The Gaussian kernel is exp(-d² / width), with this width in squared radii."""


@dataclass(frozen=True)
class RecognitionTuning:
    """How a fitted model turns scores into a recognition.

    The model message does not carry these values. A process that receives the message gives its
    own to `read_model`.
    """

    max_candidates: int = 3
    """The number of most probable labels that a recognition lists."""
    max_contenders: int = 12
    """The number of most probable labels among which an object's size may decide."""
    min_contender_odds: float = 1e-3
    """Size cannot decide for a label that is less probable than this, relative to the best."""
    novelty_steepness: float = 4
    """The odds of novelty are (score / threshold) to this power.

    With 4, half the threshold gives a novelty of 0.06, and twice the threshold gives 0.94.
    """
    background_distance: float = 0.55
    """A view this close to a taught background view, in radii, is background.

    It is far tighter than a label's threshold, because background is never reported again.
    """
    min_background_share: float = 0.5
    """An object is background if at least this share of its views are."""
    colour_dimensions: int = COLOUR_DIMENSIONS
    """The number of values at the end of an embedding that are its colour histogram."""
    patch_weight: float = 0.5
    """A label's OOD score rises by this times the shortfall of its patches, when labels compete."""
    patch_tolerance: float = 0.01
    """A shortfall up to this is ignored, since patches also vary with their place in the frame."""
    clear_patch_margin: float = 0.07
    """Margin by which an object's patches should resemble its label more than the background."""
    chance_similarity: float = 0.6
    """The background counts as at least this similar, since unrelated patches often are."""
    patch_margin_weight: float = 4
    """The logarithm of its novelty score rises by this times whatever it lacks of that margin."""


@dataclass(frozen=True)
class JointTuning:
    """How a picture's other objects move the threshold for one of them."""

    tail_exponent: float = 0.15
    """A measured threshold rises by r to this power when the false-alarm rate is divided by r."""
    min_objects: int = 4
    """The number of objects whose median score may lower a prior threshold."""
    max_over_median: float = 4
    """A prior threshold falls towards this multiple of that median."""
    min_prior_factor: float = 0.75
    """It falls by no more than this factor, since one object may show another side."""


@dataclass(frozen=True)
class SizeTuning:
    """How lengths decide between labels. Lengths are natural logarithms, so 0.05 is about 5%."""

    prior_std: float = 0.05
    """The standard deviation of a label's length, before its lessons show one."""
    prior_lessons: float = 1
    """The prior, and the labels' median variance, each weigh as this many lessons."""
    min_std: float = 0.02
    """The noise that is assumed on top, however well the lessons agree."""
    max_std: float = 0.15
    """A label whose length varies by more than this has no reliable size."""
    min_typical_share: float = 0.8
    """If this share of a label's lengths are that close to their median, the rest are ignored."""
    outlier_share: float = 0.02
    """The share of objects whose length is arbitrary, since they are hidden or badly outlined."""
    log_range: float = 2.4
    """The range of such a length, and of a picture's scale once the camera has moved."""
    scale_steps: int = 161
    """The number of scales in that range that are tried. It is odd, so that 0 is one of them."""
    fit_iterations: int = 10
    """The number of times that the labels' means and the pictures' scales are fitted in turn."""


@dataclass(frozen=True)
class FitTuning:
    """All the tuning values that determine which model a set of examples gives."""

    statistics: StatisticsTuning = StatisticsTuning()
    covariance: CovarianceTuning = CovarianceTuning()
    cross_validation: CrossValidationTuning = CrossValidationTuning()
    calibration: CalibrationTuning = CalibrationTuning()
    pseudo_labels: PseudoLabelTuning = PseudoLabelTuning()
    relative_mahalanobis: RelativeMahalanobisTuning = RelativeMahalanobisTuning()
    knfst: KNFSTTuning = KNFSTTuning()
    recognition: RecognitionTuning = RecognitionTuning()
    cutouts: "CutoutFitTuning | None" = field(default_factory=lambda: CutoutFitTuning())
    """The values for the model of the cutouts. That model has none of its own."""


@dataclass(frozen=True)
class CutoutFitTuning:
    """How the model of the cutouts differs from the model of the crops."""

    radius_share: float = 0.8
    """The cutouts' radius, as a fraction of the backbone's."""
    fit: FitTuning = FitTuning(
        covariance=CovarianceTuning(
            scatter_weight=2,
            steady_colour_variance=0.025,
            colour_dimensions=CutoutTuning().colour_dimensions,
        ),
        cross_validation=CrossValidationTuning(duplicate_distance=0.12),
        calibration=CalibrationTuning(
            min_prior_share=0.3,
            next_example_margin=2,
            look_alikes=LookAlikeTuning(weight=0),
            max_deviations=2.2,
            label_scale_weight=0.7,
            alarms_to_lower=0.7,
        ),
        recognition=RecognitionTuning(colour_dimensions=CutoutTuning().colour_dimensions),
        cutouts=None,
    )
    patches: PatchBankTuning = PatchBankTuning()
    sizes: SizeTuning = SizeTuning()

    def space(self, crops: EmbeddingSpace) -> EmbeddingSpace:
        """Return the space of the cutouts' embeddings, given that of the crops."""
        return replace(crops, radius=self.radius_share * crops.radius, reach=0.0)
