"""Tests of the parts of the search that need no network."""

import numpy as np
import pytest

from novelty_ros.config.tuning.search import PatchBankTuning, SearchTuning, SelectionTuning
from novelty_ros.detection.selection import Proposal, is_surface, select, with_classes
from novelty_ros.detection.zoom import closer_windows, is_cut_off
from novelty_ros.learning.patch_bank import PatchBank, most_varied, prototypes, with_outliers
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import PATCH_DIMENSIONS, Cutout, unit_length
from novelty_ros.types.mask import Mask

TUNING = SelectionTuning()


def mask(*box):
    return Mask.filling(Box(*box), (480, 640))


def patches(thing, count, seed=0):
    noise = np.random.default_rng(seed).normal(0, 0.01, (count, PATCH_DIMENSIONS))
    return unit_length(np.eye(PATCH_DIMENSIONS)[thing] + noise)


def test_a_taught_object_beats_its_parts_and_the_group_that_it_is_in():
    whole = Proposal(mask(100, 100, 80, 80), 0.9, "mug", rank=4)
    part = Proposal(mask(100, 100, 30, 30), 0.99, "mug", rank=3)
    group = Proposal(mask(100, 100, 200, 80), 0.9, salience=100)
    stranger = Proposal(mask(200, 100, 100, 80), 0.9, salience=50)
    nothing = Proposal(mask(400, 100, 100, 80), 0.9)
    proposals = [nothing, group, part, stranger, whole]
    assert select(proposals, [], TUNING) == [whole, stranger]
    assert select(proposals, [whole.mask], TUNING) == [stranger]


@pytest.mark.parametrize(
    ("box", "resembles", "is_object"),
    [
        ((130, 80, 20, 20), "tomato", False),
        ((130, 80, 20, 20), None, True),
        ((130, 70, 20, 20), "tomato", True),
        ((180, 100, 60, 60), "tomato", True),
    ],
    ids=["stalk", "foreign", "apart", "large"],
)
def test_only_a_small_attached_mask_that_resembles_an_object_is_its_part(box, resembles, is_object):
    tomato = Proposal(mask(100, 100, 80, 80), 0.9, "tomato", rank=4)
    other = Proposal(mask(*box), 0.95, salience=5, resembles=resembles)
    assert select([other, tomato], [], TUNING) == [tomato] + [other] * is_object


@pytest.mark.parametrize(("gap", "quality", "count"), [(10, 0.95, 2), (0, 0.95, 1), (10, 0.99, 1)])
def test_a_poorer_mask_of_two_separate_unknown_objects_does_not_join_them(gap, quality, count):
    left, right = mask(100, 100, 50, 50), mask(150 + gap, 100, 45, 50)
    both = Mask.trimmed(left.to_array() | right.to_array(), 0, 0, (480, 640))
    proposals = [Proposal(one, 0.98, salience=1) for one in (left, right)]
    assert len(select([Proposal(both, quality, salience=3), *proposals], [], TUNING)) == count


def test_a_poorer_mask_does_not_bring_back_a_label_that_was_denied():
    denied = Proposal(mask(100, 100, 80, 80), 0.95, salience=1, ruled_out=frozenset({"mug"}))
    poorer = Proposal(mask(100, 100, 70, 70), 0.7, "mug", rank=3)
    assert select([poorer, denied], [], TUNING) == [denied]


def test_each_class_of_the_detector_goes_to_one_object_or_is_returned():
    found = [Detection(Box(0, 0, 50, 50)), Detection(Box(100, 0, 50, 50))]
    cup, vase = (Detection(Box(102, 0, 50, 50), name) for name in ("cup", "vase"))
    objects, unused = with_classes(found, [cup, vase], TUNING)
    assert ([one.detected for one in objects], unused) == ([None, "cup"], [vase])


def test_a_mask_that_spans_the_frame_is_a_surface_unless_it_is_a_named_person():
    standing, table = mask(200, 0, 200, 480), mask(0, 300, 640, 180)
    assert [is_surface(m, TUNING) for m in (standing, table, mask(0, 0, 99, 99))] == [1, 1, 0]
    assert [is_surface(m, TUNING, is_named=True) for m in (standing, table)] == [0, 1]


def test_a_sliver_at_the_edge_is_a_rim_but_a_thing_that_reaches_in_is_not():
    slivers = [(0, 200, 10, 50), (630, 200, 10, 50), (200, 0, 50, 10), (200, 470, 50, 10)]
    assert all(is_surface(mask(*box), TUNING) for box in slivers)
    assert not any(is_surface(mask(*box), TUNING) for box in [(0, 200, 20, 50), (9, 200, 10, 50)])


@pytest.mark.parametrize("frame", [Box(0, 0, 800, 600), Box(0, 0, 1920, 1080)])
def test_every_small_object_lies_whole_in_one_of_the_closer_windows(frame):
    assert not closer_windows(frame, frame, 120, SearchTuning())
    windows = closer_windows(frame, frame, 20, SearchTuning())
    for x, y in np.random.default_rng(0).random((200, 2)) * np.subtract(frame[2:], 40):
        assert not all(is_cut_off(Box(x, y, 40, 40), window, frame) for window in windows)


def test_a_rare_part_gets_a_prototype_of_its_own():
    centres = prototypes(np.vstack([patches(0, 500), patches(1, 2), patches(2, 300)]), 4)
    assert (centres[:, :3].max(axis=0) > 0.95).all()


def test_many_pictures_of_one_place_do_not_push_out_the_only_one_of_another():
    scenes = (patches(1, 10),)
    for seed in range(50):
        scenes = most_varied([*scenes, patches(0, 10, seed)], 40)
    assert sorted(int(scene[0].argmax()) for scene in scenes) == [0, 0, 0, 1]


def test_outliers_describe_the_small_things_that_the_centres_miss():
    wall, scene = patches(0, 1), np.vstack([patches(0, 50), patches(1, 2), patches(2, 1)])
    assert sorted(with_outliers(wall, scene, 2).argmax(axis=1)) == [0, 1, 2]
    assert with_outliers(wall, scene, 0).tolist() == wall.tolist()
    assert len(with_outliers(scene[:0], scene[:0], 2)) == 0


def test_the_bank_is_bounded_and_a_taught_object_leaves_the_background():
    cutouts = {
        name: [Cutout(np.zeros(1), patches(thing, 16, seed), size=0.1) for seed in range(50)]
        for thing, name in enumerate(["bolt", "nut"])
    }
    scene = np.vstack([patches(0, 5), patches(7, 20)])
    bank = PatchBank.fit(cutouts, [scene], PatchBankTuning(max_object_patches=100))
    assert ([len(one) for one in bank.objects], len(bank.background)) == ([50, 50], 20)
    assert bank.label_similarity(patches(1, 3, 99)).argmax(axis=1).tolist() == [1, 1, 1]
