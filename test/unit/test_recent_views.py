import pytest
from samples import SPACE, learned, ns, view

from novelty_ros.config.tuning.learning import RecentViewsTuning, ViewSelectionTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.recent_views import RecentViews
from novelty_ros.learning.target import Target
from novelty_ros.types.embeddings import NO_CAMERA, Sighting

MUG, BOLT, MUG_TURNED = view(0), view(1), view(0, 0.3)


@pytest.fixture
def recent():
    return RecentViews(keep_for=300)


def see(recent, at, views, camera="front", run="first"):
    recent.add(Sighting(ns(at), camera, run, SPACE, views), ns(at))


def find(recent, at, stamp=None, **target):
    return recent.find(Target(stamp=stamp and ns(stamp), **target), ns(at))[0]


def test_in_view_means_the_objects_views_since_it_last_changed_abruptly(recent):
    for at, seen in enumerate([view(0, 0.7, seed=1), MUG, MUG_TURNED]):
        see(recent, at, {7: seen})
    assert find(recent, 2) == [MUG_TURNED, MUG]


def test_background_is_not_in_view_and_everything_spares_what_has_a_name(recent):
    wall = view(2)
    model = learned([("mug", MUG), ("background", wall)])
    see(recent, 1, {7: MUG, 8: BOLT, 9: wall})
    assert recent.find(Target(everything=True), ns(1), model)[0] == [BOLT]
    see(recent, 2, {8: BOLT, 9: wall})
    assert recent.find(Target(), ns(2), model)[0] == [BOLT]
    see(recent, 3, {9: wall})
    with pytest.raises(NoveltyError, match="all in view is background: object 9"):
        recent.find(Target(), ns(3), model)


def test_an_id_means_its_distinct_views_after_it_has_left(recent):
    for at, seen in enumerate([MUG, view(0, 0.01), MUG_TURNED, view(0, 0.31)]):
        see(recent, at, {7: seen})
    see(recent, 5, {8: BOLT})
    assert find(recent, 5, id=7) == [MUG_TURNED, MUG]


@pytest.mark.parametrize(
    "selection", [ViewSelectionTuning(), ViewSelectionTuning(max_views_per_lesson=3)]
)
def test_a_lesson_has_a_bounded_number_of_views(selection):
    recent = RecentViews(300, RecentViewsTuning(selection=selection))
    for at in range(100):
        see(recent, at, {7: view(0, 0.5, seed=at)})
    assert len(find(recent, 100, id=7)) == selection.max_views_per_lesson


def test_an_id_is_teachable_for_five_minutes_after_it_was_last_seen(recent):
    see(recent, 0, {7: MUG})
    see(recent, 200, {7: MUG})
    assert find(recent, 499, id=7) == [MUG]
    with pytest.raises(NoveltyError, match="not seen in the last 300 s"):
        find(recent, 501, id=7)


def test_a_clock_that_jumps_back_neither_drops_views_nor_keeps_them_for_ever(recent):
    see(recent, 1000, {7: MUG})
    assert find(recent, 0, id=7) == [MUG]
    with pytest.raises(NoveltyError, match="not seen"):
        find(recent, 301, id=7)


def test_the_oldest_views_go_when_memory_is_full():
    recent = RecentViews(300, RecentViewsTuning(max_bytes=1000))
    for number in range(1, 10):
        see(recent, number, {number: view(number)})
    assert len(find(recent, 10, id=9)) == 1
    with pytest.raises(NoveltyError, match="not seen"):
        find(recent, 10, id=1)


def test_a_stamp_means_that_frame_or_a_neighbour_that_shows_the_same(recent):
    for at, views in [(1, {7: MUG}), (2, {7: MUG_TURNED}), (3, {8: MUG}), (4, {9: BOLT})]:
        see(recent, at, views)
    assert find(recent, 4, stamp=2) == [MUG_TURNED]
    assert find(recent, 4, stamp=1.2) == [MUG]
    assert find(recent, 4, stamp=2.2) == [MUG_TURNED]
    assert find(recent, 4, stamp=3.9, id=8) == [MUG]
    with pytest.raises(NoveltyError, match="before it there was object 8, and after it object 9"):
        find(recent, 4, stamp=3.5)


@pytest.mark.parametrize(
    ("at", "target", "refusal"),
    [
        (2, {}, r"2 objects \(7, 8\); give the id of one"),
        (2, {"stamp": 1}, "no object; show it to the camera"),
        (2, {"stamp": 50}, "no frame stamped 50.000"),
        (2, {"stamp": 1, "id": 7}, "not in that frame"),
        (2, {"id": 9}, "id 9 was not seen"),
        (2, {"camera": "rear"}, "there is front"),
        (60, {}, "examined no frame in the last 5 s"),
    ],
)
def test_refusals_say_what_to_do(recent, at, target, refusal):
    see(recent, 1, {})
    see(recent, 2, {7: MUG, 8: BOLT})
    with pytest.raises(NoveltyError, match=refusal):
        find(recent, at, **target)


def test_equal_ids_from_two_runs_are_never_mixed(recent):
    see(recent, 1, {7: MUG})
    see(recent, 2, {7: BOLT}, camera="rear", run="second")
    with pytest.raises(NoveltyError, match="seen by rear and by front"):
        find(recent, 2, id=7)
    assert find(recent, 2, id=7, camera="front") == [MUG]


def test_a_lesson_leaves_out_the_moment_that_something_else_was_in_the_box(recent):
    for at, seen in enumerate([MUG, MUG_TURNED, BOLT]):
        see(recent, at, {7: seen})
    assert find(recent, 3, id=7) == [MUG_TURNED, MUG]


def test_a_picture_from_a_call_is_in_view_only_where_there_is_no_camera(recent):
    see(recent, 1, {8: BOLT}, NO_CAMERA, run="call")
    assert find(recent, 1) == [BOLT]
    see(recent, 2, {7: MUG})
    assert find(recent, 2) == find(recent, 2, everything=True) == [MUG]
    assert find(recent, 2, id=8) == [BOLT]
