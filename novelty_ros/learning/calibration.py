"""From a false-alarm rate to limits, and from scores to probabilities.

Both start at a prior for the backbone, and move to what held-out lessons show as those add up.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, ndtri

from novelty_ros.learning.cross_validation import HeldOutScores
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.types.arrays import Doubles

PRIOR_RATE = 0.05
"""The share of one object's views that lie over a radius apart."""
PRIOR_WIDTH = 0.25
"""The standard deviation of the logarithm of their squared distances, in that tail."""
SPREAD_WEIGHT = 1.6
"""By how much a prior limit narrows with the spread of a label's examples."""
NARROWEST_PRIOR = 0.45
"""As a share of the prior for one view."""
ROOM_FOR_THE_NEXT = 1.15
WIDEST = 1.5
"""In squared radii. Past that, things with nothing in common would be known."""
ALARMS_TO_WIDEN, ALARMS_TO_NARROW = 1.5, 4
"""How many held-out lessons must lie past a limit for it to be half believed."""
LESSONS_TO_SHARE = 3
"""Of its own that a label needs, before what holds for the others is taken to hold for it."""
PRIOR_TEMPERATURE = 0.04
"""In squared radii."""


class Limits(NamedTuple):
    """A view is unknown from distance ^ (1 - trust) · strangeness ^ trust = limit."""

    limits: Doubles
    """(labels,)"""
    trust: Doubles
    """How far each rests on held-out lessons and not on the prior, in 0..1."""


def limits(lda: StreamingLDA, held_out: HeldOutScores, radius: float, rate: float) -> Limits:
    prior = _prior_limits(lda, radius, rate)
    lessons = held_out.lessons.total()
    if (lessons + 1) * rate < 1:
        return Limits(prior, np.zeros_like(prior))
    distance, ood_score = (
        min(_quantile(scores, held_out.weights, (1 - rate) * (1 + 1 / lessons)), WIDEST * radius**2)
        for scores in (held_out.distances, held_out.ood_score)
    )
    # Lessons tend to share a place and a light, so a few can show that the prior is too narrow,
    # but it takes many to show that it is too wide.
    alarms = lessons * rate
    own = np.array([held_out.lessons[label] for label in lda.labels])
    to_widen, to_narrow = (
        1 / (1 + (half / alarms) ** 2) for half in (ALARMS_TO_WIDEN, ALARMS_TO_NARROW)
    )
    trust = np.where(distance > prior, to_widen, to_narrow * np.minimum(own / LESSONS_TO_SHARE, 1))
    return Limits(prior ** (1 - trust) * ood_score**trust, trust)


def temperature(held_out: HeldOutScores, radius: float) -> float:
    """Of the softmax over strangeness: the likeliest, under a log-normal prior."""
    prior = np.log(PRIOR_TEMPERATURE * radius**2)
    gaps = np.pad(held_out.gaps, ((0, 0), (0, 1)))

    def surprise(logarithm: float) -> float:
        of_labels = held_out.weights @ logsumexp(-gaps / np.exp(logarithm), axis=1)
        return float(of_labels + (logarithm - prior) ** 2)

    return float(np.exp(minimize_scalar(surprise, bounds=(prior - 4, prior + 4)).x))


def _prior_limits(lda: StreamingLDA, radius: float, rate: float) -> Doubles:
    """The mean of varied views lies nearer to the object's other views than one view does.

    So its limit is tighter by their spread. Near copies have none, and tighten nothing. Nor do
    examples so unlike each other that the next one is to be expected far from their mean.
    """
    one_view = radius**2 * np.exp(PRIOR_WIDTH * (ndtri(PRIOR_RATE) - ndtri(rate)))
    spread = 1 - np.sum(lda.means**2, axis=1)
    counts = np.array([lda.counts[label] for label in lda.labels])
    to_the_next = ROOM_FOR_THE_NEXT * spread * (counts + 1) / np.maximum(counts - 1, 1)
    narrowed = np.maximum(one_view - SPREAD_WEIGHT * spread, to_the_next)
    return np.asarray(np.clip(narrowed, NARROWEST_PRIOR * one_view, one_view))


def _quantile(scores: Doubles, weights: Doubles, share: float) -> float:
    order = np.argsort(scores)
    return float(np.interp(share, np.cumsum(weights[order]) / weights.sum(), scores[order]))
