"""Label-noise detection: finds the examples that are probably mislabelled.

Each example is scored by a model that was fitted without its lesson. Hard examples are
misclassified too, so a wrong prediction alone proves little. The audit therefore assumes symmetric
label noise: a label is right with probability 1 - ε, and otherwise drawn at random. If the model
gives the stored label a probability p among C labels, the odds that this label is wrong are

    ε (1 - p) / (C - 1)  against  (1 - ε) p

ε and the softmax temperature are maximum a posteriori estimates for this store, so a clean store
has few suspects. Mislabelled examples also spoil the model that scores the others, so the model is
refitted with the suspects under their predicted labels. The first model uses only examples that
have a similar example under the same label, which random mistakes seldom have.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from novelty_ros.config.tuning.learning import AuditTuning
from novelty_ros.learning.cross_validation import margins_to_rivals
from novelty_ros.learning.mahalanobis import MahalanobisMetric
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.learning.statistics import fold_of
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.labels import is_object_label


class Suspect(NamedTuple):
    """An example that is probably mislabelled, with the label that the model suggests for it."""

    example: Example
    suggested: str
    probability: float
    """The probability that the stored label is wrong."""


def find_mislabelled(
    examples: Iterable[Example], radius: float, tuning: AuditTuning = AuditTuning()
) -> list[Suspect]:
    """Return the examples that are probably mislabelled, the most probable first.

    Attributes are not audited: an unusual pairing of object and value would look like a mistake.
    """
    audited = [example for example in examples if is_object_label(example.label)]
    return sorted(_audit(audited, radius, tuning), key=lambda suspect: -suspect.probability)


def _audit(examples: Sequence[Example], radius: float, tuning: AuditTuning) -> list[Suspect]:
    if (label_count := len({example.label for example in examples})) < 2:
        return []
    relabelled: dict[int, str | None] = dict.fromkeys(_isolated(examples, tuning.max_peers))
    suspects: dict[int, Suspect] = {}
    for _ in range(tuning.rounds):
        margins, predicted = _predict_held_out(examples, relabelled, radius, tuning)
        scored = np.flatnonzero(np.isfinite(margins).any(axis=1))
        probabilities = _noise_probabilities(margins[scored], label_count, radius, tuning)
        suspects = {
            index: Suspect(examples[index], predicted[index], probability)
            for index, probability in zip(scored.tolist(), probabilities.tolist(), strict=True)
            if probability > tuning.min_probability
            and predicted.get(index) not in (None, examples[index].label)
        }
        relabelled = {index: suspect.suggested for index, suspect in suspects.items()}
    return list(suspects.values())


def _isolated(examples: Sequence[Example], max_peers: int) -> list[int]:
    """Return the indices of the half of each label that is least similar to its other lessons."""
    by_label, isolated = defaultdict(list), list[int]()
    for index, example in enumerate(examples):
        by_label[example.label].append(index)
    for indices in by_label.values():
        rows = np.stack([examples[index].embedding for index in indices])
        _, lessons = np.unique([examples[i].lesson.hex() for i in indices], return_inverse=True)
        same_lesson = lessons[:, None] == lessons[:max_peers]
        similarity = np.where(same_lesson, -1, rows @ rows[:max_peers].T).max(1)
        isolated += compress(indices, similarity < np.median(similarity))
    return isolated


def _predict_held_out(
    examples: Sequence[Example],
    relabelled: Mapping[int, str | None],
    radius: float,
    tuning: AuditTuning,
) -> tuple[Doubles, dict[int, str]]:
    """Score each example with a model that was fitted without its fold.

    For fitting, `relabelled` gives some examples another label, or None to leave them out. Return
    the margins, (examples, rivals), and each example's nearest label if that is within one radius.
    """
    rows = np.stack([example.embedding for example in examples])
    labels = np.array([example.label for example in examples], object)
    folds = np.array([fold_of(example, tuning.folds) for example in examples])
    assumed = np.array([relabelled.get(i, label) for i, label in enumerate(labels)], object)
    parts = [
        StreamingLDA.from_examples(list(assumed[chosen]), rows[chosen])
        for chosen in (assumed.astype(bool) & (folds == fold) for fold in range(tuning.folds))
    ]
    whole = sum(parts, StreamingLDA())
    margins, predicted = np.full((len(rows), tuning.max_rivals), np.inf), dict[int, str]()
    for fold, part in enumerate(parts):
        rest = whole - part
        columns = {label: column for column, label in enumerate(rest.labels)}
        if held_out := [i for i in np.flatnonzero(folds == fold).tolist() if labels[i] in columns]:
            metric = MahalanobisMetric.fit(rest, radius, tuning.covariance)
            distances = metric.distances(rows[held_out]).astype(np.float64)
            own_columns = [columns[labels[index]] for index in held_out]
            margins[held_out] = margins_to_rivals(distances, own_columns, tuning.max_rivals)
            nearest = zip(held_out, (rest.labels[c] for c in distances.argmin(1)), strict=True)
            predicted.update(compress(nearest, distances.min(axis=1) < radius**2))
    return margins, predicted


def _noise_probabilities(
    margins: Doubles, label_count: int, radius: float, tuning: AuditTuning
) -> Doubles:
    """Fit the temperature and ε, and return each example's probability of being mislabelled."""
    prior = np.array([np.log(tuning.prior_temperature * radius**2), tuning.prior_noise_log_odds])

    def log_likelihoods(parameters: Doubles) -> tuple[Doubles, Doubles]:
        """Return them for a right label and for a wrong one, up to a common constant."""
        log_temperature, noise_log_odds = parameters
        rivals = logsumexp(-margins / np.exp(log_temperature), axis=1)
        right = -np.logaddexp(0, rivals) - np.logaddexp(0, noise_log_odds)
        return right, right + rivals + noise_log_odds - np.log(label_count - 1)

    def negative_log_posterior(parameters: Doubles) -> float:
        penalty = np.sum((parameters - prior) ** 2)
        return float(penalty - np.logaddexp(*log_likelihoods(parameters)).sum())

    bounds = [
        (prior[0] - tuning.max_log_temperature_fall, prior[0] + tuning.max_log_temperature_rise),
        (tuning.min_noise_log_odds, tuning.max_noise_log_odds),
    ]
    right, wrong = log_likelihoods(minimize(negative_log_posterior, prior, bounds=bounds).x)
    return np.asarray(expit(wrong - right))
