import math

import numpy as np
import pytest
from samples import ns, view

from novelty_ros.errors import BrokenFrameError
from novelty_ros.perception.perceiver import MAX_BOXES, Perceiver
from novelty_ros.scene import Box, Detection, Frame, Regions, State, View

IMAGE = np.zeros((100, 200, 3), np.uint8)
HERE = Detection(Box(10, 10, 20, 20), "cup")


def examine(perceiver, at, seen):
    perceiver.step(Frame(ns(at), IMAGE, (HERE,)))
    perceiver.absorb(perceiver.job(), [seen])
    return perceiver.scene().objects[0].id


def test_an_object_is_pending_until_a_late_job_comes_back():
    perceiver = Perceiver("front", Regions.DETECTIONS, radius=1)
    perceiver.step(Frame(ns(1), IMAGE, (HERE,)))
    job = perceiver.job()
    perceiver.step(Frame(ns(1.1), IMAGE, (Detection(Box(150, 10, 20, 20)), HERE)))
    assert {found.recognition.state for found in perceiver.scene().objects} == {State.PENDING}

    assert list(perceiver.absorb(job, [view(0)])) == [1]
    newcomer, examined = perceiver.scene().objects
    assert (newcomer.recognition.state, newcomer.examined) == (State.PENDING, None)
    assert (examined.recognition.state, examined.examined) == (State.UNTRAINED, ns(1))


@pytest.mark.parametrize("regions", Regions)
def test_an_object_swapped_in_place_gets_a_new_id(regions):
    perceiver = Perceiver("front", regions, radius=1)
    views = [view(0), view(0, 0.2), view(1), view(0)]
    assert [examine(perceiver, at, seen) for at, seen in enumerate(views)] == [1, 1, 2, 3]


@pytest.mark.parametrize("regions", Regions)
def test_a_slow_change_does_not_join_two_things_under_one_id(regions):
    perceiver = Perceiver("front", regions, radius=1)
    ids = [
        examine(
            perceiver,
            a,
            View(math.cos(a) * view(0).embedding + math.sin(a) * view(1).embedding, b""),
        )
        for a in np.linspace(0, 1.5, 50)
    ]
    assert ids[0] == ids[10] != ids[-1]


@pytest.mark.parametrize(
    "box", [(500, 0, 9, 9), (0, 0, 0, 9), (5, 5, -2, -2), (math.nan, 0, 9, 9), (0.2, 0.2, 0.5, 0.5)]
)
def test_a_box_that_shows_nothing_breaks_the_frame(box):
    with pytest.raises(BrokenFrameError, match="nothing of this 200x100 image"):
        Perceiver("front", Regions.DETECTIONS, 1).step(Frame(0, IMAGE, (Detection(Box(*box)),)))


def test_padding_is_left_out_and_a_box_over_the_edge_is_not():
    boxes = [(0, 0, 0, 0), (-5, -5, 9, 9)]
    perceiver = Perceiver("front", Regions.DETECTIONS, radius=1)
    perceiver.step(Frame(0, IMAGE, tuple(Detection(Box(*box)) for box in boxes)))
    assert [found.box for found in perceiver.scene().objects] == [(-5, -5, 9, 9)]


def test_too_many_boxes_are_refused():
    with pytest.raises(BrokenFrameError, match="the limit is 300"):
        Perceiver("front", Regions.DETECTIONS, 1).step(Frame(0, IMAGE, (HERE,) * (MAX_BOXES + 1)))
