"""The threshold for damage, which is calibrated on good examples alone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from novelty_ros.config.tuning.damage import ThresholdTuning


class Deviation(NamedTuple):
    """How far an object's patches are from those of some good examples."""

    median: float
    """The median distance. It is small if the examples show the same side in the same light."""
    contrast: float
    """By how much the largest distance exceeds the median. A flaw makes it large."""


def contrast_threshold(
    median: float, held_out: Sequence[Deviation], tuning: ThresholdTuning = ThresholdTuning()
) -> float:
    """Return the contrast above which an object with this median distance is damaged.

    `held_out` has each good example's deviation from the others. The logarithms of their contrasts
    are taken as normal, with a normal-inverse-gamma prior. The threshold is a quantile of the
    posterior predictive, Student's t, so it is higher for few or varied examples.

    An example that the others cover much better than they cover the object counts for less. Near
    copies therefore do not make every other object look damaged.
    """
    medians, contrasts = np.reshape(held_out, (-1, 2)).T + tuning.offset
    better_covered = np.log((median + tuning.offset) / medians).clip(0) / tuning.coverage_spread
    weights = np.exp(-(better_covered**2) / 2)
    degrees = tuning.prior_spread_weight + weights.sum()

    values = np.log([*contrasts, tuning.prior_contrast + tuning.offset])
    weights = np.append(weights, tuning.prior_contrast_weight)
    mean = np.average(values, weights=weights)
    squares = tuning.prior_spread_weight * tuning.prior_spread**2 + weights @ (values - mean) ** 2
    scale = math.sqrt(squares / degrees * (1 + 1 / weights.sum()))
    return math.exp(mean + scale * stdtrit(degrees, 1 - tuning.false_alarm_rate)) - tuning.offset
