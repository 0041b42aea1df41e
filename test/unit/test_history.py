from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import SPACE, assert_same_model, learned, view

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.learner import Learner
from novelty_ros.store.erasure import erase
from novelty_ros.store.lessons import Store
from novelty_ros.store.transfer import merge


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        for thing, label in enumerate(["Mug", "cup", "bolt"]):
            store.add(label, [view(thing), view(thing, 0.5)], SPACE, 0)
        yield store


def lessons(things, seeds):
    return [(f"thing {t}", view(t, 0.6, seed + 99 * t)) for seed in seeds for t in things]


def test_undo_gives_the_model_of_never_having_taught(store):
    learner, kept = Learner(store), lessons(range(4), range(30))
    store.undo(1, 0, last=3)
    for number, (label, seen) in enumerate(kept):
        if number == 50:
            mistake = learner.teach("thing 0", [view(9), view(3, 0.2)], SPACE, 0)
        learner.teach(label, [seen], SPACE, 0)
    store.undo(mistake.id, 0)
    learner.sync()
    assert learner.model.classifier.calibration_weights.min() > 0.5
    assert_same_model(learner.model, learned(kept))


def test_a_merge_gives_the_model_of_having_taught_both_in_any_order(tmp_path):
    first_lessons, second_lessons = lessons([0, 1, 2], range(30)), lessons([2, 3], range(20, 50))
    stores = Store(tmp_path / "ours"), Store(tmp_path / "theirs")
    for store, taught in zip(
        stores, [first_lessons, [*second_lessons, ("mistake", view(9))]], strict=True
    ):
        with store.transaction(writes=True):
            for label, seen in taught:
                store.add(label, [seen], SPACE, 0)
    stores[1].forget("mistake", 0)
    assert sum(lesson.added for lesson in merge(*stores)) == len(second_lessons) - 10
    assert not any(lesson.added for lesson in merge(*stores))
    assert_same_model(Learner(stores[0]).model, learned((first_lessons + second_lessons)[::-1]))


LABELS = st.sampled_from(["a", "A", "b", "c"])
ACTS = st.one_of(
    st.tuples(st.just("teach"), LABELS, st.sets(st.integers(0, 5), min_size=1, max_size=3)),
    st.tuples(st.just("forget"), LABELS, st.none()),
    st.tuples(st.just("rename"), LABELS, LABELS),
)


def perform(store, act, label, rest):
    """The number of the entry that it made, if it made one."""
    before = store.latest(1)
    try:
        if act == "teach":
            store.add(label, [view(thing) for thing in rest], SPACE, 0)
        else:
            getattr(store, act)(*filter(None, [label, rest]), 0)
    except NoveltyError:
        return None
    return store.latest(1)[0].id if store.latest(1) != before else None


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(ACTS, min_size=4, max_size=10), st.sets(st.integers(0, 9)))
def test_whatever_is_undone_the_rest_holds_as_if_it_were_all(acts, mistakes):
    expected = {}
    with TemporaryDirectory() as folder, closing(Store(Path(folder, "db"))) as store:
        with store.transaction(writes=True):
            numbers = [perform(store, *act) for act in acts]
            for place, (number, (act, label, rest)) in enumerate(zip(numbers, acts, strict=True)):
                if number and place in mistakes:
                    store.undo(number, 0)
                elif number and act == "teach":
                    expected.setdefault(label.lower(), set()).update(rest)
                elif number and (moved := expected.pop(label.lower(), None)) and rest:
                    expected.setdefault(rest.lower(), set()).update(moved)
        examples = [example for batch in store.examples() for example in batch]
        for label in sorted(expected):
            erase(store, label, 0)
            Store(store.path).close()  # Which checks it.
        assert store.labels() == {}
    assert len({example.label for example in examples}) == len(expected)
    held = sorted((example.label.lower(), example.embedding.argmax()) for example in examples)
    assert held == sorted((label, thing) for label in expected for thing in expected[label])


def test_a_rename_onto_a_label_merges_and_can_be_undone(store):
    lesson, message = store.rename("cup", " mug", 0)
    assert (message, store.labels()) == (
        "merged 'cup' into 'Mug' (lesson 4)",
        {"Mug": 4, "bolt": 2},
    )
    assert store.undo(lesson, 0) == "undid lesson 4 (rename 'cup' to 'Mug')"
    assert store.labels() == {"Mug": 2, "cup": 2, "bolt": 2}
    store.rename("mug", "MUG", 0)
    assert "MUG" in store.labels()


def test_a_call_may_be_repeated(store):
    forgotten, renamed = store.forget("bolt", 0), store.rename("cup", "杯子", 0)
    respelled = store.rename("mug", "MUG", 0)
    assert store.rename("mug", "MUG", 0).lesson == respelled.lesson
    store.undo(1, 0)
    before = store.path.read_bytes()
    assert store.forget("bolt", 0).lesson == forgotten.lesson
    assert store.rename("cup", "杯子", 0).lesson == renamed.lesson
    assert "had already undone lesson 1" in store.undo(1, 0)
    assert store.path.read_bytes() == before


@pytest.mark.parametrize(
    ("call", "refusal"),
    [
        (lambda store: store.undo(0, 0), r"name the lesson; the latest is lesson 3 \(teach 'bolt"),
        (lambda store: store.undo(2**64 - 1, 0), "there is no lesson 1844"),
        (lambda store: store.forget("blot", 0), "did you mean 'bolt'"),
        (lambda store: store.rename("cup", "cup", 0), "already called"),
        (lambda store: store.rename("cup", "unknown", 0), "names a state"),
    ],
)
def test_a_refusal_says_what_to_do_and_changes_nothing(store, call, refusal):
    before = store.path.read_bytes()
    with pytest.raises(NoveltyError, match=refusal):
        call(store)
    assert store.path.read_bytes() == before


def test_a_calibration_from_before_a_change_is_not_taken(store):
    learner = Learner(store)
    learner.teach("nut", [view(5)], SPACE, 0)
    began_on = learner.uncalibrated
    learner.teach("washer", [view(6)], SPACE, 0)
    learner.apply_calibration(began_on, None)
    assert learner.uncalibrated is learner.statistics
    learner.calibrate()
    assert learner.uncalibrated is None


@pytest.mark.parametrize(("first", "second"), [("nut", "background"), ("background", "nut")])
def test_a_repeated_lesson_that_a_later_one_overrules_is_no_success(store, first, second):
    learner = Learner(store)
    learner.teach(first, [view(9)], SPACE, 0)
    learner.teach(second, [view(9)], SPACE, 0)
    with pytest.raises(NoveltyError, match="a later lesson made it"):
        learner.teach(first, [view(9)], SPACE, 0)


def test_only_an_erasing_makes_the_learner_drop_its_unknowns(store):
    learner = Learner(store)
    store.undo(3, 0)
    store.rename("cup", "beaker", 0)
    learner.sync()
    assert learner.erasure_count == 0
    erase(store, "beaker", 0)
    learner.sync()
    assert learner.erasure_count == 1
