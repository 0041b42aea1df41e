from contextlib import closing

import cv2
import numpy as np
import pytest
from samples import SPACE, encoded, unit, view

from novelty_ros.config.tuning.learning import LearningTuning, ValidationTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.validation import validate_views
from novelty_ros.store.lessons import Store
from novelty_ros.types.embeddings import View

TEXTURE = np.kron(np.random.default_rng(0).integers(0, 256, (16, 16, 1)), np.ones((14, 14, 3)))


def with_crop(synthetic, image=TEXTURE):
    return View(synthetic.embedding, encoded(image.astype(np.uint8), ".jpg"))


@pytest.fixture
def learner(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        for thing, label in enumerate(["mug", "stapler", "colour=red", "colour=blue"]):
            store.add(label, [view(thing, 0.4, seed) for seed in range(4)], SPACE, 0)
        yield Learner(store)


def test_blurred_and_blank_views_and_those_of_another_thing_are_left_out(learner):
    distant = cv2.resize(cv2.resize(TEXTURE, (48, 48), interpolation=cv2.INTER_AREA), (224, 224))
    good = [
        with_crop(view(1, 0.5, 7)),
        with_crop(view(1, 0.5, 8)),
        with_crop(view(1, 0.5, 9), distant),
    ]
    spoiled = cv2.GaussianBlur(TEXTURE, (0, 0), 8), np.full_like(TEXTURE, 90)
    bad = [*(with_crop(view(1), image) for image in spoiled), with_crop(view(0))]
    validated = validate_views("stapler", bad + good, SPACE, learner, force=False)
    assert (validated.views, validated.remark) == (
        good,
        "; left out 1 blurred, 1 blank, 1 of 'mug'",
    )


@pytest.mark.parametrize(
    ("label", "seen", "reason"),
    [
        ("Stapler", with_crop(view(0, 0.5, 9)), "this looks like 'mug', not 'Stapler'"),
        ("beaker", with_crop(view(0, 0.4, 2)), "this looks like 'mug', not 'beaker'"),
        ("colour=blue", with_crop(view(2, 0.4, 1)), "this looks like 'colour=red'"),
        ("empty", with_crop(view(9), np.full_like(TEXTURE, 200)), "the view is blank"),
    ],
)
def test_a_lesson_is_refused_with_its_reason_unless_forced(learner, label, seen, reason):
    with pytest.raises(NoveltyError, match=f"{reason}.*force"):
        validate_views(label, [seen], SPACE, learner, force=False)
    assert validate_views(label, [seen], SPACE, learner, force=True).views == [seen]


@pytest.mark.parametrize(
    ("label", "seen"),
    [
        ("mug", view(9)),
        ("background", view(0)),
        ("colour=blue", view(2, 0.5, 9)),
        ("mug", view(0, 0.4, 2)),
    ],
)
def test_what_contradicts_nothing_passes(learner, label, seen):
    assert validate_views(label, [with_crop(seen)], SPACE, learner, force=False).views


def test_a_look_alike_is_taught_lesson_after_lesson_with_no_force(learner):
    for seed in range(10, 20):
        twin = View(unit(view(0, 0.4, seed).embedding + 0.2 * view(30).embedding), b"%d" % seed)
        assert validate_views("beaker", [with_crop(twin)], SPACE, learner, force=False).views
        learner.teach("beaker", [twin], SPACE, 0)


def test_the_learners_tuning_applies_unless_another_is_given(learner):
    tuning = LearningTuning(validation=ValidationTuning(min_contrast=255))
    strict, views = Learner(learner.store, tuning=tuning), [with_crop(view(0))]
    with pytest.raises(NoveltyError, match="blank"):
        validate_views("mug", views, SPACE, strict, force=False)
    assert validate_views("mug", views, SPACE, strict, force=False, tuning=ValidationTuning()).views
