"""Calibration on synthetic, similar objects whose views vary more or less than the prior says."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from samples import SPACE, assert_same_model, learned, view
from sklearn.metrics import roc_auc_score
from synthetic_objects import World

from novelty_ros.config.settings import Scoring
from novelty_ros.config.tuning.fitting import FitTuning, StatisticsTuning
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.scorers.mahalanobis import MahalanobisScorer
from novelty_ros.learning.statistics import ClassStatistics
from novelty_ros.store.lessons import Example, Store
from novelty_ros.types.scene import State


def unknown_rate(results):
    return np.mean([result.state is State.UNKNOWN for result in results])


@pytest.mark.parametrize("scorer", Scoring)
@pytest.mark.parametrize(("radius", "rate"), [(1.0, 0.05), (0.65, 0.05), (1.0, 0.2)])
def test_the_rate_holds_whatever_the_prior_says(scorer, radius, rate):
    world = World()
    model = learned(
        world.lessons(), replace(SPACE, radius=radius), scorer=scorer, false_alarm_rate=rate
    )
    assert unknown_rate(world.results(model)) == pytest.approx(rate, rel=0.4)
    assert (
        unknown_rate([model.recognise(view(thing, 0.5).embedding) for thing in range(21, 64)]) == 1
    )


def test_a_few_lessons_widen_a_prior_that_is_too_narrow():
    world, narrow = World(), replace(SPACE, radius=0.55)
    before, after = (
        np.mean(
            [
                unknown_rate(world.results(learned(world.lessons(4, each), narrow), range(4)))
                for _ in range(8)
            ]
        )
        for each in (4, 15)
    )
    assert before > 0.2
    assert after < 0.1


@pytest.mark.parametrize("scorer", ["relative", "knfst"])
def test_lessons_that_the_backbone_was_trained_on_do_not_make_the_threshold_too_narrow(scorer):
    trained_on, world = World(variety=0.25).lessons(), World()
    naive = learned(trained_on, scorer=scorer)
    views = np.stack([seen.embedding for _, seen in world.lessons(each=5)])
    reach = np.quantile(naive.classifier.metric.distances(views).min(axis=1), 0.95)
    model = learned(trained_on, replace(SPACE, reach=reach), scorer=scorer)
    assert unknown_rate(world.results(naive)) > 0.3
    assert unknown_rate(world.results(model)) == pytest.approx(0.05, abs=0.04)


def test_the_rate_sets_the_threshold_from_the_first_lesson():
    models = [learned([("mug", view(0))], false_alarm_rate=rate) for rate in (0.01, 0.05, 0.2)]
    wide, usual, narrow = (model.classifier.thresholds[0] for model in models)
    assert wide > usual == pytest.approx(SPACE.radius**2)
    assert usual > narrow


def test_the_default_tells_look_alikes_apart_better_than_plain_mahalanobis():
    world, areas = World(), {}
    lessons = world.lessons()
    for scorer in ("relative", "mahalanobis"):
        results = world.results(learned(lessons, scorer=scorer), range(80))
        areas[scorer] = roc_auc_score([0] * 2000 + [1] * 2000, [r.novelty for r in results])
    assert areas["relative"] > areas["mahalanobis"] + 0.05


def test_a_probability_is_how_often_the_label_is_right():
    world = World(variety=1.1)
    best = [result.candidates[0] for result in world.results(learned(world.lessons()))]
    right = np.array([c.label == str(number // 50) for number, c in enumerate(best)])
    stated = np.array([candidate.probability for candidate in best])
    assert 0.4 < right.mean() < 0.9
    for third in np.array_split(np.argsort(stated), 3):
        assert stated[third].mean() == pytest.approx(right[third].mean(), abs=0.06)


@pytest.mark.parametrize("as_one_lesson", [True, False])
def test_a_new_label_is_not_held_to_what_the_old_ones_have_shown(as_one_lesson):
    frames = [view(30, 0.05, seed) for seed in range(30)]
    new = [("flask", *frames)] if as_one_lesson else [("flask", frame) for frame in frames]
    model = learned(World().lessons() + new)
    assert model.recognise(view(30, 1.0, seed=99).embedding).label == "flask"
    assert (
        unknown_rate([model.recognise(view(thing, 0.5).embedding) for thing in range(31, 64)]) == 1
    )


def test_varied_lessons_of_look_alikes_narrow_the_prior_so_that_another_look_alike_is_unknown():
    world = World(variety=0.45)
    world.things[:, :16] *= 1.3
    model = learned(world.lessons(things=3, each=5))
    assert not model.classifier.calibration_weights.any()
    assert unknown_rate(world.results(model, range(3))) < 0.15
    assert unknown_rate(world.results(model, range(3, 23))) > 0.7


@pytest.mark.parametrize("case", ["other kinds", "one lesson each", "near duplicates"])
def test_nothing_else_narrows_the_prior(case):
    world = World(variety=0.05 if case == "near duplicates" else 0.45)
    if case == "other kinds":
        world.things = np.eye(64)
    lessons = world.lessons(things=3, each=5)
    if case == "one lesson each":
        lessons = [(str(thing), *world.views(thing, 5)) for thing in range(3)]
    alone = learned([lesson for lesson in lessons if lesson[0] == "0"]).classifier
    assert learned(lessons).classifier.thresholds[0] == pytest.approx(alone.thresholds[0])


def test_the_views_of_a_lesson_are_held_out_together():
    world = World()
    lessons = [(str(thing), *world.views(thing, 16)) for thing in range(40)]
    assert not learned(lessons).classifier.calibration_weights.any()


def test_what_is_kept_in_memory_does_not_grow_with_the_examples():
    tuning = FitTuning(statistics=StatisticsTuning(sample_size=100))
    kept = ClassStatistics(SPACE, MahalanobisScorer(), tuning)
    for number in range(2000):
        name = number.to_bytes(4, "little")
        kept = kept.learn([Example(str(number % 10), name, name[::-1], view(0).embedding)])
    assert (kept.examples, sum(map(len, kept.sample.values()))) == (2000, 100)


def test_a_lesson_among_many_counts_at_once_and_calibration_then_makes_the_model_exact(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        with store.transaction(writes=True):
            for seed in range(120):
                store.add(f"thing {seed % 6}", [view(seed % 6, 0.4, seed)], SPACE, 0)
        learner = Learner(store)
        before = learner.model.classifier.metric
        learner.teach("new", [view(9)], SPACE, 0)
        assert learner.model.classifier.metric.whitening is before.whitening
        labels = [learner.model.recognise(view(n, 0.2, 999).embedding).label for n in (9, 0, 20)]
        assert labels == ["new", "thing 0", None]
        learner.calibrate()
        assert_same_model(learner.model, Learner(store).model)
