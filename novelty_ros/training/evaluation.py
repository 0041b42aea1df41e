"""Measures whether training helps, on labels and pictures that were held out of it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.stats import mannwhitneyu

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.config.tuning.training import EvaluationTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.fit import fit_classifier
from novelty_ros.models.backbone import with_reach
from novelty_ros.store.lessons import Example
from novelty_ros.training.feature_cache import FeatureCache
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.outcome import Metrics, Split
from novelty_ros.training.samples import Sample


def split_samples(
    samples: Sequence[Sample],
    seed: int,
    *,
    hold_out_labels: bool = True,
    tuning: EvaluationTuning = EvaluationTuning(),
) -> Split:
    """Hold out some whole labels, and the latest lessons of each remaining label."""
    rows = defaultdict(list)
    for row, sample in enumerate(samples):
        rows[sample.label].append(row)
    if len(rows) < 2 or sum(len(label_rows) > 1 for label_rows in rows.values()) < 2:
        raise NoveltyError("training needs two labels or more, with two pictures or more each")
    labels = np.random.default_rng(seed).permutation(sorted(rows)).tolist()
    count = hold_out_labels * max(len(labels) // tuning.hold_out_one_in, len(labels) > 2)
    largest = max(rows, key=lambda label: len(rows[label]))
    held_out_labels = [label for label in labels if label != largest][:count]
    unknown = [row for label in held_out_labels for row in rows.pop(label)]
    known = [
        row
        for label_rows in rows.values()
        for row in _latest_rows(label_rows, samples, tuning.hold_out_one_in)
    ]
    taught = sorted({row for label_rows in rows.values() for row in label_rows} - set(known))
    return Split(*(np.array(part, int) for part in (taught, known, unknown)))


def _latest_rows(rows: list[int], samples: Sequence[Sample], one_in: int) -> list[int]:
    """Return the rows of one label to hold out: its latest lessons, or the end of its only one.

    With a random choice, the frames of a clip would be tested against their near copies.
    """
    lessons = list(dict.fromkeys(samples[row].lesson for row in rows))
    if len(lessons) == 1:
        return rows[max(len(rows) - len(rows) // one_in - 1, 1) :]
    held_out = set(lessons[-max(len(lessons) // one_in, 1) :])
    return [row for row in rows if samples[row].lesson in held_out]


class Trial:
    """Evaluates a backbone with the classifier that the learner would fit to the taught samples."""

    def __init__(self, model: FineTuneModel, cache: FeatureCache, split: Split) -> None:
        taught, self._known, self._unknown = (model.embeddings(cache, rows) for rows in split)
        self._examples = [
            Example(sample.label, sample.picture, sample.lesson, embedding)
            for sample, embedding in zip(
                (cache.samples[r] for r in split.taught), taught, strict=True
            )
        ]
        self._true_labels = np.array([cache.samples[row].label for row in split.known])
        self._space = model.space()
        self._tuning = model.tuning

    def metrics(self, settings: LearnerSettings, reach: float = 0.0) -> Metrics:
        """Return the metrics on the held-out samples, for a space with the given reach."""
        space = with_reach(self._space, reach, self._tuning.backbone.radius)
        classifier = fit_classifier(self._examples, space, settings)
        known = [classifier.recognise(view[None]) for view in self._known]
        accuracy = np.mean(self._true_labels == [result.candidates[0].label for result in known])
        known_scores = np.array([result.novelty for result in known])
        unknown_scores = np.array(
            [classifier.recognise(view[None]).novelty for view in self._unknown]
        )
        pairs = len(known_scores) * len(unknown_scores)
        auroc = (
            float(mannwhitneyu(unknown_scores, known_scores).statistic / pairs) if pairs else None
        )
        return Metrics(float(accuracy), auroc, float(np.mean(known_scores > 0.5)))

    def calibrate_reach(self) -> float:
        """Return the reach: the squared distance that holds most of the held-out known samples.

        It starts at a quantile, and grows until the false alarm rate meets the default setting.
        """
        settings = LearnerSettings()
        metric, rate = (
            fit_classifier(self._examples, self._space, settings).metric,
            settings.false_alarm_rate,
        )
        reach = float(np.quantile(metric.distances(self._known).min(axis=1), 1 - rate))
        for _ in range(self._tuning.evaluation.max_reach_steps):
            if self.metrics(settings, reach).false_alarms <= rate + 1 / len(self._known):
                break
            reach *= self._tuning.evaluation.reach_growth
        return reach
