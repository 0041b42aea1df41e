"""What self-taught examples do to a model: they turn the labels' means, and no more.

The covariance stays, and so does each mean's length. Otherwise every distance would shrink under
the same limits, and strangers would pass.
"""

from collections.abc import Sequence

import numpy as np

from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.scene import Doubles
from novelty_ros.store.lessons import Example

PRIOR_LABELS = 2
"""How many labels must have moved, for their common shift to be half believed."""


def turned_means(lda: StreamingLDA, guesses: Sequence[Example]) -> Doubles:
    """(labels, dimensions). The guesses are all of those labels."""
    if not guesses:
        return lda.means()
    means, rows = lda.means(), {label: row for row, label in enumerate(lda.labels)}
    own, sums = [rows[guess.label] for guess in guesses], np.zeros_like(means)
    np.add.at(sums, own, np.stack([guess.embedding for guess in guesses]))
    counts = np.bincount(own, minlength=len(means))[:, None]
    # A new camera moves every label. Left behind, one with no guess would lose its views to others.
    moves = (sums / np.maximum(counts, 1) - means)[counts[:, 0] > 0]
    shift = moves.sum(axis=0) / (len(moves) + PRIOR_LABELS)
    turned = np.array([[lda.counts[label]] for label in lda.labels]) * (means + shift) + sums
    lengths = [np.linalg.norm(one, axis=1, keepdims=True) for one in (means, turned)]
    return np.asarray(turned * lengths[0] / lengths[1])
