"""From a detector's many proposals to one box an object.

A detector gives things that it was never taught any score from 0 to 1, a box on each part, or no
box at all. So where something stands out from a plain surface, its outline has a say as well.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

from novelty_ros.detection.edges import Edges, stands_out
from novelty_ros.detection.silhouettes import fit_to_silhouettes
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box, Detection

SURE, FAINTEST = 0.5, 0.03
"""Scores from which a box is an object, and may be one."""
ISLAND = 0.3
"""The score that an island competes with."""
SAME, INSIDE = 0.5, 0.6
"""The overlap from which two boxes show the same, and the cover from which they are nested."""
COPY = 0.7
"""The overlap from which two proposals are one."""
OTHER_CLASS_APART, SAME_CLASS_APART = 0.7, 0.95
"""Scores from which nested boxes are two objects."""
SURFACE, LIES_ON = 0.4, 0.1
"""A box over this share of the image may be a tray, on which boxes under this share of it lie."""
FILLS = 0.75
"""The overlap with an outline from which a box is all of it."""
SMALLEST_SIDE, SMALLEST_ISLAND = 0.015, 0.04
"""Of the image's shorter side. An island is measured by the root of its area."""


def postprocess(proposals: Iterable[Detection], image: Pixels) -> list[Detection]:
    """The likeliest first. Those marked doubtful should only continue an object already found."""
    whole, side = Box.around(image), min(image.shape[:2])

    def is_distinct(box: Box) -> bool:
        return box.area >= (SMALLEST_ISLAND * side) ** 2 and stands_out(box, image)

    edges = Edges(image)
    outlines = list(filter(is_distinct, edges.islands()))
    candidates = [*_pooled(proposals), *(Detection(box, score=ISLAND) for box in outlines)]
    sure: list[Detection] = []
    rest: list[Detection] = []
    for found in sorted(candidates, key=lambda found: -found.score):
        if min(found.box[2:]) < SMALLEST_SIDE * side:
            continue
        if found.score < SURE:
            found = replace(found, detected=None)
        explained = any(_explains(other, found, whole) for other in sure)
        is_object = not explained and (found.score >= SURE or is_distinct(found.box))
        (sure if is_object else rest).append(found)
    for outline in outlines:
        if outline.area < SURFACE * whole.area and not outline.count_edges_touching(whole):
            sure = _without_parts(sure, outline)
    sure = fit_to_silhouettes(sure, edges)

    for found in rest:
        if all(found.box.iou(other.box) <= COPY for other in sure):
            sure.append(replace(found, low_confidence=True))
    return sorted(sure, key=lambda found: -found.score)


def prominence(box: Box, image: Box) -> float:
    """A photo's subject is large, near the middle and whole, unlike the hand that holds it."""
    off_centre = math.dist(box.centre, image.centre) / math.hypot(*image[2:])
    return math.sqrt(box.area) * math.exp(-4 * off_centre) * 0.6 ** box.count_edges_touching(image)


def _pooled(proposals: Iterable[Detection]) -> list[Detection]:
    """A detector that is unsure what a thing is splits its belief among copies of the box."""
    pools: list[Detection] = []
    for found in sorted(proposals, key=lambda found: -found.score):
        if found.score < FAINTEST or not found.box.area:
            continue
        index = next((i for i, pool in enumerate(pools) if pool.box.iou(found.box) > COPY), None)
        if index is None:
            pools.append(found)
        else:
            either = 1 - (1 - pools[index].score) * (1 - found.score)
            pools[index] = replace(pools[index], score=either)
    return pools


def _explains(likelier: Detection, found: Detection, image: Box) -> bool:
    """Whether `found` is that object again, a part of it, or a group that it belongs to."""
    if likelier.box.iou(found.box) > SAME:
        return True
    if likelier.box.ios(found.box) < INSIDE:
        return False
    small, large = sorted([likelier, found], key=lambda detection: detection.box.area)
    is_surface = large.score >= SURE and large.box.area > SURFACE * image.area
    if is_surface and small.box.area < LIES_ON * large.box.area:
        return False
    return found.score < (
        SAME_CLASS_APART if found.detected == likelier.detected else OTHER_CLASS_APART
    )


def _without_parts(objects: list[Detection], outline: Box) -> list[Detection]:
    """An outline is one object, unless it takes several boxes to fill, as parts that touch do."""
    inside = [
        found for found in objects if found.box.intersection(outline).area > INSIDE * found.box.area
    ]
    if not inside:
        return objects
    best = max(inside, key=lambda found: found.box.iou(outline))
    if len(inside) == 1 and best.box.iou(outline) <= SAME:
        return [Detection(outline, score=best.score) if o is best else o for o in objects]
    if best.box.iou(outline) <= FILLS:
        return objects
    return [found for found in objects if found is best or found not in inside]
