"""Whether training helps, judged on labels and pictures that it was not shown."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.fit import fit_classifier
from novelty_ros.models.backbone import reaching
from novelty_ros.store.lessons import Example
from novelty_ros.training.feature_cache import FeatureCache, Rows
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.samples import Sample

ONE_IN = 5
"""So many labels, and so many lessons of the others, are held out."""
RAISE, RAISES = 1.1, 10


class Split(NamedTuple):
    taught: Rows
    known: Rows
    """Other pictures of the taught labels."""
    unknown: Rows


class Figures(NamedTuple):
    accuracy: float
    auroc: float | None
    """None if there are too few labels to hold one out."""
    false_alarms: float


def split(samples: Sequence[Sample], seed: int, *, with_strangers: bool = True) -> Split:
    rows = defaultdict(list)
    for row, sample in enumerate(samples):
        rows[sample.label].append(row)
    if len(rows) < 2 or sum(len(ours) > 1 for ours in rows.values()) < 2:
        raise NoveltyError("training needs two labels or more, with two pictures or more each")
    labels = np.random.default_rng(seed).permutation(sorted(rows)).tolist()
    count = with_strangers * max(len(labels) // ONE_IN, len(labels) > 2)
    largest = max(rows, key=lambda label: len(rows[label]))
    strangers = [label for label in labels if label != largest][:count]
    unknown = [row for label in strangers for row in rows.pop(label)]
    known = [row for ours in rows.values() for row in _latest(ours, samples)]
    taught = sorted({row for ours in rows.values() for row in ours} - set(known))
    return Split(*(np.array(part, int) for part in (taught, known, unknown)))


def _latest(rows: list[int], samples: Sequence[Sample]) -> list[int]:
    """Not a random choice, or the frames of a clip would be tested on their near copies."""
    lessons = list(dict.fromkeys(samples[row].lesson for row in rows))
    if len(lessons) == 1:
        return rows[max(len(rows) - len(rows) // ONE_IN - 1, 1) :]
    held = set(lessons[-max(len(lessons) // ONE_IN, 1) :])
    return [row for row in rows if samples[row].lesson in held]


class Trial:
    """With the model that the learner would make of the taught pictures."""

    def __init__(self, model: FineTuneModel, frozen: FeatureCache, parts: Split) -> None:
        taught, self._known, self._unknown = (model.embeddings(frozen, rows) for rows in parts)
        self._examples = [
            Example(one.label, one.picture, one.lesson, embedding)
            for one, embedding in zip(
                (frozen.samples[r] for r in parts.taught), taught, strict=True
            )
        ]
        self._truth = np.array([frozen.samples[row].label for row in parts.known])
        self._space = model.space()

    def figures(self, settings: LearnerSettings, reach: float = 0.0) -> Figures:
        classifier = fit_classifier(self._examples, reaching(self._space, reach), settings)
        known = [classifier.recognise(view[None]) for view in self._known]
        accuracy = np.mean(self._truth == [result.candidates[0].label for result in known])
        ours = np.array([result.novelty for result in known])
        strangers = np.array([classifier.recognise(view[None]).novelty for view in self._unknown])
        pairs = len(ours) * len(strangers)
        auroc = float(mannwhitneyu(strangers, ours).statistic / pairs) if pairs else None
        return Figures(float(accuracy), auroc, float(np.mean(ours > 0.5)))

    def reach(self) -> float:
        """The d² that holds most new pictures, raised until the false alarms are as promised."""
        settings = LearnerSettings()
        metric, rate = (
            fit_classifier(self._examples, self._space, settings).metric,
            settings.false_alarm_rate,
        )
        reach = float(np.quantile(metric.distances(self._known).min(axis=1), 1 - rate))
        for _ in range(RAISES):
            if self.figures(settings, reach).false_alarms <= rate + 1 / len(self._known):
                break
            reach *= RAISE
        return reach
