import gc
import math
import weakref

import pytest
from puppets import WALL, Puppet, Theatre, frame
from samples import learned, view

from novelty_ros.detection.zones import Zone
from novelty_ros.errors import BrokenFrameError
from novelty_ros.io.frame import Frame
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import View
from novelty_ros.types.scene import State

IMAGE = WALL[:100, :200]
ZONES = [Zone(name="left", box=(0, 0, 200, 200)), Zone(name="right", box=(400, 0, 200, 200))]


def taught(theatre, *lessons):
    theatre.pipeline.model = learned(lessons)
    return theatre


def turned(degrees):
    angle = math.radians(degrees)
    embedding = math.cos(angle) * view(0).embedding + math.sin(angle) * view(1).embedding
    return View(embedding, str(degrees).encode())


def labels(theatre, angles):
    frames = [theatre.play(at / 10, Puppet(50, seen=turned(a))) for at, a in enumerate(angles)]
    return [objects[0].recognition.label for objects in frames]


def test_one_borderline_view_does_not_make_a_label_flicker():
    assert labels(taught(Theatre(), ("mug", turned(0))), [65]) == [None]
    assert set(labels(taught(Theatre(), ("mug", turned(0))), [45, 50, 45, 65, 45])) == {"mug"}


def test_a_look_alike_swapped_in_place_does_not_inherit_the_label():
    theatre = taught(Theatre(), ("cow", turned(0)), ("horse", turned(35)))
    assert labels(theatre, [0, 0, 0, 0, 35]) == ["cow"] * 4 + ["horse"]


@pytest.mark.parametrize("regions", ["objects", "zones"])
def test_what_is_swapped_in_is_pending_until_it_has_been_examined(regions):
    slot = [Zone(name="slot", box=(50, 80, 30, 40))]
    theatre = taught(Theatre(slot, regions=regions), ("mug", view(0)))
    theatre.play(0, Puppet(50))
    theatre.show(0.1, Puppet(50))
    assert theatre.objects[0].recognition.label == "mug"
    theatre.show(0.2, Puppet(50, thing=1))
    assert theatre.objects[0].recognition.state is State.PENDING


def test_background_is_left_out_and_hides_nothing_else():
    theatre = taught(Theatre(), ("Background", view(0)), ("background", view(1)))
    puppets = [Puppet(50), Puppet(150, 1), Puppet(250, 2), Puppet(350, seen=view(0, 0.8))]
    objects = theatre.play(0, *puppets)
    assert [(o.box.left, o.recognition.state) for o in objects] == [
        (250, State.UNTRAINED),
        (350, State.UNTRAINED),
    ]
    assert theatre.pipeline.scene().taught == ()


def test_the_later_lesson_decides_whether_a_thing_is_background():
    theatre = taught(Theatre(), ("mug", view(0)), ("background", view(0, 0.1)))
    assert theatre.play(0, Puppet(50)) == ()
    assert labels(taught(Theatre(), ("mug", view(0, 0.2))), [0]) == ["mug"]


def test_zones_are_named_boxes_in_which_empty_is_a_label():
    theatre = taught(Theatre(ZONES, regions="zones"), ("empty", view(0)), ("bolt", view(1)))
    before, after = theatre.play(0, Puppet(0), Puppet(0)), theatre.play(1, Puppet(0), Puppet(0, 1))
    assert [(o.zone, o.recognition.label) for o in after] == [("left", "empty"), ("right", "bolt")]
    assert [one.id == other.id for one, other in zip(before, after, strict=True)] == [True, False]


def test_zones_limit_where_objects_count():
    objects = Theatre(ZONES).play(0, Puppet(50), Puppet(450), Puppet(300))
    assert [found.zone for found in objects] == ["left", "right"]


@pytest.mark.parametrize("regions", ["objects", "zones"])
def test_a_zone_outside_the_image_is_not_taken_for_an_empty_one(regions):
    with pytest.raises(BrokenFrameError, match="nothing of this 640x200 image"):
        Theatre([Zone(name="far", box=(900, 0, 50, 50))], regions=regions).show(0)


def test_after_a_failed_job_nothing_keeps_its_old_state():
    theatre = Theatre()
    theatre.play(0, Puppet(50))
    theatre.show(0.1, Puppet(50))
    with pytest.raises(BrokenFrameError, match="ZeroDivisionError"):
        theatre.pipeline.complete(theatre.pipeline.request(), lambda: 1 / 0)
    assert theatre.objects[0].recognition.state is State.PENDING


def step(*boxes):
    theatre = Theatre()
    theatre.pipeline.step(Frame(0, IMAGE, tuple(Detection(Box(*box)) for box in boxes)))
    return [found.box for found in theatre.objects]


@pytest.mark.parametrize("box", [(500, 0, 9, 9), (0, 0, 0, 9), (0.2, 0.2, 0.5, 0.5)])
def test_a_box_that_shows_nothing_breaks_the_frame(box):
    with pytest.raises(BrokenFrameError, match="nothing of this 200x100 image"):
        step(box)


@pytest.mark.parametrize("box", [(5, 5, -2, -2), (math.nan, 0, 9, 9)])
def test_an_invalid_box_breaks_the_frame(box):
    with pytest.raises(BrokenFrameError, match="not a number, or has a negative size"):
        step(box)


def test_padding_is_left_out_and_a_box_over_the_edge_is_not():
    assert step((0, 0, 0, 0), (-5, -5, 9, 9)) == [(-5, -5, 9, 9)]


def test_a_perceiver_lets_go_of_its_picture_with_no_garbage_collection():
    theatre, shown = Theatre(), frame(0, [Puppet(50)])
    theatre.play(0, Puppet(50))
    theatre.pipeline.step(shown)
    picture = weakref.ref(shown.image)
    gc.disable()
    try:
        del theatre, shown
        assert picture() is None
    finally:
        gc.enable()
