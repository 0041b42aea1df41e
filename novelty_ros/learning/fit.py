"""Fits a model to the class statistics and their held-out scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.config.tuning.fitting import FitTuning
from novelty_ros.learning.calibration import fit_temperature, fit_thresholds
from novelty_ros.learning.cross_validation import HeldOutScores, cross_validate
from novelty_ros.learning.mahalanobis import MahalanobisMetric
from novelty_ros.learning.model import Classifier, Model
from novelty_ros.learning.patch_bank import PatchBank
from novelty_ros.learning.pseudo_labels import adapted_means
from novelty_ros.learning.scorers import new_fitter
from novelty_ros.learning.scorers.base import Fitter
from novelty_ros.learning.sizes import SizeModel
from novelty_ros.learning.statistics import ClassStatistics
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import EmbeddingSpace


def empty_statistics(
    space: EmbeddingSpace, settings: LearnerSettings, tuning: FitTuning = FitTuning()
) -> ClassStatistics:
    """Return statistics of no examples, for the scorer that the settings name."""
    cutouts = None
    if tuning.cutouts:
        cutouts = empty_statistics(tuning.cutouts.space(space), settings, tuning.cutouts.fit)
    fitter = new_fitter(settings, space.radius, tuning)
    return ClassStatistics(space, fitter, tuning, cutouts=cutouts)


def fit_model(
    statistics: ClassStatistics,
    settings: LearnerSettings,
    held_out: HeldOutScores,
    previous: Model | None = None,
) -> Model | None:
    """Return the model for these statistics, or None if nothing has been taught.

    If `previous` is given, its covariances and temperatures are reused, which is much faster.
    """
    model = _fit_heads(statistics, settings, held_out, previous)
    if not (statistics.cutouts and statistics.tuning.cutouts):
        return model
    cutouts = _fit_heads(
        statistics.cutouts,
        settings,
        held_out.cutouts or HeldOutScores(),
        previous and previous.cutouts,
    )
    sample = {
        label: [example.cutout for example in examples if example.cutout]
        for label, examples in statistics.cutouts.sample.items()
    }
    patches = PatchBank.fit(sample, statistics.scenes, statistics.tuning.cutouts.patches)
    if not (model or statistics.scenes):
        return None
    model = model or Model(statistics.space, None, np.zeros((0, 0), np.float32))
    sizes = SizeModel.fit(statistics.cutouts.sample, statistics.tuning.cutouts.sizes)
    return replace(model, cutouts=cutouts, patches=patches, sizes=sizes)


def fit_classifier(
    examples: Sequence[Example],
    space: EmbeddingSpace,
    settings: LearnerSettings,
    tuning: FitTuning = FitTuning(),
) -> Classifier:
    """Return the calibrated classifier that a store of these examples would give."""
    statistics = empty_statistics(space, settings, tuning).learn(examples)
    return _fit_head(statistics, settings, cross_validate(statistics))


def _fit_heads(
    statistics: ClassStatistics,
    settings: LearnerSettings,
    held_out: HeldOutScores,
    previous: Model | None,
) -> Model | None:
    """Fit the labels, the attributes and the background in one embedding space."""
    classifier = None
    if statistics.lda.counts:
        earlier = previous.classifier if previous else None
        classifier = _fit_head(statistics, settings, held_out, earlier)
    attributes = {}
    for key, attribute in sorted(statistics.attributes.items()):
        if not attribute.lda.counts:  # Only its counterexamples are left.
            continue
        head = _fit_head(attribute, settings, held_out.attributes.get(key, HeldOutScores()))
        names, values = zip(*(label.split("=") for label in head.labels), strict=True)
        attributes[names[0]] = replace(head, labels=values)
    # Any of these vectors gives the length of an embedding.
    vectors = [head.metric.global_mean for head in (classifier, *attributes.values()) if head]
    if not (vectors := vectors or list(statistics.background)):
        return None
    background = np.array(statistics.background, np.float32).reshape(-1, len(vectors[0]))
    tuning = statistics.tuning.recognition
    return Model(statistics.space, classifier, background, attributes, tuning)


def _fit_head(
    statistics: ClassStatistics,
    settings: LearnerSettings,
    held_out: HeldOutScores,
    previous: Classifier | None = None,
) -> Classifier:
    """Fit one classifier: that of the labels, or that of one attribute's values."""
    lda, radius, tuning = statistics.lda, statistics.space.radius, statistics.tuning
    thresholds, calibration_weights = fit_thresholds(
        lda, held_out, radius, settings.false_alarm_rate, tuning.calibration
    )
    if previous:
        metric, temperature = previous.metric, previous.temperature
    else:
        metric = MahalanobisMetric.fit(lda, radius, tuning.covariance)
        temperature = fit_temperature(held_out, radius, tuning.calibration)
    return Classifier(
        lda.labels,
        metric.with_means(adapted_means(lda, statistics.self_taught, tuning.pseudo_labels)),
        _with_self_taught(statistics).fit(lda, radius, previous.scorer if previous else None),
        thresholds.astype(np.float32),
        calibration_weights.astype(np.float32),
        temperature,
        tuning.recognition,
        *_latest_counterexamples(statistics),
    )


def _latest_counterexamples(statistics: ClassStatistics) -> tuple[Floats, NDArray[np.intp]]:
    """Return the embeddings of each label's latest counterexamples, and their labels' indices."""
    lda, limit = statistics.lda, statistics.tuning.statistics.max_counterexamples_per_label
    by_label = defaultdict(list)
    for example in statistics.counterexamples:
        by_label[example.label].append(example.embedding)
    latest = [by_label[label][-limit:] for label in lda.labels]
    rows = np.array([row for rows in latest for row in rows], np.float32)
    indices = np.repeat(np.arange(len(latest)), list(map(len, latest)))
    return rows.reshape(-1, lda.means.shape[1]), indices


def _with_self_taught(statistics: ClassStatistics) -> Fitter:
    """Return the fitter with the self-taught examples added. Cross-validation must not see them."""
    if not statistics.self_taught:
        return statistics.fitter
    sample = {label: list(examples) for label, examples in statistics.sample.items()}
    for example in statistics.self_taught:
        sample[example.label].append(example)
    return statistics.fitter.with_sample(sample)
