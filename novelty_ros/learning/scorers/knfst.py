"""The kernel null Foley-Sammon transform, KNFST (Bodesheim et al. 2013).

The kernel's feature space has C - 1 directions along which no label's examples vary: the null
space. There, each of the C labels is one point, and a view's score is its squared distance from
that point. With the kernel matrix K and one-hot labels Y, this needs none of the paper's
eigenvectors:

    A = K⁻¹Y    G = YᵀA    Q = G⁻¹ - 11ᵀ / 1ᵀG1    score = (Aᵀk(x) - e)ᵀ Q (Aᵀk(x) - e)

A single label is separated from the origin instead, with Q = G⁻¹. K is kept with its Cholesky
factor, to which a new example adds one row.
"""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from novelty_ros.config.settings import Kernel, Scoring
from novelty_ros.config.tuning.fitting import KNFSTTuning
from novelty_ros.learning.mahalanobis import squared_euclidean
from novelty_ros.learning.scorers.base import ExampleSample, Scorer
from novelty_ros.learning.scorers.kernels import KernelFunction
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Doubles, Floats

UNREACHABLE = 10
"""A coordinate in the null space, in radii, that is far from the projection of any view."""


@dataclass(frozen=True, eq=False)
class KNFSTScorer:
    """A scorer that measures the squared distance to each label's point in the null space."""

    setting: ClassVar[Scoring] = Scoring.KNFST

    kernel: str
    """A value of the `kernel` setting."""
    radius: Floats
    """The backbone's radius, ()."""
    gaussian_width: Floats
    """The width of the Gaussian kernel in squared radii, ()."""
    examples: Floats
    """The embeddings that a view is compared with, (examples, dimensions)."""
    projection: Floats
    """The map from a view's kernel values into the null space, (examples, directions)."""
    points: Floats
    """Each label's point in the null space, (labels, directions)."""

    def ood_score(self, views: Floats, distances: Floats) -> Floats:
        """Return the squared null-space distances, or d² - radius² where that is larger."""
        kernel = KernelFunction(Kernel(self.kernel), float(self.radius), float(self.gaussian_width))
        projected = kernel(views, self.examples).astype(np.float32) @ self.projection
        scores = squared_euclidean(projected, self.points)
        # A view that resembles nothing lands between the labels' points, no farther from them than
        # an unusual view of a known object. The Mahalanobis distance still rejects it.
        return np.asarray(np.maximum(scores, distances - self.radius**2))


@dataclass(frozen=True, eq=False)
class StreamingKNFST:
    """A fitter for `KNFSTScorer` that updates the kernel matrix and its factor incrementally."""

    kernel: KernelFunction
    tuning: KNFSTTuning = KNFSTTuning()
    examples: tuple[Example, ...] = ()
    gram: Doubles = field(default_factory=lambda: np.zeros((0, 0)))
    """The kernel matrix K of the examples, with the ridge on its diagonal."""
    factor: Doubles = field(default_factory=lambda: np.zeros((0, 0)))
    """The lower Cholesky factor of `gram`."""

    def with_sample(self, sample: ExampleSample) -> "StreamingKNFST":
        """Return a fitter for this sample. Only new examples' kernel values are computed."""
        quota = max(self.tuning.max_examples // max(len(sample), 1), 1)
        new = {(e.label, e.picture): e for of_label in sample.values() for e in of_label[:quota]}
        kept = [row for row, e in enumerate(self.examples) if new.pop((e.label, e.picture), None)]
        examples = (*(self.examples[row] for row in kept), *new.values())

        old, gram = len(kept), np.zeros((len(examples), len(examples)))
        gram[:old, :old] = self.gram[np.ix_(kept, kept)]
        if new:
            rows = np.stack([example.embedding for example in examples])
            gram[old:] = self.kernel(rows[old:], rows)
            gram[:, old:] = gram[old:].T
            gram[old:, old:] += self.tuning.ridge * np.eye(len(new))
        # The factor stays valid up to the first example that was removed.
        valid = sum(position == row for position, row in enumerate(kept))
        factor = _extend_cholesky(self.factor[:valid, :valid], gram)
        return replace(self, examples=examples, gram=gram, factor=factor)

    def fit(self, lda: StreamingLDA, radius: float, previous: Scorer | None = None) -> Scorer:
        """Return the scorer for `lda.labels`. It is always fitted anew."""
        present, classes = np.unique([e.label for e in self.examples], return_inverse=True)
        one_hot = np.eye(len(present))[classes]
        weights = cho_solve((self.factor, True), one_hot, check_finite=False)
        between = one_hot.T @ weights
        metric = np.linalg.inv(between) - (len(present) > 1) / between.sum()
        values, vectors = np.linalg.eigh(metric)
        class_points = vectors * np.sqrt(np.maximum(values, 0))
        class_points *= radius * np.sqrt(self.tuning.origin_score / np.diag(metric).min())

        # With a fold held out, a label may have no example here. No view may then be near it.
        points = np.full((len(lda.labels), len(present)), UNREACHABLE * radius)
        points[np.isin(lda.labels, present)] = class_points
        return KNFSTScorer(
            kernel=self.kernel.kind.value,
            radius=np.array(radius, np.float32),
            gaussian_width=np.array(self.kernel.gaussian_width, np.float32),
            examples=np.stack([e.embedding for e in self.examples]).astype(np.float32),
            projection=(weights @ class_points).astype(np.float32),
            points=points.astype(np.float32),
        )


def _extend_cholesky(factor: Doubles, gram: Doubles) -> Doubles:
    """Return the Cholesky factor of `gram`, given the factor of its top left block."""
    old, extended = len(factor), np.zeros_like(gram)
    extended[:old, :old] = factor
    if 0 < old < len(gram):
        extended[old:, :old] = solve_triangular(factor, gram[:old, old:], lower=True).T
    below = extended[old:, :old]
    extended[old:, old:] = np.linalg.cholesky(gram[old:, old:] - below @ below.T)
    return extended
