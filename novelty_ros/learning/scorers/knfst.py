"""The kernel null Foley-Sammon transform (Bodesheim et al. 2013).

In the kernel's space there are C - 1 directions along which no label's examples vary. Projected
onto those, each of the C labels is one point, and a view's score is its distance from it. With
the kernel matrix K and one-hot labels Y, that needs none of the paper's eigenvectors:

    A = K⁻¹Y    G = YᵀA    Q = G⁻¹ - 11ᵀ / 1ᵀG1    score² = (Aᵀk(x) - e)ᵀ Q (Aᵀk(x) - e)

A lone label is told from the origin instead, by Q = G⁻¹. K is kept with its Cholesky factor, to
which a new example adds one row.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from novelty_ros.learning.mahalanobis import squared_distances
from novelty_ros.learning.scorers.base import ExampleSample, Scorer
from novelty_ros.learning.scorers.kernels import likeness
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Doubles, Floats

MOST_EXAMPLES = 2048
"""The labels share them equally, and each has at least one."""
RIDGE = 1e-4
"""On K's diagonal, without which a repeated frame would make it singular."""
ORIGIN = 0.5
"""The score, in squared radii, of a view that the kernel finds like no example."""


@dataclass(frozen=True, eq=False)
class KNFSTScorer:
    kernel: str
    radius: Floats
    examples: Floats
    """(examples, dimensions)"""
    projection: Floats
    """From a view's likeness to each example into the null space, (examples, directions)."""
    points: Floats
    """(labels, directions)"""

    def ood_score(self, views: Floats, distances: Floats) -> Floats:
        alike = likeness(self.kernel, views, self.examples, float(self.radius))
        scores = squared_distances(alike.astype(np.float32) @ self.projection, self.points)
        # What is like nothing lands between the labels' points, no farther off than an odd view.
        return np.asarray(np.maximum(scores, distances - self.radius**2))


@dataclass(frozen=True, eq=False)
class StreamingKNFST:
    kernel: str
    radius: float
    kept: tuple[Example, ...] = ()
    gram: Doubles = field(default_factory=lambda: np.zeros((0, 0)))
    """K, with its ridge."""
    root: Doubles = field(default_factory=lambda: np.zeros((0, 0)))
    """Its lower Cholesky factor."""

    def keeping(self, sample: ExampleSample) -> "StreamingKNFST":
        room = max(MOST_EXAMPLES // max(len(sample), 1), 1)
        wanted = {(e.label, e.picture): e for ours in sample.values() for e in ours[:room]}
        staying = [row for row, e in enumerate(self.kept) if wanted.pop((e.label, e.picture), None)]
        kept = (*(self.kept[row] for row in staying), *wanted.values())

        old, gram = len(staying), np.zeros((len(kept), len(kept)))
        gram[:old, :old] = self.gram[np.ix_(staying, staying)]
        if wanted:
            rows = np.stack([example.embedding for example in kept])
            gram[old:] = likeness(self.kernel, rows[old:], rows, self.radius)
            gram[:, old:] = gram[old:].T
            gram[old:, old:] += RIDGE * np.eye(len(wanted))
        # The factor holds up to the first example that has gone.
        sound = sum(place == row for place, row in enumerate(staying))
        return replace(self, kept=kept, gram=gram, root=_grown(self.root[:sound, :sound], gram))

    def fit(self, lda: StreamingLDA, radius: float, before: Scorer | None = None) -> Scorer:
        present, own = np.unique([example.label for example in self.kept], return_inverse=True)
        one_hot = np.eye(len(present))[own]
        weights = cho_solve((self.root, True), one_hot, check_finite=False)
        between = one_hot.T @ weights
        metric = np.linalg.inv(between) - (len(present) > 1) / between.sum()
        values, vectors = np.linalg.eigh(metric)
        corners = vectors * np.sqrt(np.maximum(values, 0))
        corners *= radius * np.sqrt(ORIGIN / np.diag(metric).min())

        # With a fold held out, a label may have no example here. Nothing is then near it.
        points = np.full((len(lda.labels), len(present)), 10 * radius)
        points[np.isin(lda.labels, present)] = corners
        rows = np.stack([example.embedding for example in self.kept])
        arrays = np.array(radius), rows, weights @ corners, points
        return KNFSTScorer(self.kernel, *(array.astype(np.float32) for array in arrays))


def _grown(root: Doubles, gram: Doubles) -> Doubles:
    """The Cholesky factor of `gram`, from that of its first rows."""
    old, grown = len(root), np.zeros_like(gram)
    grown[:old, :old] = root
    if 0 < old < len(gram):
        grown[old:, :old] = solve_triangular(root, gram[:old, old:], lower=True).T
    below = grown[old:, :old]
    grown[old:, old:] = np.linalg.cholesky(gram[old:, old:] - below @ below.T)
    return grown
