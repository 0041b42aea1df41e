"""How fast a box moves in the picture, and whether it has jumped."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from novelty_ros.types.arrays import Doubles
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Jump
from novelty_ros.types.time import SECOND

SPEED_WINDOW = SECOND // 2
SHORTEST_SPAN = SECOND // 20
JITTER = 0.03
"""Of a box's centre, in the root of its area, until its path shows otherwise."""
STRAY = 5
"""By how much one box must multiply the variance, to be left out."""
JUMP_TOLD_FOR = 3
"""Waypoints, or the speed's window if that has more."""


class Waypoint(NamedTuple):
    stamp: int
    box: Box
    position: Doubles | None = None
    covariance: Doubles | None = None


def slope(stamps: Sequence[int], points: Doubles) -> Doubles | None:
    """Of the straight line through (stamps, dimensions), a second."""
    if _is_too_short(stamps):
        return None
    seconds = _from_middle(stamps)
    return np.asarray(seconds @ (points - points[0]) / (seconds @ seconds))


def box_velocity(path: Sequence[Waypoint]) -> tuple[tuple[float, float] | None, float]:
    """Of its centre in pixels a second, and the standard deviation of the speed."""
    path = path[-max(_in_window(path), 2) :]
    stamps, centres = [point.stamp for point in path], np.array([p.box.centre for p in path])
    if _is_too_short(stamps):
        return None, 0.0
    seconds, least = _from_middle(stamps), JITTER**2 * path[-1].box.area
    velocity, misses, variance = _line(seconds, centres, least)
    if len(path) > 3:
        # A stray box would tilt the line for as long as it is in the window.
        leverage = 1 / len(path) + seconds**2 / (seconds @ seconds)
        rest = np.arange(len(path)) != np.argmax(misses / np.maximum(1 - leverage, 1e-9))
        others = seconds[rest] - seconds[rest].mean()
        steadier = _line(others, centres[rest], least)
        if STRAY * steadier[2] < variance:
            seconds, (velocity, _, variance) = others, steadier
    # Rounded, so that a still box has a speed of exactly zero.
    x, y = np.round(velocity, 6).tolist()
    return (x, y), math.sqrt(variance / (seconds @ seconds))


def _line(seconds: Doubles, centres: Doubles, least: float) -> tuple[Doubles, Doubles, float]:
    """The velocity, each centre's squared miss, and their variance."""
    velocity = seconds @ (centres - centres[0]) / (seconds @ seconds)
    misses = np.sum((centres - centres.mean(axis=0) - np.outer(seconds, velocity)) ** 2, axis=1)
    return velocity, misses, float(misses.sum() + least) / (2 * len(seconds) - 3)


def latest_jump(path: Sequence[Waypoint]) -> Jump | None:
    """A recent step of more than the box's size. One stray box is none: it has to stay there."""
    told_for = max(_in_window(path), JUMP_TOLD_FOR + 1)
    for after in range(len(path) - 2, max(len(path) - told_for - 1, 0), -1):
        here, there = path[max(after - 2, 0) : after], path[after : after + 2]
        size = math.sqrt(max(here[-1].box.area, there[0].box.area))
        step, next_step = there[0].stamp - here[-1].stamp, there[1].stamp - there[0].stamp
        was_lost = step > max(SPEED_WINDOW, 2 * next_step)
        if was_lost or math.dist(here[-1].box.centre, there[0].box.centre) <= size:
            continue
        pairs = list(product(here, there))
        if (pixels := min(math.dist(a.box.centre, b.box.centre) for a, b in pairs)) > size:
            metres = min(_surely_apart(*pair) for pair in pairs)
            return Jump(step / SECOND, pixels, metres or None)
    return None


def _surely_apart(one: Waypoint, other: Waypoint) -> float:
    """In metres. Zero if noise could account for it, as when only the camera has moved."""
    if one.position is None or other.position is None:
        return 0.0
    assert one.covariance is not None
    assert other.covariance is not None
    offset = other.position - one.position
    distance = float(np.linalg.norm(offset))
    noise = math.sqrt(abs(offset @ (one.covariance + other.covariance) @ offset))
    return distance if distance**2 > 3 * noise else 0.0


def _is_too_short(stamps: Sequence[int]) -> bool:
    return not stamps or stamps[-1] - stamps[0] < SHORTEST_SPAN


def _in_window(path: Sequence[Waypoint]) -> int:
    return sum(path[-1].stamp - point.stamp <= SPEED_WINDOW for point in path)


def _from_middle(stamps: Sequence[int]) -> Doubles:
    seconds = np.array([(stamp - stamps[0]) / SECOND for stamp in stamps])
    return np.asarray(seconds - seconds.mean())
