"""The teaching service on made-up embeddings, with no ROS and no network."""

from contextlib import ExitStack, closing

import numpy as np
import pytest
from samples import SPACE, encoded, ns, view

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.recent_views import NotSeenYetError
from novelty_ros.learning.target import Target
from novelty_ros.pipeline.teaching import TeachingService
from novelty_ros.pipeline.workers import BackgroundWorker
from novelty_ros.store.erasure import erase
from novelty_ros.store.lessons import Store
from novelty_ros.types.embeddings import Sighting, View

FLASK, BOX = 0, 1


def photo(thing, turned=0.0, seed=0):
    """Return a view whose crop is a sharp picture, so that it passes validation."""
    pixels = np.random.default_rng([thing, seed]).integers(0, 256, (64, 64, 3), np.uint8)
    return View(view(thing, turned, seed).embedding, encoded(pixels, ".jpg"))


def show(service, seconds, views, number=0):
    sighting = Sighting(ns(seconds), "front", "run", SPACE, views, number, frozenset(views))
    return service.observe(sighting, ns(seconds))


def watch(service, thing, start):
    """Show one object for two seconds, under the id 100 + thing. Return the announced groups."""
    frames = [(start + n / 2, {100 + thing: photo(thing, 0.3, n)}) for n in range(5)]
    return [new.group for seconds, views in frames for new in show(service, seconds, views)]


def waiting(service):
    return [group.id for group in service.waiting_groups()]


@pytest.fixture
def start(tmp_path):
    """Start a service. All of a test's services share one store file."""
    with ExitStack() as stack:

        def start(persist_groups=True, **settings):
            store = stack.enter_context(closing(Store(tmp_path / "store.db")))
            return TeachingService(
                store, LearnerSettings(**settings), lambda: 0, persist_groups=persist_groups
            )

        yield start


def test_a_lesson_is_about_the_object_that_was_named_and_can_be_repeated(start):
    service = start()
    show(service, 1, {7: photo(FLASK)})
    show(service, 2, {8: photo(BOX)})

    result = service.teach("flask", Target(id=7), ns(3))
    assert result.message == "learned 'flask' from 1 view (lesson 1)"
    assert result.jpeg == photo(FLASK).jpeg
    again = service.teach("Flask", Target(stamp=ns(1)), ns(3))
    assert again.message == "already knew that as 'flask' (lesson 1)"

    service.teach("box", Target(), ns(3))
    assert [service.model.recognise(photo(t).embedding).label for t in (0, 1)] == ["flask", "box"]


def test_a_lesson_about_what_is_in_view_waits_for_the_frame_that_has_arrived(start):
    service = start()
    show(service, 1, {7: photo(FLASK)}, number=1)
    service.expect_frame("front", "run", 2)
    target = service.pin(Target())
    with pytest.raises(NotSeenYetError, match="still examining"):
        service.teach("box", target, ns(1))
    show(service, 1.1, {8: photo(BOX)}, number=2)
    assert service.teach("box", target, ns(1.1)).jpeg == photo(BOX).jpeg


@pytest.mark.parametrize(
    ("label", "target", "cause"),
    [
        (" ", Target(), "label is empty"),
        ("mug", Target(everything=True), "can only be background"),
        ("background", Target(id=100, everything=True), "has no id"),
        ("mug", Target(id=100, group=1), "with a label alone"),
        ("mug", Target(group=9), "no group 9"),
        ("mug", Target(id=1), "but a group's"),
        ("mug", Target(id=5), "id 5 was not seen"),
    ],
)
def test_a_refusal_names_its_cause_and_stores_nothing(start, label, target, cause):
    service = start()
    watch(service, FLASK, start=0)
    with pytest.raises(NoveltyError, match=cause):
        service.teach(label, target, ns(2))
    assert service.learner.store.labels() == {}


def test_a_contradiction_is_refused_and_when_forced_warns_of_the_rival(start):
    service = start()
    show(service, 1, {7: photo(FLASK)})
    service.teach("flask", Target(), ns(1))
    with pytest.raises(NoveltyError, match="this looks like 'flask', not 'mug'"):
        service.teach("mug", Target(), ns(1))
    forced = service.teach("mug", Target(), ns(1), force=True)
    assert forced.message.endswith("; but it looks just as much like 'flask', taught earlier")


def test_a_group_is_announced_once_even_across_a_restart(start):
    service = start()
    assert (watch(service, FLASK, start=0), watch(service, BOX, start=3)) == ([1], [2])
    restarted = start()
    assert (watch(restarted, FLASK, start=0), waiting(restarted)) == ([], [1, 2])


def test_without_persistence_the_saved_groups_are_neither_read_nor_changed(start, tmp_path):
    watch(start(), FLASK, start=0)
    before = (tmp_path / "store.db").read_bytes()
    service = start(persist_groups=False)
    assert (waiting(service), watch(service, BOX, start=0)) == ([], [1])
    service.groups.save()
    assert (tmp_path / "store.db").read_bytes() == before


def test_a_taught_group_stops_waiting_and_returns_when_its_label_is_forgotten(start):
    service = start()
    watch(service, FLASK, start=0), watch(service, BOX, start=3)
    assert service.teach("flask", Target(group=1), ns(5)).lesson.added > 1
    assert service.teach("flask", Target(group=1), ns(5)).lesson.added == 0
    assert waiting(service) == [2]

    store = start().learner.store
    forgotten = store.forget("flask", 0)
    service.refresh()
    assert waiting(service) == [1, 2]
    store.undo(forgotten.lesson, 0)
    service.refresh()
    assert waiting(service) == [2]


def test_pictures_that_another_program_has_erased_are_not_saved_again(start, tmp_path):
    service = start()
    watch(service, FLASK, start=0)
    taught = service.teach("flask", Target(group=1), ns(2))
    erase(start().learner.store, "flask", 0)

    watch(service, BOX, start=3)
    service.groups.save()
    assert 1 not in waiting(service)
    assert taught.jpeg[1000:1100] not in (tmp_path / "store.db").read_bytes()


def offer(service, candidate):
    service.add_candidate(candidate, np.stack([candidate.embedding] * 3))


def test_self_training_keeps_its_interval_and_does_not_relearn_what_was_undone(start):
    service = start()
    service.teach_views("flask", [photo(FLASK)], SPACE)
    offer(service, photo(FLASK, 0.5, seed=1))
    (lesson,) = service.self_train_inline(ns(0))
    service.learner.store.undo(lesson.id, 0)
    service.refresh()

    offer(service, second := photo(FLASK, 0.5, seed=2))
    assert service.self_train_inline(ns(1)) == []
    assert len(service.self_train_inline(ns(2))) == 1
    (example,) = service.learner.store.self_taught_examples()
    assert (example.embedding == second.embedding).all()


def test_candidates_do_not_outlive_an_erasure(start):
    service = start()
    service.teach_views("flask", [photo(FLASK)], SPACE)
    service.teach_views("visitor", [photo(BOX)], SPACE)
    offer(service, photo(FLASK, 0.5, seed=1))
    erase(service.learner.store, "visitor", 0)
    service.refresh()
    assert service.self_train_inline(ns(0)) == []


def test_a_calibration_that_a_lesson_has_overtaken_is_done_again(start):
    service = start()
    service.teach_views("flask", [photo(FLASK)], SPACE)
    service.teach_views("box", [photo(BOX)], SPACE)
    with closing(BackgroundWorker(wake=lambda: None)) as worker:
        service.calibrate(worker)
        service.teach_views("mug", [photo(2)], SPACE)
        worker.deliver()
        assert service.learner.uncalibrated
        service.calibrate(worker)
        worker.deliver()
    assert (service.learner.uncalibrated, len(service.model.labels)) == (None, 3)
