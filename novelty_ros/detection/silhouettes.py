"""On a plain surface, each thing has a closed outline. Hold the detector's boxes to those.

A detector puts one box on two neighbours, two on one cow, or none, and a count is then wrong.
"""

from dataclasses import replace
from itertools import compress

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.detection.edges import Edges
from novelty_ros.types.box import Box, Detection

BARE = 0.6
"""The share of the picture that must be, for the surface to be plain."""
LARGEST = 0.15
"""Of the picture, for a thing's box. An outline that is larger may be the tray's."""
RIM, LEAST_CORE = 4, 0.035
"""A thing's root area without so many pixels of its rim, as a share of the short side."""
SURFACE_REACH = 60
"""In pixels, around an edge."""
GAP = 0.5
"""An edge's pixel is bare surface under this share of the contrast of the pixels around it."""
GRAIN = 4
"""And under this many grey levels."""
HELD = 0.6
"""The share of a silhouette or a box that lies in the other, for the two to belong together."""
EXPLAINED = 0.9
"""The share of what a group's box shows that its members make up."""
FITS = 0.65
"""The overlap with an outline from which a box is that thing's own."""
CROSSING = 0.25
"""The cover from which two boxes on one silhouette are its parts."""
LIMB = 0.4
"""Of a box's area. One that is smaller, and joined to it under the same class, is its part."""
SPOTS = 0.4
"""Boxes that take up less of a silhouette's box, all together, are only details on it."""
SCORE = 0.3

Mask = NDArray[np.bool_]


def fit_to_silhouettes(objects: list[Detection], edges: Edges) -> list[Detection]:
    """One box for each silhouette. Boxes that have nothing to do with one stay as they are."""
    filled = _filled(edges.mask)
    if 1 - filled.mean() < BARE:
        return objects
    filled = _filled(filled & ~_gaps(filled, edges))
    solid, silhouettes, others = _silhouettes(filled, edges)

    def is_a_group(box: Box) -> bool:
        held = [other for other in silhouettes if other.intersection(box).area > HELD * other.area]
        explained = solid[edges.window(box)].sum() > EXPLAINED * filled[edges.window(box)].sum()
        return len(held) > 1 and explained and all(box.iou(o) < FITS for o in held + others)

    def is_on(box: Box, silhouette: Box) -> bool:
        shared, shown = (
            filled[edges.window(one)].sum() for one in (box.intersection(silhouette), box)
        )
        return box.ios(silhouette) > HELD or bool(shared > EXPLAINED * shown)

    objects = [found for found in objects if not is_a_group(found.box)]
    for silhouette in silhouettes:
        ours = [found for found in objects if is_on(found.box, silhouette)]
        if not ours:
            objects.append(Detection(silhouette, score=SCORE))
        elif _are_parts(ours, silhouette):
            merged = replace(max(ours, key=lambda found: found.box.area), box=silhouette)
            objects = [found for found in objects if found not in ours] + [merged]
    return objects


def _filled(edges: Mask) -> Mask:
    filled = edges.astype(np.uint8)
    for outline in cv2.findContours(filled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        width, height = cv2.boundingRect(outline)[2:]
        if min(width, height) > 2 and width * height < LARGEST * edges.size:
            cv2.fillPoly(filled, [outline], (1,))
    return filled > 0


def _gaps(filled: Mask, edges: Edges) -> Mask:
    """Edges are wide, and bridge the surface between close neighbours."""
    bare, size = (~filled).view(np.uint8), (2 * SURFACE_REACH + 1,) * 2
    total, count = (
        cv2.boxFilter(planes, cv2.CV_32F, size)
        for planes in (cv2.copyTo(edges.image, bare), cv2.merge([bare] * 3))
    )
    offsets = cv2.subtract(edges.image, cv2.divide(total, count + 1e-6), dtype=cv2.CV_32F)
    contrast = cv2.sqrt(cv2.transform(cv2.multiply(offsets, offsets), np.ones((1, 3))))
    around = cv2.morphologyEx(contrast, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    return np.asarray(contrast < np.maximum(GAP * around, GRAIN))


def _silhouettes(filled: Mask, edges: Edges) -> tuple[Mask, list[Box], list[Box]]:
    """The things' pixels, their boxes, and the boxes of specks, lines and large outlines."""
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(filled.astype(np.uint8))
    deep = cv2.distanceTransform(filled.astype(np.uint8), cv2.DIST_L2, 3) > RIM
    cores = np.bincount(np.asarray(pieces)[deep], minlength=count)
    things = cores >= max((LEAST_CORE * min(filled.shape)) ** 2, 1)
    things &= stats[:, 2] * stats[:, 3] < LARGEST * filled.size
    boxes = [edges.in_image(*sides) for sides in stats[:, :4].tolist()]
    return (
        things[np.asarray(pieces, int)],
        list(compress(boxes, things)),
        list(compress(boxes[1:], ~things[1:])),
    )


def _are_parts(ours: list[Detection], silhouette: Box) -> bool:
    """Things that touch have boxes side by side."""
    largest, *rest = sorted(ours, key=lambda found: -found.box.area)

    def is_its_part(found: Detection) -> bool:
        alike = found.detected is not None and found.detected == largest.detected
        is_limb = alike and found.box.area < LIMB * largest.box.area
        return is_limb or largest.box.ios(found.box) > CROSSING

    if sum(found.box.area for found in ours) < SPOTS * silhouette.area:
        return bool(rest)
    inside = largest.box.intersection(silhouette).area > HELD * largest.box.area
    return bool(rest) and inside and all(map(is_its_part, rest))
