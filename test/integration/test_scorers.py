"""The contract that every scorer must meet."""

from contextlib import closing

import numpy as np
import pytest
import samples
from samples import SPACE, assert_same_model, learned, unit
from scipy.stats import ortho_group

from novelty_ros.config.settings import Kernel, LearnerSettings, Scoring
from novelty_ros.config.tuning.fitting import (
    CalibrationTuning,
    CovarianceTuning,
    CrossValidationTuning,
    FitTuning,
    KNFSTTuning,
    RecognitionTuning,
    RelativeMahalanobisTuning,
    StatisticsTuning,
)
from novelty_ros.config.tuning.learning import LearningTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.learner import Learner
from novelty_ros.ros.support.learner_messages import model_message, read_model
from novelty_ros.store.lessons import Store
from novelty_ros.types.embeddings import View
from novelty_ros.types.scene import State

CHOICES = {scorer.value: {"scorer": scorer} for scorer in Scoring}
CHOICES |= {kernel.value: {"scorer": "knfst", "kernel": kernel} for kernel in list(Kernel)[1:]}
ROTATION = ortho_group.rvs(64, random_state=0)


def view(*given, **named):
    """Return a view rotated off the axes, as real ones are. The histogram kernels need that."""
    plain = samples.view(*given, **named)
    return View(unit(plain.embedding @ ROTATION), plain.jpeg)


@pytest.fixture(params=CHOICES.values(), ids=CHOICES)
def choice(request):
    return request.param


@pytest.fixture
def model_of(choice):
    return lambda **views: learned([(k, seen) for k in views for seen in views[k]], **choice)


@pytest.mark.parametrize("copies", [1, 30, 600])
def test_near_copies_do_not_narrow_what_is_known(model_of, copies):
    model = model_of(flask=[view(0, 0.05, seed) for seed in range(copies)])
    assert model.recognise(view(0, 1.0, seed=9999).embedding).label == "flask"
    assert model.recognise(view(1).embedding).state is State.UNKNOWN


def test_one_label_may_cover_things_that_look_nothing_alike(model_of):
    model = model_of(tool=[view(thing) for thing in range(6)])
    assert {model.recognise(view(thing).embedding).label for thing in range(6)} == {"tool"}


def test_a_flood_of_one_label_does_not_wear_away_another(model_of):
    model = model_of(mug=[view(0)], bolt=[view(1, 0.6, seed) for seed in range(1000)])
    assert model.recognise(view(0, 0.6, seed=9999).embedding).label == "mug"


def test_novelty_rises_with_distance_and_is_over_a_half_for_unknowns(model_of):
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


def test_candidates_are_ranked_and_share_the_probability(model_of):
    model = model_of(mug=[view(0)], bolt=[view(1)])
    candidates = model.recognise(unit(view(0).embedding + 1.05 * view(1).embedding)).candidates
    assert [candidate.label for candidate in candidates] == ["bolt", "mug"]
    assert 0.5 < candidates[0].probability < 1
    assert sum(candidate.probability for candidate in candidates) == pytest.approx(1)


def test_what_is_like_nothing_is_unknown_however_much_was_taught(model_of):
    model = model_of(**{f"n{n}": [view(n, 0.7, 99 * n + s) for s in range(30)] for n in range(12)})
    assert model.classifier.calibration_weights.min() > 0.9
    assert {model.recognise(view(n).embedding).state for n in range(12, 64)} == {State.UNKNOWN}


def test_the_same_view_under_two_labels_spoils_no_other(model_of):
    model = model_of(mug=[view(0)], cup=[view(0)], bolt=[view(1)])
    assert model.recognise(view(1, 0.3).embedding).label == "bolt"
    assert model.recognise(view(0, 0.3).embedding).label in ("mug", "cup")


def test_lessons_one_by_one_and_an_undo_give_the_model_of_the_rest(choice, tmp_path):
    lessons = [(f"n{seed % 3}", view(seed % 3, 0.6, seed)) for seed in range(24)]
    with closing(Store(tmp_path / "store.db")) as store:
        learner = Learner(store, LearnerSettings(**choice))
        for label, seen in lessons:
            learner.teach(label, [seen], SPACE, 0)
        learner.calibrate()
        assert_same_model(learner.model, learned(lessons[::-1], **choice))
        store.undo(1, 0)
        learner.sync()
        assert_same_model(learner.model, learned(lessons[1:], **choice))


def test_a_model_reaches_perception_whole(model_of):
    model = model_of(mug=[view(0), view(0, 0.5)], bolt=[view(1)], **{"colour=red": [view(2)]})
    assert_same_model(read_model(model_message(model)), model)


@pytest.mark.parametrize("scorer", ["relative", "mahalanobis", "knfst"])
def test_the_message_identifies_a_scorer_by_its_setting_and_not_by_its_class(scorer):
    message = model_message(learned([("mug", view(0))], scorer=scorer))
    assert message.classifiers[0].scorer == scorer
    message.classifiers[0].scorer = type(read_model(message).classifier.scorer).__name__
    with pytest.raises(NoveltyError, match="scorer is unknown"):
        read_model(message)


@pytest.mark.parametrize(
    ("scorer", "tuning"),
    [
        ("relative", FitTuning(statistics=StatisticsTuning(folds=3))),
        ("relative", FitTuning(covariance=CovarianceTuning(scatter_weight=1))),
        ("relative", FitTuning(cross_validation=CrossValidationTuning(duplicate_distance=2))),
        ("relative", FitTuning(calibration=CalibrationTuning(spread_weight=0))),
        ("relative", FitTuning(relative_mahalanobis=RelativeMahalanobisTuning(max_divisor=0.5))),
        ("relative", FitTuning(recognition=RecognitionTuning(novelty_steepness=1))),
        ("knfst", FitTuning(knfst=KNFSTTuning(gaussian_width=0.5))),
    ],
)
def test_the_learners_tuning_changes_the_model_that_perception_gets(scorer, tuning, tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        with store.transaction(writes=True):
            for seed in range(30):
                store.add(f"n{seed % 3}", [view(seed % 3, 0.6, seed)], SPACE, 0)
        settings = LearnerSettings(scorer=scorer)
        default = Learner(store, settings).model
        tuned = Learner(store, settings, LearningTuning(fit=tuning)).model
    received = read_model(model_message(tuned), tuning)
    probe = view(0, 0.8, seed=99).embedding
    assert received.recognise(probe).novelty == pytest.approx(tuned.recognise(probe).novelty)
    assert received.recognise(probe).novelty != pytest.approx(default.recognise(probe).novelty)


def test_a_label_added_by_a_quick_fit_counts_in_the_relative_scorers_exponent(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        store.add("mug", [view(0, 0.4, seed) for seed in range(60)], SPACE, 0)
        learner = Learner(store)
        before = learner.model.classifier.scorer
        learner.teach("bolt", [view(1)], SPACE, 0)
    after = learner.model.classifier.scorer
    assert after.global_whitening is before.global_whitening
    assert (before.exponent, after.exponent) == (0, 0.25)
