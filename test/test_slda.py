import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import learned, unit, view
from scipy.spatial.distance import mahalanobis
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from novelty_ros.learning.scorer import PRIOR_EXAMPLES, SCATTER_WEIGHT, Scorer
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.scene import State
from novelty_ros.settings import Scoring

LABELS = np.array(["a"] * 30 + ["b"] * 9 + ["c"] * 2)
RANDOM = np.random.default_rng(0)
EXAMPLES = np.stack([unit(RANDOM.normal(size=12) + 3 * np.eye(12)[ord(y) % 12]) for y in LABELS])
BATCH = LinearDiscriminantAnalysis(store_covariance=True).fit(EXAMPLES.astype(float), LABELS)


def model_of(**views):
    return learned([(label, seen) for label in views for seen in views[label]])


@settings(derandomize=True, deadline=None, database=None)
@given(st.permutations(range(len(LABELS))))
def test_any_order_gives_scikit_learns_batch_figures(order):
    mistake = StreamingLDA.of(["a", "d"], -EXAMPLES[:2])
    lda = sum((StreamingLDA.of(LABELS[[i]], EXAMPLES[[i]]) for i in order), mistake) - mistake
    np.testing.assert_allclose(lda.means(), BATCH.means_, rtol=0, atol=1e-12)
    np.testing.assert_allclose(lda.scatter() / len(LABELS), BATCH.covariance_, rtol=0, atol=1e-12)


def test_the_plain_score_is_mahalanobis_distance():
    scorer = Scorer.fit(StreamingLDA.of(LABELS, EXAMPLES), 1.0, Scoring.MAHALANOBIS)
    scatter = BATCH.covariance_ * len(LABELS)
    covariance = SCATTER_WEIGHT * scatter / (len(LABELS) - 3 + PRIOR_EXAMPLES) + np.eye(12) / 12
    precision = np.linalg.inv(covariance)
    precision *= 12 / np.trace(precision)
    expected = [mahalanobis(EXAMPLES[0], mean, precision) ** 2 for mean in BATCH.means_]
    np.testing.assert_allclose(scorer.score(EXAMPLES[:1]).strangeness[0], expected, rtol=1e-5)


@pytest.mark.parametrize("copies", [1, 30, 600])
def test_near_copies_do_not_narrow_what_is_known(copies):
    model = model_of(flask=[view(0, 0.05, seed) for seed in range(copies)])
    assert model.recognise(view(0, 1.0, seed=9999).embedding).label == "flask"
    assert model.recognise(view(1).embedding).state is State.UNKNOWN


def test_one_label_may_cover_things_that_look_nothing_alike():
    model = model_of(tool=[view(thing) for thing in range(6)])
    assert {model.recognise(view(thing).embedding).label for thing in range(6)} == {"tool"}


def test_a_flood_of_one_label_does_not_wear_away_another():
    model = model_of(mug=[view(0)], bolt=[view(1, 0.6, seed) for seed in range(1000)])
    assert model.recognise(view(0, 0.6, seed=9999).embedding).label == "mug"


def test_novelty_rises_with_distance_and_is_over_a_half_for_unknowns():
    model = model_of(mug=[view(0)])
    angles = np.linspace(0, np.pi, 40)
    results = [
        model.recognise(np.cos(a) * view(0).embedding + np.sin(a) * view(1).embedding)
        for a in angles
    ]
    novelties = [result.novelty for result in results]
    assert novelties[0] == pytest.approx(0)
    assert novelties[-1] < 1
    assert (np.diff(novelties) > 0).all()
    assert all((r.novelty > 0.5) == (r.state is State.UNKNOWN) == (not r.label) for r in results)


def test_candidates_are_ranked_and_share_the_probability():
    model = model_of(mug=[view(0)], bolt=[view(1)])
    candidates = model.recognise(unit(view(0).embedding + 1.05 * view(1).embedding)).candidates
    assert [candidate.label for candidate in candidates] == ["bolt", "mug"]
    assert 0.5 < candidates[0].probability < 1
    assert sum(candidate.probability for candidate in candidates) == pytest.approx(1)
