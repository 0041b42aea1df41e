"""Array types, seeded sampling and metrics that many suites share."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import roc_auc_score

Array = NDArray[Any]
Item = TypeVar("Item")


def generators(count: int) -> list[Generator]:
    """Return random generators with the seeds 0, 1, 2 and so on."""
    return [np.random.default_rng(seed) for seed in range(count)]


def pick(items: Sequence[Item], random: Generator) -> Item:
    """Return one item at random."""
    return items[int(random.integers(len(items)))]


def shuffled(items: Sequence[Item], random: Generator) -> list[Item]:
    """Return the items in a random order."""
    return [items[index] for index in random.permutation(len(items))]


def with_labels(classes: Sequence[Array], first: int = 0) -> tuple[Array, Array]:
    """Join the rows of all classes. Return them, and each row's class number, from `first` on."""
    labels = np.repeat(first + np.arange(len(classes)), [len(rows) for rows in classes])
    return np.concatenate(classes), labels


def auroc(negatives: ArrayLike, positives: ArrayLike) -> float:
    """Return the area under the ROC curve, for scores that should be higher on the positives."""
    scores, is_positive = with_labels([np.asarray(negatives), np.asarray(positives)])
    return float(roc_auc_score(is_positive, scores))


def mean_and_deviation(runs: ArrayLike) -> list[float]:
    """Return each figure's mean and standard deviation in turn, from an array (runs, figures)."""
    figures = np.asarray(runs, float)
    return list(np.c_[figures.mean(axis=0), figures.std(axis=0, ddof=1)].ravel())
