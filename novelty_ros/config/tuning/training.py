"""Tuning values of fine-tuning. The options that users choose are in `training/config.py`."""

from dataclasses import dataclass

from novelty_ros.config.tuning.models import BackboneTuning


@dataclass(frozen=True)
class EvaluationTuning:
    """How the trial run is evaluated."""

    hold_out_one_in: int = 5
    """One in this many labels is held out, and one in this many lessons of each other label."""
    reach_growth: float = 1.1
    """Factor by which the reach grows while there are too many false alarms."""
    max_reach_steps: int = 10
    """Largest number of times that the reach grows."""
    min_metric_change: float = 0.005
    """Smallest change in accuracy or AUROC that is reported as better or worse."""


@dataclass(frozen=True)
class SentryTuning:
    """The diversity term of the SENTRY loss."""

    diversity_weight: float = 0.1
    """Weight of the diversity term, relative to the selective entropy."""
    recent_predictions: int = 256
    """Number of recent predictions from which the frequency of each label is estimated."""


@dataclass(frozen=True)
class VATTuning:
    """The sizes of the perturbations in virtual adversarial training."""

    probe_rms: float = 2.0
    """RMS of the random probe, in grey levels. A smaller one is lost in bfloat16's rounding."""
    perturbation_rms: float = 8.0
    """RMS of the adversarial perturbation, in grey levels."""


@dataclass(frozen=True)
class AdversarialTuning:
    """The attack and the per-picture radii in instance-adaptive adversarial training."""

    pgd_steps: int = 10
    """Number of steps of projected gradient descent (PGD)."""
    pgd_path_radii: float = 2.5
    """Total length of the PGD steps, as a multiple of the picture's radius."""
    radius_step: float = 1.9 / 8
    """Amount by which a radius is tried larger or smaller, as a fraction of the initial radius."""
    radius_momentum: float = 0.9
    """Fraction of the old radius that is kept in each update."""


@dataclass(frozen=True)
class TrainingTuning:
    """How a backbone is fine-tuned."""

    batch_size: int = 64
    """Number of pictures in one step."""
    min_epoch_size: int = 1024
    """Smallest number of pictures in an epoch. If there are fewer, they are repeated."""
    warm_up_fraction: float = 0.1
    """Fraction of the steps over which the learning rate rises. It then decays as a cosine."""
    feature_norm: float = 8.0
    """Euclidean length of the features that the classifier receives."""
    backbone: BackboneTuning = BackboneTuning()
    """The backbone's values, which should be those that perception will use."""
    evaluation: EvaluationTuning = EvaluationTuning()
    """The values of the trial run's evaluation."""
    sentry: SentryTuning = SentryTuning()
    """The values of the SENTRY loss."""
    vat: VATTuning = VATTuning()
    """The values of the virtual adversarial loss."""
    adversarial: AdversarialTuning = AdversarialTuning()
    """The values of the adversarial loss."""
