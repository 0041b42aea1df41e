"""From a detector's many proposals to one box an object.

A detector gives things that it was never taught any score from 0 to 1, or no box at all. So a low
score is forgiven, and a missing box supplied, where something stands out from a plain surface.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

from novelty_ros.perception.regions.contrast import islands, stands_out
from novelty_ros.scene import Box, Detection, Pixels

SURE, DOUBTFUL, FAINTEST = 0.5, 0.1, 0.03
"""Scores from which a box is an object, may continue one, and may be one if it stands out."""
ISLAND = 0.3
"""The score that an island competes with."""
SAME_OVERLAP = 0.5
INSIDE = 0.6
"""The share of a box within another from which it may be a part of it, or one of its group."""
SURFACE, LIES_ON = 0.4, 0.1
"""A box over this share of the image may be a tray, on which boxes under this share of it lie."""
APART = {True: 0.95, False: 0.9}
"""The score from which nested boxes are two objects, by whether their class is the same."""
SMALLEST_SIDE, SMALLEST_ISLAND = 0.015, 0.04
"""Of the image's shorter side. An island is measured by the root of its area."""


def sift(proposals: Iterable[Detection], image: Pixels) -> list[Detection]:
    """The likeliest first. Those marked doubtful should only continue an object already found."""
    whole, side = Box.around(image), min(image.shape[:2])
    candidates = [found for found in proposals if found.score >= FAINTEST]
    candidates += [
        Detection(box, score=ISLAND) for box in islands(image) if _is_big_enough(box, side)
    ]
    sure: list[Detection] = []
    rest: list[Detection] = []
    for found in sorted(candidates, key=lambda found: -found.score):
        if min(found.box[2:]) < SMALLEST_SIDE * side or _explained(found, sure, whole):
            continue
        if found.score >= SURE:
            sure.append(found)
        elif _is_big_enough(found.box, side) and stands_out(found.box, image):
            sure.append(replace(found, detected=None))
        elif found.score >= DOUBTFUL and found.detected:
            rest.append(replace(found, detected=None, doubtful=True))
    for found in rest:
        if not _explained(found, sure, whole):
            sure.append(found)
    return sure


def prominence(box: Box, image: Box) -> float:
    """A photo's subject is large, near the middle and whole, unlike the hand that holds it."""
    off_centre = math.dist(box.centre, image.centre) / math.hypot(*image[2:])
    return math.sqrt(box.area) * math.exp(-4 * off_centre) * 0.6 ** box.sides_on_edge_of(image)


def _is_big_enough(box: Box, side: int) -> bool:
    return box.area >= (SMALLEST_ISLAND * side) ** 2


def _explained(found: Detection, likelier: list[Detection], image: Box) -> bool:
    """Whether it is one of those objects again, a part of one, or a group of them."""
    for other in likelier:
        if other.box.overlap(found.box) > SAME_OVERLAP:
            return True
        small, large = sorted([other, found], key=lambda detection: detection.box.area)
        if small.box.cover(large.box) < INSIDE:
            continue
        is_surface = large.score >= SURE and large.box.area > SURFACE * image.area
        lies_on = is_surface and small.box.area < LIES_ON * large.box.area
        if not lies_on and found.score < APART[found.detected == other.detected]:
            return True
    return False
