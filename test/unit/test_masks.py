"""Masks in the scene message, in JSON and on the overlay."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco
from samples import scene

from novelty_ros import Mask
from novelty_ros.io.bags.typestore import ros2_types
from novelty_ros.io.messages import header_fields
from novelty_ros.io.messages.masks import mask_fields, read_mask
from novelty_ros.io.messages.scenes import read_scene, scene_fields
from novelty_ros.replay.output_bag import build_bag_message
from novelty_ros.replay.scene_json import object_json
from novelty_ros.types.box import Box
from novelty_ros.types.verdict import RuleState, Verdict
from novelty_ros.viz.overlay import draw_overlay

RING = Mask(np.pad(np.zeros((20, 20), bool), 20, constant_values=True), 100, 90, (240, 320))
MUG = {"name": "mug", "box": RING.box, "mask": RING, "examined": 0}


def through_message(name, fields):
    name, types = f"novelty_ros/msg/{name}", ros2_types()
    return types.deserialize_cdr(types.serialize_cdr(build_bag_message(name, fields), name), name)


@pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")
@settings(derandomize=True, database=None, deadline=None)
@given(
    arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.booleans()).filter(
        np.any
    ),
    st.sampled_from([1, 40]),
    st.tuples(*[st.sampled_from([0, 0, 1, 300])] * 4),
)
@example(np.ones((3, 4), bool), 1, (0, 0, 0, 0))
def test_any_mask_survives_the_message_and_is_encoded_as_pycocotools_does(bitmap, scale, margins):
    whole = np.pad(bitmap.repeat(scale, 0).repeat(scale, 1), (margins[:2], margins[2:]))
    mask = Mask.trimmed(whole, 0, 0, whole.shape)
    assert read_mask(through_message("Mask", mask_fields(mask))) == mask
    written = json.dumps(object_json(scene({"name": "mug", "mask": mask}).objects[0], None))
    encoded = json.loads(written)["mask"]
    assert np.array_equal(coco.decode(encoded), whole)
    assert encoded["counts"] == coco.encode(np.asfortranarray(whole))["counts"].decode()


def test_a_scene_message_has_the_masks_and_the_background_objects():
    seen = scene(MUG, "pending", MUG | {"detected": "person"})
    seen = replace(seen, objects=seen.objects[:2], background_objects=seen.objects[2:])
    assert read_scene(through_message("Scene", scene_fields(seen, header_fields(0)))) == seen
    assert object_json(seen.objects[1], None)["mask"] is None


@pytest.mark.parametrize(
    "change",
    [
        {"runs": []},
        {"runs": [2**32 - 1, 3601]},
        {"left": 261},
        {"top": 2**32 - 1},
        {"width": 0, "runs": []},
        dict.fromkeys(["width", "height", "image_width", "image_height"], 2**16)
        | {"left": 0, "top": 0, "runs": [2**31, 2**31]},
    ],
)
def test_a_mask_that_contradicts_itself_is_read_as_none(change):
    assert read_mask(through_message("Mask", mask_fields(RING) | change)) is None


def test_the_overlay_tints_the_mask_and_not_its_hole():
    overlay = draw_overlay(np.zeros((240, 320, 3), np.uint8), scene(MUG))
    assert (overlay[140, 110].any(), overlay[120, 130].any()) == (True, False)


def test_the_overlay_shows_a_background_object_only_while_it_breaks_a_rule():
    image = np.zeros((240, 320, 3), np.uint8)
    seen = scene(background_objects=scene({"name": "unknown", "box": Box(9, 30, 50, 50)}).objects)
    for state in RuleState:
        overlay = draw_overlay(image, seen, [Verdict("it", "front", state, "why", 1, (1,))])
        assert overlay[:100].any() == (state is RuleState.VIOLATED)
