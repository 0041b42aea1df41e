import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import unit
from scipy.spatial.distance import mahalanobis
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from novelty_ros.config.tuning.fitting import CovarianceTuning
from novelty_ros.learning.mahalanobis import MahalanobisMetric
from novelty_ros.learning.slda import StreamingLDA

LABELS = np.array(["a"] * 30 + ["b"] * 9 + ["c"] * 2)
RANDOM = np.random.default_rng(0)
EXAMPLES = np.stack([unit(RANDOM.normal(size=12) + 3 * np.eye(12)[ord(y) % 12]) for y in LABELS])
BATCH = LinearDiscriminantAnalysis(store_covariance=True).fit(EXAMPLES.astype(float), LABELS)


@settings(derandomize=True, deadline=None, database=None)
@given(st.permutations(range(len(LABELS))))
def test_any_order_gives_scikit_learns_batch_figures(order):
    mistake = StreamingLDA.from_examples(["a", "d"], -EXAMPLES[:2])
    lda = (
        sum((StreamingLDA.from_examples(LABELS[[i]], EXAMPLES[[i]]) for i in order), mistake)
        - mistake
    )
    np.testing.assert_allclose(lda.means, BATCH.means_, rtol=0, atol=1e-12)
    np.testing.assert_allclose(lda.scatter / len(LABELS), BATCH.covariance_, rtol=0, atol=1e-12)


@pytest.mark.parametrize("tuning", [CovarianceTuning(), CovarianceTuning(2, 10)])
def test_the_distance_is_mahalanobis(tuning):
    metric = MahalanobisMetric.fit(StreamingLDA.from_examples(LABELS, EXAMPLES), 1.0, tuning)
    scatter = BATCH.covariance_ * len(LABELS)
    measured = tuning.scatter_weight * scatter / (len(LABELS) - 3 + tuning.prior_examples)
    covariance = measured + np.eye(12) / 12
    precision = np.linalg.inv(covariance)
    precision *= 12 / np.trace(precision)
    expected = [mahalanobis(EXAMPLES[0], mean, precision) ** 2 for mean in BATCH.means_]
    np.testing.assert_allclose(metric.distances(EXAMPLES[:1])[0], expected, rtol=1e-5)
