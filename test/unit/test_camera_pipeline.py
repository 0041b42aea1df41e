import gc
import math
import weakref
from dataclasses import replace

import pytest
from drawn_camera import WALL, DrawnCamera, Part, frame
from samples import learned, ns, view
from scene_lessons import patches

from novelty_ros.config.tuning.pipeline import PipelineTuning
from novelty_ros.config.tuning.scheduling import ReembedTriggerTuning, SchedulerTuning
from novelty_ros.config.tuning.tracking import AssociationTuning, TrackerTuning
from novelty_ros.detection.zones import Zone
from novelty_ros.errors import BrokenFrameError
from novelty_ros.io.frame import Frame
from novelty_ros.learning.patch_bank import PatchBank
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import View
from novelty_ros.types.scene import State

IMAGE = WALL[:100, :200]
ZONES = [Zone(name="left", box=(0, 0, 200, 200)), Zone(name="right", box=(400, 0, 200, 200))]


def taught(camera, *lessons):
    camera.pipeline.model = learned(lessons)
    return camera


def turned(degrees):
    angle = math.radians(degrees)
    embedding = math.cos(angle) * view(0).embedding + math.sin(angle) * view(1).embedding
    return View(embedding, str(degrees).encode())


def labels(camera, angles):
    frames = [camera.process(at / 10, Part(50, view=turned(a))) for at, a in enumerate(angles)]
    return [objects[0].recognition.label for objects in frames]


def test_one_borderline_view_does_not_make_a_label_flicker():
    assert labels(taught(DrawnCamera(), ("mug", turned(0))), [65]) == [None]
    assert set(labels(taught(DrawnCamera(), ("mug", turned(0))), [45, 50, 45, 65, 45])) == {"mug"}


def test_a_look_alike_swapped_in_place_does_not_inherit_the_label():
    camera = taught(DrawnCamera(), ("cow", turned(0)), ("horse", turned(35)))
    assert labels(camera, [0, 0, 0, 0, 35]) == ["cow"] * 4 + ["horse"]


@pytest.mark.parametrize("regions", ["objects", "zones"])
def test_what_is_swapped_in_is_pending_until_it_has_been_examined(regions):
    slot = [Zone(name="slot", box=(50, 80, 30, 40))]
    camera = taught(DrawnCamera(slot, regions=regions), ("mug", view(0)))
    camera.process(0, Part(50))
    camera.step(0.1, Part(50))
    assert camera.objects[0].recognition.label == "mug"
    camera.step(0.2, Part(50, kind=1))
    assert camera.objects[0].recognition.state is State.PENDING


def test_background_is_left_out_and_hides_nothing_else():
    camera = taught(DrawnCamera(), ("Background", view(0)), ("background", view(1)))
    parts = [Part(50), Part(150, 1), Part(250, 2), Part(350, view=view(0, 0.8))]
    objects = camera.process(0, *parts)
    assert [(o.box.left, o.recognition.state) for o in objects] == [
        (250, State.UNKNOWN),
        (350, State.UNKNOWN),
    ]
    assert camera.pipeline.scene().taught == ()


def test_after_a_background_scene_an_unknown_object_is_pending_until_it_is_searched_again():
    camera, parts = DrawnCamera(regions="objects"), (Part(50), Part(150, 1))
    model = taught(camera, ("mug", view(0))).pipeline.model
    camera.process(0, *parts)
    finish_older_search = camera.step(0.1, *parts)
    camera.pipeline.model = replace(model, patches=PatchBank(background=patches(0)))
    assert [found.noun for found in finish_older_search()] == ["mug", "pending"]
    assert camera.pipeline.needs_inference()
    assert [found.noun for found in camera.process(0.2, *parts)] == ["mug", "unknown"]
    camera.pipeline.model = model
    assert [found.noun for found in camera.objects] == ["mug", "unknown"]


def test_the_later_lesson_decides_whether_a_thing_is_background():
    camera = taught(DrawnCamera(), ("mug", view(0)), ("background", view(0, 0.1)))
    assert camera.process(0, Part(50)) == ()
    assert labels(taught(DrawnCamera(), ("mug", view(0, 0.2))), [0]) == ["mug"]


def test_zones_are_named_boxes_in_which_empty_is_a_label():
    camera = taught(DrawnCamera(ZONES, regions="zones"), ("empty", view(0)), ("bolt", view(1)))
    before, after = camera.process(0, Part(0), Part(0)), camera.process(1, Part(0), Part(0, 1))
    assert [(o.zone, o.recognition.label) for o in after] == [("left", "empty"), ("right", "bolt")]
    assert [one.id == other.id for one, other in zip(before, after, strict=True)] == [True, False]


def test_zones_limit_where_objects_count():
    objects = DrawnCamera(ZONES).process(0, Part(50), Part(450), Part(300))
    assert [found.zone for found in objects] == ["left", "right"]


@pytest.mark.parametrize("regions", ["objects", "zones"])
def test_a_zone_outside_the_image_is_not_taken_for_an_empty_one(regions):
    with pytest.raises(BrokenFrameError, match="nothing of this 640x200 image"):
        DrawnCamera([Zone(name="far", box=(900, 0, 50, 50))], regions=regions).step(0)


def test_after_a_failed_inference_nothing_keeps_its_old_state():
    camera = DrawnCamera()
    camera.process(0, Part(50))
    camera.step(0.1, Part(50))
    with pytest.raises(BrokenFrameError, match="ZeroDivisionError"):
        camera.pipeline.complete(camera.pipeline.request(), lambda: 1 / 0)
    assert camera.objects[0].recognition.state is State.PENDING


def test_tuning_passed_to_the_pipeline_reaches_the_tracker_and_the_scheduler():
    def id_after_an_occlusion(tuning):
        camera = DrawnCamera(tuning=tuning)
        camera.process(0, Part(50))
        camera.process(0.5)
        return camera.ids(1, Part(50))

    def embeds_a_still_part_again(tuning):
        camera = taught(DrawnCamera(tuning=tuning), ("mug", view(0)))
        camera.process(0, Part(50))
        camera.step(0.2, Part(50))
        return camera.pipeline.needs_inference()

    default = PipelineTuning()
    impatient = PipelineTuning(
        tracker=TrackerTuning(association=AssociationTuning(max_age_ns=ns(0.8))),
        scheduler=SchedulerTuning(reembed=ReembedTriggerTuning(still_interval_ns=ns(0.1))),
    )
    assert (id_after_an_occlusion(default), id_after_an_occlusion(impatient)) == ([1], [2])
    assert not embeds_a_still_part_again(default)
    assert embeds_a_still_part_again(impatient)


def step(*boxes):
    camera = DrawnCamera()
    camera.pipeline.step(Frame(0, IMAGE, tuple(Detection(Box(*box)) for box in boxes)))
    return [found.box for found in camera.objects]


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


def test_a_pipeline_lets_go_of_its_picture_with_no_garbage_collection():
    camera, shown = DrawnCamera(), frame(0, [Part(50)])
    camera.process(0, Part(50))
    camera.pipeline.step(shown)
    picture = weakref.ref(shown.image)
    gc.disable()
    try:
        del camera, shown
        assert picture() is None
    finally:
        gc.enable()
