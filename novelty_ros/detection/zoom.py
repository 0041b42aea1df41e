"""Divides a frame into overlapping windows, so that small objects can be seen more closely."""

import math

from novelty_ros.config.tuning.search import SearchTuning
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


def is_cut_off(box: Box, window: Box, frame: Box) -> bool:
    """Return whether a box reaches a side of the window that is not an edge of the frame."""
    return (
        (box.left <= window.left + 1 and window.left > 0)
        or (box.top <= window.top + 1 and window.top > 0)
        or (box.right >= window.right - 1 and window.right < frame.right)
        or (box.bottom >= window.bottom - 1 and window.bottom < frame.bottom)
    )
