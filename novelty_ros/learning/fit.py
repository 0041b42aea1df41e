"""From evidence to a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.learning import calibration
from novelty_ros.learning.cross_validation import HeldOutScores, cross_validate
from novelty_ros.learning.mahalanobis import Mahalanobis
from novelty_ros.learning.model import Classifier, Model
from novelty_ros.learning.pseudo_labels import adapted_means
from novelty_ros.learning.scorers import new_fitter
from novelty_ros.learning.scorers.base import Fitter
from novelty_ros.learning.statistics import ClassStatistics
from novelty_ros.store.lessons import Example
from novelty_ros.types.embeddings import EmbeddingSpace


def fit_model(
    statistics: ClassStatistics,
    settings: LearnerSettings,
    held_out: HeldOutScores,
    before: Classifier | None = None,
) -> Model | None:
    """None if nothing is taught. To keep the covariance of `before` is far quicker."""
    classifier = (
        _classifier(statistics, settings, held_out, before) if statistics.lda.counts else None
    )
    attributes = {}
    for key, taught in sorted(statistics.attributes.items()):
        head = _classifier(taught, settings, held_out.attributes.get(key, HeldOutScores()))
        names, values = zip(*(label.split("=") for label in head.labels), strict=True)
        attributes[names[0]] = replace(head, labels=values)
    rows = [head.metric.middle for head in (classifier, *attributes.values()) if head]
    if not (rows := rows or list(statistics.background)):
        return None
    background = np.array(statistics.background, np.float32).reshape(-1, len(rows[0]))
    return Model(statistics.space, classifier, background, attributes)


def fit_classifier(
    examples: Sequence[Example], space: EmbeddingSpace, settings: LearnerSettings
) -> Classifier:
    """The calibrated one that a store of these examples would give."""
    statistics = ClassStatistics(space, new_fitter(settings, space.radius)).learn(examples)
    return _classifier(statistics, settings, cross_validate(statistics))


def _classifier(
    statistics: ClassStatistics,
    settings: LearnerSettings,
    held_out: HeldOutScores,
    before: Classifier | None = None,
) -> Classifier:
    lda, radius = statistics.lda, statistics.space.radius
    limits, trust = calibration.limits(lda, held_out, radius, settings.false_alarm_rate)
    metric = before.metric if before else Mahalanobis.fit(lda, radius)
    return Classifier(
        lda.labels,
        metric.recentred(adapted_means(lda, statistics.guesses)),
        _fitter(statistics).fit(lda, radius, before.scorer if before else None),
        limits.astype(np.float32),
        trust.astype(np.float32),
        before.temperature if before else calibration.temperature(held_out, radius),
    )


def _fitter(statistics: ClassStatistics) -> Fitter:
    """With the self-taught examples too, which no held-out lesson may see."""
    if not statistics.guesses:
        return statistics.fitter
    sample = {label: list(examples) for label, examples in statistics.sample.items()}
    for guess in statistics.guesses:
        sample[guess.label].append(guess)
    return statistics.fitter.keeping(sample)
