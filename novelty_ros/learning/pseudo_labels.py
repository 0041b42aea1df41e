"""Adapts the class means to pseudo-labelled (self-taught) examples.

Only the direction of each mean changes. Its length and the covariance stay. Otherwise every
distance would shrink under the same thresholds, and unknown objects would be accepted as known.
"""

from collections.abc import Sequence

import numpy as np

from novelty_ros.config.tuning.fitting import PseudoLabelTuning
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Doubles


def adapted_means(
    lda: StreamingLDA,
    self_taught: Sequence[Example],
    tuning: PseudoLabelTuning = PseudoLabelTuning(),
) -> Doubles:
    """Return the class means, (labels, dimensions), rotated towards the self-taught examples.

    Every self-taught example must have one of `lda.labels`.
    """
    if not self_taught:
        return lda.means
    means, row_of = lda.means, {label: row for row, label in enumerate(lda.labels)}
    rows, sums = [row_of[example.label] for example in self_taught], np.zeros_like(means)
    np.add.at(sums, rows, np.stack([example.embedding for example in self_taught]))
    adapted, counts = np.unique(rows, return_counts=True)
    pseudo_means = sums[adapted] / counts[:, None]
    # Part of every self-taught view is the domain shift of the new camera. All labels get that
    # part, because a label without it would lose its views to the others.
    shared_weight = tuning.shared_weight * (len(adapted) - 1) / (len(adapted) + 1)
    shared = shared_weight * pseudo_means.mean(axis=0)
    directions = np.array([lda.sums[label] for label in lda.labels]) + shared
    max_weights = [tuning.max_weight_ratio * lda.counts[lda.labels[row]] for row in adapted]
    directions[adapted] += np.minimum(counts, max_weights)[:, None] * pseudo_means
    old_lengths = np.linalg.norm(means, axis=1, keepdims=True)
    return np.asarray(directions * old_lengths / np.linalg.norm(directions, axis=1, keepdims=True))
