"""Which patches stand in for others, and which part of a window the segmenter sees."""

import numpy as np
import pytest

from novelty_ros.config.tuning.search import PatchGridTuning, ZoomTuning
from novelty_ros.detection.patch_grid import stand_ins
from novelty_ros.detection.zoom import focus_on
from novelty_ros.types.box import Box

SHAPE = 27, 37
NUMBERS = np.arange(27 * 37).reshape(SHAPE)
ALL, NONE = np.ones(SHAPE, bool), np.zeros(SHAPE, bool)


@pytest.mark.parametrize(("has_changed", "computed"), [(ALL, 27 * 37), (NONE, 7 * 10)])
def test_an_unchanged_window_needs_fewer_patches(has_changed, computed):
    chosen = stand_ins(has_changed, PatchGridTuning())
    assert len(np.unique(chosen)) == computed
    assert np.abs(np.divmod(chosen, SHAPE[1]) - np.indices(SHAPE)).max() <= 2


def test_a_changed_patch_and_its_neighbours_stand_for_themselves():
    spot = NONE.copy()
    spot[12, 15] = True
    around = np.s_[11:14, 14:17]
    assert (stand_ins(spot, PatchGridTuning())[around] == NUMBERS[around]).all()


@pytest.mark.parametrize(
    ("changed", "focus"),
    [
        (Box(450, 250, 100, 100), Box(350, 200, 300, 200)),
        (Box(200, 100, 20, 20), Box(200, 100, 300, 200)),
        (Box(780, 100, 20, 400), Box(500, 100, 300, 400)),
        (Box(300, 200, 400, 200), Box(264, 176, 472, 248)),
    ],
)
def test_the_segmenter_sees_a_change_with_a_margin_inside_the_window(changed, focus):
    assert focus_on(changed, Box(200, 100, 600, 400), ZoomTuning()) == focus
