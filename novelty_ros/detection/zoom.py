"""Divides a frame into overlapping windows, so that small objects can be seen more closely."""

import math

import numpy as np

from novelty_ros.config.tuning.search import SearchTuning, ZoomTuning
from novelty_ros.types.box import Box


def patch_side(window: Box, tuning: SearchTuning) -> float:
    """Return the side of one of a window's patches, in the frame's pixels."""
    return math.sqrt(window.area / tuning.cutout.window_patches)


def closer_windows(window: Box, frame: Box, object_side: float, tuning: SearchTuning) -> list[Box]:
    """Return the window's four parts if it cannot resolve an object of this side, in pixels."""
    zoom = tuning.zoom
    width, height = (round(zoom.window_share * side) for side in window[2:])
    if (
        object_side >= zoom.min_object_patches * patch_side(window, tuning)
        or width * height < zoom.min_window_px**2
        or width < frame.width * zoom.window_share ** (zoom.max_depth + 0.5)
    ):
        return []
    return [
        Box(left, top, width, height)
        for top in (window.top, window.bottom - height)
        for left in (window.left, window.right - width)
    ]


def is_cut_off(box: Box, window: Box, frame: Box, margin_px: float = 1) -> bool:
    """Return whether a box reaches a side of the window that is not an edge of the frame."""
    return (
        (box.left <= window.left + margin_px and window.left > 0)
        or (box.top <= window.top + margin_px and window.top > 0)
        or (box.right >= window.right - margin_px and window.right < frame.right)
        or (box.bottom >= window.bottom - margin_px and window.bottom < frame.bottom)
    )


def focus_on(changed: Box, window: Box, tuning: ZoomTuning) -> Box:
    """Return the part of a window that the segmenter needs in order to outline a change."""
    origin, limits = np.array(window[:2]), np.array(window[2:])
    wanted = changed[2:] + 2 * tuning.focus_margin * limits
    sides = np.ceil(np.clip(wanted, tuning.min_focus_side * limits, limits))
    start = np.clip(np.round(changed.centre - sides / 2), origin, origin + limits - sides)
    return Box(*start.tolist(), *sides.tolist())
