"""The parts of pointing and of live deriving that need no network."""

import math
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from samples import SPACE, monitor_of, ns, scene
from scene_lessons import cutout, outlined

from novelty_ros.config.tuning.learning import RecentViewsTuning
from novelty_ros.config.tuning.teaching import RecentFramesTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.recent_views import RecentViews
from novelty_ros.learning.target import Target, checked_place
from novelty_ros.pipeline.live_deriving import LiveDeriver
from novelty_ros.pipeline.queries import Answer, NoAnswerError
from novelty_ros.pipeline.recent_frames import RecentFrames
from novelty_ros.store import erasure, underived
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Point
from novelty_ros.types.embeddings import NO_CAMERA, Sighting


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("mug --point 1", "two numbers"),
        ("mug --point nan,2", "finite"),
        ("mug --point left", "give numbers"),
        ("mug --box 1,2,3,-4", "height above 0"),
        ("mug --point 1,2 --box 1,2,3,4", "either a point or a box"),
        ("mug --point 1,2 --id 3", "already says what to learn"),
        ("mug --seconds 3", "can only be background"),
        ("background --seconds nan", "above 0 and up to 60"),
        ("background --seconds 0", "above 0 and up to 60"),
        ("background --seconds 3 --all", "the whole scene"),
        ("background --not", "not background"),
    ],
)
def test_the_command_refuses_contradictions_before_it_calls(novelty, arguments, cause):
    status, _, said = novelty("teach", *arguments.split())
    assert (bool(status), cause in said) == (True, True), said


def test_a_place_may_be_any_sequence_of_numbers():
    assert checked_place(np.float32([1, 2]), None) == Point(1, 2)
    for point in ["12", 5, (1, None), (True, 1), (math.inf, 1), np.ones((2, 2))]:
        with pytest.raises(NoveltyError, match="two numbers"):
            checked_place(point, None)


def test_frames_are_bounded_by_age_and_by_size_but_the_newest_stays():
    frames = RecentFrames(RecentFramesTuning(keep_for_s=2, max_bytes=100))
    for number, size in enumerate([10, 10, 10, 10], start=1):
        frames.add(number, ns(number), np.zeros(size, np.uint8), now=number)
    frames.set_scene(3, shown := scene("mug"))
    assert frames.find(None).scene is shown
    assert frames.find(ns(2)).scene is None
    with pytest.raises(NoveltyError, match=r"only those from 2\.000 to 4\.000"):
        frames.find(ns(1))
    frames.add(5, ns(5), np.zeros(500, np.uint8), now=4)
    with pytest.raises(NoveltyError, match=r"only those from 5\.000 to 5\.000"):
        frames.find(ns(4))


def test_a_query_goes_to_the_named_camera_or_to_the_only_one_that_is_sending():
    recent = RecentViews(300)
    for camera in ("front", "rear", NO_CAMERA):
        recent.add(Sighting(0, camera, f"{camera}'s run", SPACE, {}), 0)
    assert recent.run_for("rear", 0) == ("rear", "rear's run")
    for camera, cause in [(None, "name the camera; there is front, rear$"), ("top", "no camera")]:
        with pytest.raises(NoveltyError, match=cause):
            recent.run_for(camera, 0)
    recent.add(Sighting(0, "front", "restarted", SPACE, {}), ns(10))
    with pytest.raises(NoveltyError, match="name the camera"):  # The rear's search may be slow.
        recent.run_for(None, ns(10))
    assert recent.run_for(None, ns(305)) == ("front", "restarted")


def test_cutouts_count_towards_the_memory_and_a_new_cutout_is_a_new_view():
    first = outlined(1)
    crop_bytes = first.embedding.nbytes + len(first.jpeg)
    recent = RecentViews(300, RecentViewsTuning(max_bytes=2 * crop_bytes + 5000))
    for second, view in enumerate([first, other := replace(first, cutout=cutout(2))]):
        recent.add(Sighting(ns(second), "front", "run", SPACE, {7: view}), ns(second))
    assert recent.find(Target(stamp=ns(1)), ns(1))[0] == [other]
    with pytest.raises(NoveltyError, match="no frame stamped"):
        recent.find(Target(stamp=0), ns(1))


@pytest.mark.parametrize(
    ("things", "has_background", "state"),
    [([], True, "ok"), (["unknown"], True, "violated"), ([], False, "no_data")],
)
def test_background_alone_is_enough_for_a_rule_about_unknowns(things, has_background, state):
    monitor = monitor_of("count: {state: unknown, max: 0}")
    (verdict,) = monitor.check(scene(*things, taught=(), has_background=has_background), 0)
    assert verdict.state == state


def test_stored_pictures_are_derived_one_by_one_whatever_goes_wrong(tmp_path):
    asked = []

    def ask(source):
        asked.append((source.jpeg, Future()))
        return asked[-1][1]

    def answer(thing):
        assert asked[-1][0] == outlined(thing).jpeg
        asked[-1][1].set_result(Answer(SPACE, cutouts=(cutout(thing),)))
        deriver.step(ask, 0)

    with closing(Store(tmp_path / "store.db")) as store:
        for thing, label in enumerate(["mug", "bolt", "nut", "hand"]):
            store.add(label, [replace(outlined(thing), cutout=None)], SPACE, 0)
        learner = Learner(store)
        deriver = LiveDeriver(learner, lambda: 0)
        deriver.step(None, 0), deriver.step(ask, 0), deriver.step(ask, 0)
        assert (len(asked), deriver.remaining) == (1, 4)

        erasure.erase(store, "mug", 0), learner.sync(), deriver.step(ask, 0)
        asked[-1][1].set_exception(NoAnswerError()), deriver.step(ask, 0)
        asked[-1][1].set_exception(NoveltyError("it is broken"))
        with pytest.raises(NoveltyError, match="broken"):
            deriver.step(ask, 0)
        deriver.step(ask, 0), answer(3), answer(1)
        assert learner.model.cutouts.labels == ("bolt", "hand")
        answer(2)
        assert (underived.find(store), deriver.remaining) == ([], 0)
