import math

import numpy as np
import pytest
from puppets import Puppet, Theatre
from samples import ns, view

from novelty_ros.types.embeddings import View
from novelty_ros.types.scene import State


@pytest.fixture
def theatre():
    return Theatre()


def test_twins_keep_their_ids_and_speeds_as_they_cross(theatre):
    for frame in range(21):
        lefts = sorted([20 + 10 * frame, 225 - 10 * frame])
        objects = theatre.play(frame / 10, *map(Puppet, lefts))
    assert [found.id for found in objects] == [2, 1]
    assert objects[0].pixel_velocity == pytest.approx((-100, 0))


def test_an_id_outlasts_an_occlusion_and_is_never_reused(theatre):
    for frame in range(5):
        theatre.play(frame / 10, Puppet(20 + 5 * frame))
    assert theatre.ids(1.5) == []
    assert theatre.ids(2.4, Puppet(140)) == [1]
    for at in range(3, 8):
        theatre.play(at)
    assert theatre.ids(7.1, Puppet(375)) == [2]


def test_twins_keep_their_ids_while_the_camera_pans_by_their_spacing(theatre):
    for frame in range(5):
        twins = [Puppet(left - 45 * frame) for left in (300, 345, 390)]
        assert theatre.ids(frame / 30, *twins, pan=45 * frame) == [1, 2, 3]


def test_an_object_that_jumps_keeps_its_id_and_shows_its_speed(theatre):
    theatre.play(0, Puppet(20))
    theatre.play(0.1, Puppet(20))
    (found,) = theatre.play(0.2, Puppet(500))
    assert (found.id, found.pixel_velocity[0] > 2000) == (1, True)


def test_a_jump_between_two_examinations_is_put_right_by_the_second(theatre):
    theatre.play(0, Puppet(20))
    theatre.show(0.1, Puppet(500))
    examine = theatre.show(0.2, Puppet(500))
    theatre.show(0.3, Puppet(500))
    assert theatre.objects[0].recognition.state is State.PENDING
    examine()
    assert [(found.id, found.jump) for found in theatre.objects] == [(1, (0.1, 480, None))]


def test_something_else_far_away_is_no_jump(theatre):
    theatre.play(0, Puppet(20))
    assert theatre.ids(0.1, Puppet(500, thing=1)) == [2]


def test_a_twin_that_arrives_as_a_part_leaves_the_belt_is_no_jump(theatre):
    for frame in range(4):
        theatre.play(frame / 10, Puppet(480 + 40 * frame))
    assert theatre.ids(0.4, Puppet(20)) == [2]


def test_an_object_is_pending_until_a_late_job_comes_back(theatre):
    examine = theatre.show(1, Puppet(20))
    theatre.show(1.1, Puppet(300, thing=1), Puppet(22))
    before = [(found.id, found.examined) for found in theatre.objects]
    examine()
    assert before == [(2, None), (1, None)]
    assert [(found.id, found.examined) for found in theatre.objects] == [(2, None), (1, ns(1))]


def test_a_box_that_was_found_late_is_carried_to_the_present():
    theatre = Theatre(regions="objects")
    examine = theatre.show(0, Puppet(100))
    for frame in range(1, 16):
        theatre.show(frame / 30, Puppet(100 + 4 * frame))
    assert theatre.pipeline.scene() is None, "not searched yet is not the same as empty"
    examine()
    (found,) = theatre.objects
    assert found.box.left == pytest.approx(160, abs=3)
    assert found.pixel_velocity == pytest.approx((120, 0), abs=8)


@pytest.mark.parametrize("regions", ["objects", "detections", "frame"])
@pytest.mark.parametrize("newcomer", [view(1), view(0, 1.2)], ids=["stranger", "look-alike"])
def test_an_object_swapped_in_place_gets_a_new_id(regions, newcomer):
    theatre, views = Theatre(regions=regions), [view(0), view(0, 0.1), newcomer]
    ids = [theatre.ids(at / 10, Puppet(50, seen=seen)) for at, seen in enumerate(views)]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize("regions", ["detections", "frame"])
def test_a_slow_change_does_not_join_two_things_under_one_id(regions):
    theatre, ids = Theatre(regions=regions), []
    for angle in np.linspace(0, math.pi / 2, 50):
        blend = math.cos(angle) * view(0).embedding + math.sin(angle) * view(1).embedding
        ids += theatre.ids(angle, Puppet(50, seen=View(blend, b"")))
    assert ids[0] == ids[10] != ids[-1]


def test_a_second_weaker_box_on_an_object_is_not_a_second_object(theatre):
    for frame in range(10):
        assert theatre.ids(frame / 10, Puppet(58, score=0.7), Puppet(50, score=0.9)) == [2]


def test_a_weak_box_continues_an_object_at_once_but_begins_one_only_if_it_lasts(theatre):
    theatre.play(0, *[Puppet(left, score=0.9) for left in (50, 150, 250)])
    puppets = [Puppet(50, score=0.2), Puppet(150, score=0.9), Puppet(250, score=0.9)]
    puppets += [Puppet(400, 1, score=0.2), Puppet(500, score=0.9)]
    assert [len(theatre.ids(frame / 10, *puppets)) for frame in range(1, 7)] == [4, 4, 4, 4, 5, 5]


def test_a_slow_camera_is_followed_too(theatre):
    theatre.play(0, Puppet(20))
    (found,) = theatre.play(1.5, Puppet(35))
    assert (found.id, found.pixel_velocity) == (1, pytest.approx((10, 0)))


@pytest.mark.parametrize("stamps", [(0, 0, 0), (5, 5, 4.95), (5, 5.000001, 5.000002), (5, 6, 6)])
def test_equal_and_jittered_stamps_give_no_speed_and_no_new_id(theatre, stamps):
    for step, at in enumerate(stamps):
        (found,) = theatre.play(at, Puppet(20 + step))
    assert (found.id, found.pixel_velocity) == (1, None)


@pytest.mark.parametrize("jump", [-5, 3600])
def test_a_jump_in_time_restarts_tracks(theatre, jump):
    theatre.play(10, Puppet(20))
    theatre.play(10.1, Puppet(25))
    (found,) = theatre.play(10.1 + jump, Puppet(30))
    assert (found.id, found.pixel_velocity) == (2, None)


def test_a_still_box_has_a_speed_of_exactly_zero(theatre):
    for frame in range(9):
        (found,) = theatre.play(frame / 15, Puppet(290.1))
    assert found.pixel_velocity == (0, 0)
