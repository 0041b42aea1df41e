from itertools import count

import pytest
from samples import ns

from novelty_ros.perception.pairing import MAX_WAITING, Pairing
from novelty_ros.perception.tracking import Tracker
from novelty_ros.scene import Box, Detection


@pytest.fixture
def follow():
    tracker = Tracker(count(1))

    def follow(at, *lefts):
        return tracker.update([Detection(Box(left, 0, 20, 40)) for left in lefts], ns(at))

    return follow


def test_two_objects_keep_their_ids_and_speeds_as_they_cross(follow):
    for frame in range(21):
        lefts = [10 * frame, 205 - 10 * frame]
        tracks = follow(frame / 10, *sorted(lefts))
    assert [track.id for track in tracks] == [2, 1]
    assert tracks[0].velocity == pytest.approx((-100, 0))


def test_an_id_outlasts_a_short_occlusion_and_is_never_reused(follow):
    follow(0, 0)
    follow(0.1, 10)
    assert follow(0.2) == []
    assert follow(0.9, 90)[0].id == 1
    follow(1.0)
    follow(2.0)
    assert follow(2.1, 210)[0].id == 2


def test_a_box_far_away_is_another_object(follow):
    follow(0, 0)
    assert follow(0.1, 500)[0].id == 2


def test_a_slow_camera_is_followed_too(follow):
    follow(0, 0)
    (track,) = follow(1.5, 15)
    assert (track.id, track.velocity) == (1, pytest.approx((10, 0)))


@pytest.mark.parametrize("stamps", [(0, 0, 0), (5, 5, 4.95), (5, 5.000001, 5.000002)])
def test_equal_and_jittered_stamps_give_no_speed_and_no_new_id(follow, stamps):
    tracks = [follow(at, left)[0] for left, at in enumerate(stamps)]
    assert {(track.id, track.velocity) for track in tracks} == {(1, None)}


@pytest.mark.parametrize("jump", [-5, 3600])
def test_a_jump_in_time_restarts_tracks(follow, jump):
    follow(10, 0)
    follow(10.1, 5)
    (track,) = follow(10.1 + jump, 10)
    assert (track.id, track.velocity) == (2, None)


def test_frames_pair_with_their_own_boxes_whichever_comes_first():
    pairing = Pairing()
    assert [pairing.add_image(stamp, f"image {stamp}") for stamp in (1, 2, 3)] == [None] * 3
    assert pairing.add_boxes(2, "boxes 2") == ("image 2", "boxes 2")
    assert pairing.add_boxes(1, "too late") is None
    assert pairing.add_boxes(4, "boxes 4") is None
    assert pairing.add_image(4, "image 4") == ("image 4", "boxes 4")


def test_frames_do_not_wait_for_boxes_for_ever():
    pairing = Pairing()
    for stamp in range(MAX_WAITING + 1):
        pairing.add_image(stamp, "image")
    assert pairing.add_boxes(0, "boxes") is None
    assert pairing.add_boxes(1, "boxes") == ("image", "boxes")


def test_a_still_box_has_a_speed_of_exactly_zero(follow):
    for frame in range(9):
        (track,) = follow(frame / 15, 290.1)
    assert track.velocity == (0, 0)


def test_frozen_stamps_keep_no_old_speed(follow):
    follow(0, 0)
    assert follow(0.1, 0)[0].velocity == (0, 0)
    assert follow(0.1, 10)[0].velocity is None
