"""Lessons that say "not this", and the checks that must agree with a view's cutout."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from samples import SPACE, assert_same_model, unit
from scene_lessons import outlined

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.learning import self_training
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.model import recognise_views
from novelty_ros.pipeline.teaching import TeachingService
from novelty_ros.store import counterexamples, erasure, transfer, underived
from novelty_ros.store.lessons import Store

MUG, BOLT = outlined(0), outlined(1)


def like(original, number, distance=0.4):
    """Another picture, whose crop and cutout both lie about that far from the original's."""
    other, step = outlined(number), distance * np.eye(64)[number]
    cutout = replace(original.cutout, embedding=unit(original.cutout.embedding + step))
    return replace(other, embedding=unit(original.embedding + step), cutout=cutout)


JUG = like(MUG, 20)


@pytest.fixture
def service(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        service = TeachingService(store, LearnerSettings(), lambda: 0)
        service.teach_views("mug", [MUG], SPACE), service.teach_views("bolt", [BOLT], SPACE)
        assert name(service, JUG) == "mug"
        yield service


def name(service, view):
    service.refresh()
    return str(recognise_views(service.model, [view]))


def reject(service, label="mug", view=JUG):
    return service.teach_views(label, [view], SPACE, negative=True)


def test_it_rules_out_one_label_for_the_views_near_it_until_it_is_undone(service):
    before = service.model
    result = reject(service, "MUG")
    assert result.message == "learned not 'mug' from 1 view (lesson 3)"
    assert reject(service).message == "already knew that as not 'mug' (lesson 3)"
    views = [JUG, replace(JUG, cutout=None), like(JUG, 21, 0.1), MUG, like(MUG, 22), BOLT]
    assert [name(service, view) for view in views] == ["unknown"] * 3 + ["mug", "mug", "bolt"]
    assert [c.label for c in recognise_views(service.model, [JUG]).candidates] == ["bolt"]
    assert service.model.search_checksum != before.search_checksum
    assert service.learner.store.labels() == {"mug": 1, "bolt": 1}

    assert "reject 'mug'" in service.learner.store.undo_many([], 0)[0]
    assert name(service, JUG) == "mug"
    assert_same_model(service.model, before)


def test_the_next_best_label_takes_its_place(service):
    service.teach_views("jug", [like(JUG, 30, 0.5)], SPACE)
    assert name(service, JUG) == "mug"
    reject(service)
    assert name(service, JUG) == "jug"


def test_a_later_lesson_overrides_it_also_after_a_restart(service):
    reject(service)
    service.teach_views("mug", [like(JUG, 21, 0.1)], SPACE)
    assert name(service, JUG) == "mug"
    service.calibrate()
    assert_same_model(Learner(service.learner.store).model, service.model)
    assert not len(service.model.classifier.counterexamples)


def test_it_follows_its_label_through_a_rename_and_a_forget(service):
    store = service.learner.store
    reject(service)
    store.rename("mug", "cup", 0)
    assert (name(service, MUG), name(service, JUG)) == ("cup", "unknown")
    store.forget("cup", 0)
    service.teach_views("cup", [MUG], SPACE)
    assert name(service, JUG) == "cup"


def test_a_label_with_only_counterexamples_left_is_not_known(service):
    taught = service.teach_views("size=big", [MUG], SPACE)
    reject(service, "size=big"), reject(service)
    assert recognise_views(service.model, [JUG]).attributes["size"].state == "unknown"
    service.learner.store.undo_many([(1, 1), (taught.lesson.id,) * 2], 0)
    assert name(service, MUG) == "unknown"
    assert (service.model.labels, service.model.attribute_labels) == (("bolt",), ())


@pytest.mark.parametrize("erased", ["mug", "jug"])
def test_erasing_its_label_or_its_picture_removes_it(service, erased):
    store = service.learner.store
    reject(service)
    if erased == "jug":
        service.teach_views("jug", [JUG], SPACE)
    assert JUG.jpeg[-300:] in store.path.read_bytes()
    erasure.erase(store, erased, 0)
    assert JUG.jpeg[-300:] not in store.path.read_bytes()
    assert counterexamples.read(store) == []
    Store(store.path).close()


def test_it_is_merged_and_gets_a_cutout_like_any_picture(service, tmp_path):
    reject(service, view=replace(JUG, cutout=None))
    with closing(Store(tmp_path / "other.db")) as other:
        assert len(list(transfer.merge(other, service.learner.store))) == 3
        assert not any(lesson.added for lesson in transfer.merge(other, service.learner.store))
        assert Learner(other).model.recognise(JUG.embedding).state == "unknown"
        (item,) = underived.find(other)
        assert underived.read(other, item).jpeg == JUG.jpeg


@pytest.mark.parametrize(
    ("label", "view", "cause"), [("mgu", JUG, "did you mean 'mug'"), ("mug", MUG, "undo lesson 1")]
)
def test_a_refusal_changes_nothing(service, label, view, cause):
    before = service.learner.store.path.read_bytes()
    with pytest.raises(NoveltyError, match=cause):
        reject(service, label, view)
    assert service.learner.store.path.read_bytes() == before


def test_the_checks_of_a_lesson_go_by_the_cutout(service):
    mug_elsewhere = replace(outlined(40), cutout=MUG.cutout)
    with pytest.raises(NoveltyError, match="looks like 'mug'"):
        service.teach_views("cup", [mug_elsewhere], SPACE)
    assert service.teach_views("cup", [mug_elsewhere], SPACE, force=True).rival == "mug"
    nut_in_the_bolts_place = replace(outlined(41), embedding=BOLT.embedding)
    assert service.teach_views("nut", [nut_in_the_bolts_place], SPACE).rival is None


def test_self_training_goes_by_the_cutout_and_heeds_counterexamples(service):
    def chosen(view):
        model, statistics = service.model, service.learner.statistics
        pairs = self_training.select_pseudo_labels(
            model, statistics, [view], lambda seen: np.stack([seen.embedding] * 3)
        )
        return [label for label, _ in pairs]

    assert chosen(JUG) == ["mug"]
    assert chosen(replace(JUG, cutout=BOLT.cutout)) == []
    assert not self_training.is_promising(service.model, replace(JUG, cutout=outlined(50).cutout))
    reject(service)
    assert chosen(JUG) == chosen(replace(JUG, cutout=None)) == []
