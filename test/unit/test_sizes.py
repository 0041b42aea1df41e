"""Size as evidence for a label, on made-up lessons in which two labels look exactly alike."""

from contextlib import closing
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from samples import SPACE, learned, ns, view
from scene_lessons import outlined

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.io.frame import Frame
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.model import recognise_views
from novelty_ros.learning.validation import validate_views
from novelty_ros.models.request import InferenceResult
from novelty_ros.pipeline.camera import CameraPipeline
from novelty_ros.store import cutouts, underived
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import Length
from novelty_ros.types.mask import Mask

KINDS = {"M4": (0, 0.08), "M5": (0, 0.1), "M6": (0, 0.125), "M8": (0, 0.16), "nut": (1, 0.05)}
"""What each label looks like, and its length."""
SEEDS = count(1)


def seen(label, scale=1.0, frame=None, metres=False):
    """A new view. Its appearance and its length have some noise."""
    (thing, length), seed = KINDS[label], next(SEEDS)
    length *= np.random.default_rng(seed).normal(1, 0.015)
    made, look = outlined(thing), view(thing, 0.1, seed)
    measured = Length(scale * length, metres * length, frame or seed)
    return replace(look, cutout=replace(made.cutout, embedding=look.embedding, length=measured))


def taught(scales, together=False, metres=False):
    """A model with one lesson of each label at each scale, in one picture or in several."""
    return learned(
        (label, seen(label, scale, together and -number, metres))
        for number, scale in enumerate(scales, start=1)
        for label in KINDS
    )


def named(model, *views):
    alone = [recognise_views(model, [one]) for one in views]
    return model.sizes.reweigh(alone, [one.length for one in views])


@pytest.mark.parametrize("lessons", [1, 3])
def test_a_fixed_camera_tells_four_sizes_apart(lessons):
    model, labels = taught([1] * lessons), list(KINDS) * 4
    assert [named(model, seen(label))[0].label for label in labels] == labels


def test_lengths_that_vary_in_the_lessons_change_nothing():
    model = taught([0.6, 1, 1.5])
    for label in KINDS:
        one = seen(label)
        assert named(model, one) == [recognise_views(model, [one])]


def test_one_half_hidden_example_does_not_spoil_a_label():
    model = taught([1, 1, 0.5, 1, 1])
    assert [named(model, seen(label))[0].label for label in KINDS] == list(KINDS)


def test_a_label_that_comes_in_all_sizes_does_not_spoil_the_others():
    model = learned(
        (k, seen(k, scale if k == "nut" else 1)) for k in KINDS for scale in (0.4, 1, 3)
    )
    assert set(model.sizes.in_frame.labels) == set(KINDS) - {"nut"}
    assert [named(model, seen(label))[0].label for label in KINDS] == list(KINDS)


def test_metres_tell_sizes_apart_at_any_distance():
    model = taught([0.6, 1, 1.5], metres=True)
    for scale in (0.4, 1.25, 2):
        assert [named(model, seen(k, scale, metres=True))[0].label for k in KINDS] == list(KINDS)


@pytest.mark.parametrize("scales", [[1, 1, 1], [0.6, 1, 1.5]])
@pytest.mark.parametrize("scale", [0.55, 0.8, 1.25, 1.9])
def test_the_other_objects_give_the_scale_when_the_camera_has_moved(scales, scale):
    labels = ["M5", "nut", "M6", "nut", "M4", "nut"]
    found = named(taught(scales, together=True), *(seen(label, scale) for label in labels))
    assert [one.label for one in found] == labels


def test_size_never_overrules_appearance_or_changes_novelty():
    model = taught([1, 1, 1])
    for odd in (seen("nut", 2), seen("nut", 10), seen("M5", 0.5), outlined(5)):
        (found,), alone = named(model, odd), recognise_views(model, [odd])
        assert (found.state, found.novelty) == (alone.state, alone.novelty)
        assert (found.label == "nut") == (alone.label == "nut")


def test_a_label_with_no_length_keeps_its_probability():
    model = learned((k, seen(k, scale=k != "M5")) for k in ("M4", "M5", "M6") * 3)
    one = seen("M4")
    after, before = (
        {candidate.label: candidate.probability for candidate in recognition.candidates}
        for recognition in (named(model, one)[0], recognise_views(model, [one]))
    )
    assert after["M5"] == before["M5"]
    assert after["M4"] > 10 * after["M6"]


def test_a_part_keeps_its_label_while_it_leaves_the_frame():
    pipeline = CameraPipeline("top", PerceptionSettings(), SPACE, count(1))
    pipeline.model = taught([1, 1, 1])
    image = np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8)
    for number, box in enumerate(
        [Box(340, 90, 49, 10), Box(350, 90, 49, 10), Box(360, 90, 40, 10)]
    ):
        pipeline.step(Frame(ns(number / 10), image))
        found = Detection(box, score=1, mask=Mask.filling(box, image.shape)), seen("M4", scale=0)
        request = replace(pipeline.request(), detect=True)
        (part,) = pipeline.apply(request, InferenceResult([found]))[0].objects
        assert (part.id, part.recognition.label) == (1, "M6")


@pytest.fixture
def learner(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        yield Learner(store)


def test_the_same_thing_at_another_size_is_no_contradiction_and_no_rival(learner):
    small = outlined(0)
    small, same, large = (
        replace(small, jpeg=outlined(n).jpeg, cutout=replace(small.cutout, length=Length(length)))
        for n, length in enumerate([0.1, 0.102, 0.125])
    )
    learner.teach("small", [small], SPACE, 0)
    with pytest.raises(NoveltyError, match="looks like 'small'"):
        validate_views("large", [same], SPACE, learner, force=False)
    assert validate_views("large", [large], SPACE, learner, force=False).views == [large]
    assert learner.rival(learner.teach("large", [large], SPACE, 0), large) is None


def test_a_length_outlasts_a_new_cutout_of_its_picture(learner):
    store, bolt = learner.store, seen("M5", metres=True)
    store.add("M5", [bolt], SPACE, 0)
    with store.transaction(writes=True) as db:
        db.execute("UPDATE cutouts SET method = ?", (cutouts.REEMBEDDED,))
    (item,), derived = underived.find(store), outlined(3).cutout
    underived.complete(store, item, underived.read(store, item), [derived], derived.patches, 0)
    ((example,),) = store.examples()
    np.testing.assert_array_equal(example.cutout.embedding, derived.embedding)
    assert example.cutout.length == bolt.length
