import numpy as np
import pytest
from samples import scene

from novelty_ros.drawing.overlay import BLUE, ORANGE, VERMILION, draw_overlay
from novelty_ros.scene import RuleState, Verdict


@pytest.mark.parametrize(
    ("thing", "state", "colours"),
    [("杯子", RuleState.OK, {BLUE}), ("unknown", RuleState.VIOLATED, {ORANGE, VERMILION})],
)
def test_known_unknown_and_broken_each_have_a_colour(thing, state, colours):
    image = np.zeros((240, 320, 3), np.uint8)
    overlay = draw_overlay(image, scene(thing), [Verdict("rule", "front", state, "why " * 99)])
    assert set(map(tuple, overlay.reshape(-1, 3))) & {BLUE, ORANGE, VERMILION} == colours
    assert not image.any()
