"""Which examples are probably mislabelled.

Each is scored by a model without its lesson. Hard examples are misread too, so that alone proves
little. A label is taken to be right with the chance 1 - ε, and otherwise drawn at random. With the
model's probability p for the given label, among C, the odds that it is wrong are

    ε (1 - p) / (C - 1)  against  (1 - ε) p

ε and the softmax's temperature are the likeliest for this store, so a clean one has few suspects.
The suspects spoil the model that judges the others, so it is made again with them under the labels
that they look like. The first is made of the examples that have a like one under their label, as
random mistakes seldom do.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from novelty_ros.learning.calibration import PRIOR_TEMPERATURE
from novelty_ros.learning.cross_validation import RIVALS, gaps_to_rivals
from novelty_ros.learning.mahalanobis import Mahalanobis
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.learning.statistics import FOLDS, fold_of
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.labels import is_a_class

ROUNDS, PEERS = 4, 256
SURE = 0.7
"""Over a half, since to lose a hard example costs more than to keep a near miss."""
PRIOR_LOG_ODDS = -3.0
"""Of ε."""


class Suspect(NamedTuple):
    example: Example
    suggested: str
    probability: float
    """That its label is wrong."""


def find_mislabelled(examples: Iterable[Example], radius: float) -> list[Suspect]:
    """The likeliest first. Attributes are left out: an unusual pairing would pass for a slip."""
    suspects = _audit([example for example in examples if is_a_class(example.label)], radius)
    return sorted(suspects, key=lambda suspect: -suspect.probability)


def _audit(examples: Sequence[Example], radius: float) -> list[Suspect]:
    if (labels := len({example.label for example in examples})) < 2:
        return []
    believed: dict[int, str | None] = dict.fromkeys(_loners(examples))
    for _ in range(ROUNDS):
        gaps, nearest = _held_out(examples, believed, radius)
        judged = np.flatnonzero(np.isfinite(gaps).any(axis=1))
        chances = _chances(gaps[judged], labels, radius)
        suspects = {
            number: Suspect(examples[number], nearest[number], chance)
            for number, chance in zip(judged.tolist(), chances.tolist(), strict=True)
            if chance > SURE and nearest.get(number) not in (None, examples[number].label)
        }
        believed = {number: suspect.suggested for number, suspect in suspects.items()}
    return list(suspects.values())


def _loners(examples: Sequence[Example]) -> list[int]:
    """The half of each label that is least like any other lesson of it."""
    numbers, loners = defaultdict(list), list[int]()
    for number, example in enumerate(examples):
        numbers[example.label].append(number)
    for ours in numbers.values():
        rows = np.stack([examples[number].embedding for number in ours])
        _, lessons = np.unique([examples[n].lesson.hex() for n in ours], return_inverse=True)
        likeness = np.where(lessons[:, None] == lessons[:PEERS], -1, rows @ rows[:PEERS].T).max(1)
        loners += compress(ours, likeness < np.median(likeness))
    return loners


def _held_out(
    examples: Sequence[Example], believed: Mapping[int, str | None], radius: float
) -> tuple[Doubles, dict[int, str]]:
    """Each one's gaps to its rivals, and its nearest label if that is near enough to be meant.

    Some are `believed` to have another label than their own, or none.
    """
    rows = np.stack([example.embedding for example in examples])
    labels, folds = (
        np.array([e.label for e in examples], object),
        np.array(list(map(fold_of, examples))),
    )
    taken_for = np.array([believed.get(n, label) for n, label in enumerate(labels)], object)
    parts = [
        StreamingLDA.of(list(taken_for[chosen]), rows[chosen])
        for chosen in (taken_for.astype(bool) & (folds == fold) for fold in range(FOLDS))
    ]
    whole = sum(parts, StreamingLDA())
    gaps, nearest = np.full((len(rows), RIVALS), np.inf), dict[int, str]()
    for fold, part in enumerate(parts):
        rest = whole - part
        columns = {label: column for column, label in enumerate(rest.labels)}
        if ours := [n for n in np.flatnonzero(folds == fold).tolist() if labels[n] in columns]:
            distances = Mahalanobis.fit(rest, radius).distances(rows[ours]).astype(np.float64)
            gaps[ours] = gaps_to_rivals(distances, [columns[labels[number]] for number in ours])
            best = zip(ours, (rest.labels[column] for column in distances.argmin(1)), strict=True)
            nearest.update(compress(best, distances.min(axis=1) < radius**2))
    return gaps, nearest


def _chances(gaps: Doubles, labels: int, radius: float) -> Doubles:
    prior = np.array([np.log(PRIOR_TEMPERATURE * radius**2), PRIOR_LOG_ODDS])

    def right_and_wrong(guess: Doubles) -> tuple[Doubles, Doubles]:
        """The logarithms of each example's likelihood, but for one factor."""
        rivals = logsumexp(-gaps / np.exp(guess[0]), axis=1)
        own = -np.logaddexp(0, rivals) - np.logaddexp(0, guess[1])
        return own, own + rivals + guess[1] - np.log(labels - 1)

    def surprise(guess: Doubles) -> float:
        return float(np.sum((guess - prior) ** 2) - np.logaddexp(*right_and_wrong(guess)).sum())

    bounds = [(prior[0] - 4, prior[0] + 2), (-8, 1)]
    right, wrong = right_and_wrong(minimize(surprise, prior, bounds=bounds).x)
    return np.asarray(expit(wrong - right))
