"""A new camera adds the same offset to every view, which puts most of them past their threshold."""

import json
from contextlib import closing

import numpy as np
import pytest
from samples import SPACE, assert_same_model, save, unit, view

from novelty_ros.config.settings import LearnerSettings, Scoring
from novelty_ros.config.tuning.learning import SelfTrainingTuning
from novelty_ros.learning import self_training
from novelty_ros.learning.augmentation import committee
from novelty_ros.learning.learner import Learner
from novelty_ros.store import history
from novelty_ros.store.erasure import erase
from novelty_ros.store.lessons import Store
from novelty_ros.types.embeddings import View


def on_camera(thing, seed):
    plain = view(thing, 1.5, seed)
    return View(unit(plain.embedding + 0.6 * view(40).embedding), plain.jpeg + b"camera")


def agreeing_committee(seen):
    return np.stack([seen.embedding] * 3)


def labels(learner, thing):
    return [learner.model.recognise(on_camera(thing, s).embedding).label for s in range(500, 550)]


@pytest.fixture
def learner(tmp_path, request):
    with closing(Store(tmp_path / "store.db")) as store:
        for thing in range(3):
            store.add(str(thing), [view(thing)], SPACE, 0)
        yield Learner(store, LearnerSettings(scorer=getattr(request, "param", "relative")))


def adapt(learner, pool, embed_committee=agreeing_committee):
    return self_training.learn(
        learner,
        self_training.select_pseudo_labels(
            learner.model, learner.statistics, pool, embed_committee
        ),
        0,
    )


@pytest.mark.parametrize("learner", Scoring, indirect=True)
def test_taught_things_become_known_evenly_and_others_stay_unknown(learner):
    before, thresholds = labels(learner, 0).count("0"), learner.model.classifier.thresholds
    pool = [on_camera(t, s) for t, n in {0: 200, 1: 9, 5: 200}.items() for s in range(n)]
    lessons = adapt(learner, pool)
    assert [lesson.label for lesson in lessons].count(
        "0"
    ) == SelfTrainingTuning().max_views_per_label
    assert {lesson.label for lesson in lessons} == {"0", "1"}
    assert before < 25 < 48 < labels(learner, 0).count("0")
    assert labels(learner, 5).count(None) >= 45
    assert (learner.model.classifier.thresholds == thresholds).all()
    assert adapt(learner, pool[:200]) == []


def test_the_tuning_bounds_the_views_of_a_label(learner):
    pool = [on_camera(0, seed) for seed in range(20)]
    tuning = SelfTrainingTuning(max_views_per_label=2)
    assert (
        len(
            self_training.select_pseudo_labels(
                learner.model, learner.statistics, pool, agreeing_committee, tuning
            )
        )
        == 2
    )


def test_nothing_is_learned_that_the_committee_disputes(learner):
    def split_committee(seen):
        return np.stack([seen.embedding, seen.embedding, view(2).embedding])

    assert adapt(learner, [on_camera(0, seed) for seed in range(20)], split_committee) == []


@pytest.mark.parametrize("learner", Scoring, indirect=True)
def test_an_unknown_just_past_the_threshold_is_not_taken_for_a_label_that_is_absent(learner):
    unknown = unit(0.45 * view(0).embedding + 0.89 * view(9).embedding)
    pool = [View(unit(unknown + 0.2 * view(n).embedding), b"%d" % n) for n in range(10, 40)]
    assert adapt(learner, pool) == []


def test_copies_that_are_unknown_are_no_agreement(learner):
    def unknown_committee(_):
        return np.stack([unit(view(0).embedding + 5 * view(9).embedding)] * 3)

    assert adapt(learner, [view(0, 0.5, seed) for seed in range(9)], unknown_committee) == []


def test_guesses_do_not_come_back_with_a_label_that_is_taught_anew(learner):
    assert adapt(learner, [view(0, 0.5, seed) for seed in range(9)])
    learner.store.undo(1, 0)
    learner.teach("0", [view(7)], SPACE, 0)
    assert learner.store.self_taught_examples() == []


def test_erasing_a_label_takes_the_guess_that_it_overruled(learner):
    seen = view(0, 0.5)
    assert adapt(learner, [seen])
    learner.teach("visitor", [seen], SPACE, 0)
    assert (erase(learner.store, "visitor", 0)[:2], learner.store.self_taught_examples()) == (
        (1, []),
        [],
    )


def test_it_is_marked_and_one_undo_leaves_no_trace(learner):
    store, before = learner.store, learner.model
    adapt(learner, [on_camera(0, seed) for seed in range(20)])
    assert (store.labels()["0"], len(store.self_taught_examples()), store.latest(1)[0].act) == (
        1,
        8,
        "adapt",
    )
    assert_same_model(learner.model, Learner(store).model)
    with store.transaction(writes=True) as db:
        history.undo_self_taught(db, 0)
    learner.sync()
    assert_same_model(learner.model, before)


def test_a_guess_gives_way_to_a_person_and_follows_its_label(learner):
    store, pool = learner.store, [view(0, 0.6, seed) for seed in range(8)]
    guessed = len(adapt(learner, pool))
    kept = [
        s
        for s in pool
        if any((s.embedding == g.embedding).all() for g in store.self_taught_examples())
    ]
    assert learner.teach("0", kept[:1], SPACE, 0).added == 1
    learner.teach("9", kept[1:2], SPACE, 0)
    store.rename("0", "mug", 0)
    assert [guess.label for guess in store.self_taught_examples()] == ["mug"] * (guessed - 2)
    store.undo(1, 0), store.undo(4 + guessed, 0)
    learner.sync()
    assert (store.self_taught_examples(), learner.model.labels) == ([], ("1", "2", "9"))


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 200, 3), (90, 60, 3)])
def test_a_committee_repeats_and_takes_any_crop(shape):
    crop = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    np.testing.assert_array_equal(committee(crop), committee(crop))
    assert [copy.shape for copy in committee(crop)] == [shape] * 3


def test_the_commands(novelty, tmp_path, cup, box):
    store = tmp_path / "db"
    save(tmp_path / "taught/flask/0.png", cup[0])
    for number, image in enumerate(cup[30::30] + box[::100]):
        save(tmp_path / f"seen/{number}.png", image)
    assert "does not exist" in novelty("adapt", tmp_path / "seen", "--store", store)[2]
    novelty("learn", tmp_path / "taught", "--store", store)
    assert novelty("adapt", tmp_path / "seen", "--store", store)[0] == 0
    assert (
        json.loads(novelty("store", "list", "--json", "--store", store)[1])["self_taught"]["flask"]
        > 2
    )
    taught = next(Store(store).examples())[0].embedding
    assert min(guess.embedding @ taught for guess in Store(store).self_taught_examples()) > 0.6
    assert "undid" in novelty("store", "undo", "--self-taught", "--store", store)[2]
    assert (Store(store).self_taught_examples(), Store(store).labels()) == ([], {"flask": 1})
