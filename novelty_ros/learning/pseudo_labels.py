"""What self-taught examples do to the Mahalanobis metric: they turn the labels' means.

The covariance stays, and so does each mean's length. Otherwise every distance would shrink under
the same limits, and strangers would pass.
"""

from collections.abc import Sequence

import numpy as np

from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Doubles

COMMON = 1.5
"""For how many examples what the guesses have in common counts, once many labels have some."""
HEAVIEST = 2
"""A label's guesses weigh at most so many times its examples, so that those stay known."""


def adapted_means(lda: StreamingLDA, guesses: Sequence[Example]) -> Doubles:
    """(labels, dimensions). The guesses are all of those labels."""
    if not guesses:
        return lda.means
    means, rows = lda.means, {label: row for row, label in enumerate(lda.labels)}
    own, sums = [rows[guess.label] for guess in guesses], np.zeros_like(means)
    np.add.at(sums, own, np.stack([guess.embedding for guess in guesses]))
    # Part of any guess is the new camera's look. A label without it would lose its views to others.
    guessed, counts = np.unique(own, return_counts=True)
    theirs = sums[guessed] / counts[:, None]
    common = COMMON * (len(guessed) - 1) / (len(guessed) + 1) * theirs.mean(axis=0)
    turned = np.array([lda.sums[label] for label in lda.labels]) + common
    most = [HEAVIEST * lda.counts[lda.labels[row]] for row in guessed]
    turned[guessed] += np.minimum(counts, most)[:, None] * theirs
    lengths = [np.linalg.norm(one, axis=1, keepdims=True) for one in (means, turned)]
    return np.asarray(turned * lengths[0] / lengths[1])
