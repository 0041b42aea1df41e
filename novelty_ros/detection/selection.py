"""Chooses one mask for each object from the search's many, and joins the detector's classes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from novelty_ros.config.tuning.search import SelectionTuning
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.mask import Mask


@dataclass(frozen=True, eq=False)
class Proposal:
    """A mask that may be an object."""

    mask: Mask
    quality: float
    """The segmenter's estimate of the mask's IoU with the true one."""
    label: str | None = None
    """The taught label that it matches, if any."""
    rank: float = 0.0
    """How well it matches that label as a whole object, or with no label, how well it may."""
    novelty: float = 1.0
    """Its novelty for that label."""
    size_ratio: float = 1.0
    """Its size over that label's typical size, or 1 if the lessons do not show that."""
    is_decisive: bool = False
    """Whether it matches so well that no other mask of its object needs to be judged."""
    salience: float = 0.0
    """How well it would do as an untaught object, if it would at all. A whole beats its parts."""
    is_confirmed: bool = False
    """Whether the detector confirms it: it is a good mask inside the frame, and has a class."""
    resembles: str | None = None
    """The label whose patches it resembles, if as a whole it is no clear match for any."""
    ruled_out: frozenset[str] = frozenset()
    """The labels that a counterexample denies it."""


def select(
    proposals: Sequence[Proposal], settled: Sequence[Mask], tuning: SelectionTuning
) -> list[Proposal]:
    """Return one proposal for each object that is not among the `settled` ones.

    This is non-maximum suppression on masks. Taught objects come first, with the best match first.
    The others follow in the order of their salience.
    """
    denied = [p for p in proposals if p.ruled_out]
    # A poorer mask must not bring back a label that was denied to the same object.
    allowed = (
        p
        for p in proposals
        if p.label
        and not any(
            p.label in other.ruled_out
            and other.quality >= p.quality
            and other.mask.box.iou(p.mask.box) > tuning.same_box_iou
            for other in denied
        )
    )
    taught = sorted(allowed, key=lambda p: -p.rank)
    confirmed = [p.mask for p in proposals if p.is_confirmed and p.salience]
    untaught = [p for p in proposals if p.salience and not p.label]
    others = [p for p in untaught if not _holds(p.mask, confirmed, tuning)]
    others = [p for p in others if not _joins_objects(p, others, tuning)]
    kept: list[Proposal] = []
    for proposal in taught + sorted(others, key=lambda p: -p.salience):
        repeats = any(
            other.label == proposal.label
            and other.mask.box.iou(proposal.mask.box) > tuning.same_box_iou
            for other in kept
        )
        masks = [*settled, *(other.mask for other in kept)]
        if not (
            repeats
            or any(_is_part(proposal, other, tuning) for other in kept)
            or _is_fragment(proposal, masks, tuning)
            or overlaps(proposal.mask, masks, tuning)
        ):
            kept.append(proposal)
    return kept


def _holds(mask: Mask, objects: Iterable[Mask], tuning: SelectionTuning) -> bool:
    """Return whether a mask reaches in from the frame's edge and covers one of these objects.

    That is a hand or a gripper together with what it holds.
    """
    height, width = mask.image_shape
    return bool(mask.box.count_edges_touching(Box(0, 0, width, height))) and any(
        mask.overlap(other) > (1 - tuning.max_overlap) * other.area for other in objects
    )


def _joins_objects(proposal: Proposal, others: Iterable[Proposal], tuning: SelectionTuning) -> bool:
    """Return whether a mask has separate pieces, and the largest is a better object by itself."""
    largest, iou = proposal.mask.largest_piece, tuning.same_piece_iou
    return largest.area < (1 - tuning.max_part_share) * proposal.mask.area and any(
        other.quality > proposal.quality and other.mask.iou(largest) > iou for other in others
    )


def _is_part(proposal: Proposal, whole: Proposal, tuning: SelectionTuning) -> bool:
    """Return whether a mask is a small part of a taught object, such as a stalk or a handle."""
    left, top, width, height = proposal.mask.box
    return (
        whole.label is not None
        and proposal.resembles == whole.label
        and proposal.mask.area < tuning.max_part_share * whole.mask.area
        and bool(whole.mask.within(Box(left - 1, top - 1, width + 2, height + 2)).any())
    )


def _is_fragment(proposal: Proposal, others: Iterable[Mask], tuning: SelectionTuning) -> bool:
    """Return whether a poor untaught mask is a piece that another object's mask has left out."""
    box = proposal.mask.box
    return (
        not proposal.label
        and proposal.quality < tuning.decisive_quality
        and any(
            box.intersection(other.box).area > tuning.max_nested_ios * box.area
            and other.within(box).any()
            for other in others
        )
    )


def overlaps(mask: Mask, others: Iterable[Mask], tuning: SelectionTuning) -> bool:
    """Return whether a mask is the same object as one of the others, a part of it, or a group."""
    return any(
        mask.overlap(other) > tuning.max_overlap * min(mask.area, other.area) for other in others
    )


def halves(mask: Mask) -> Iterator[tuple[Box, Box]]:
    """Yield the boxes of a mask's two halves, for a cut along each of its axes."""
    points = np.add(np.argwhere(mask.bitmap)[:, ::-1], (mask.left, mask.top)).astype(np.int32)
    centre, _, degrees = cv2.minAreaRect(points)
    for angle in np.radians([degrees, degrees + 90]):
        side = (points - centre) @ [np.cos(angle), np.sin(angle)] > 0
        yield Box(*cv2.boundingRect(points[side])), Box(*cv2.boundingRect(points[~side]))


def is_surface(mask: Mask, tuning: SelectionTuning, *, is_named: bool = False) -> bool:
    """Return whether a mask is a table, a wall or a rim.

    Such a mask is very large, spans the frame, or is a sliver at its edge. A close person or object
    spans the frame too. So if the detector has named the mask, it must reach three of the edges.
    """
    height, width = mask.image_shape
    left, top, right, bottom = mask.box.edges_touching(Box(0, 0, width, height))
    if is_named and left + top + right + bottom < 3:
        return False
    spans = (left and right) or (top and bottom)
    box, rim = mask.box, tuning.max_rim_width * max(width, height)
    is_sliver = min(box.right, box.bottom, width - box.left, height - box.top) < rim
    return spans or is_sliver or mask.area > tuning.max_unknown_area * width * height


def with_classes(
    found: Sequence[Detection], named: Sequence[Detection], tuning: SelectionTuning
) -> tuple[list[Detection], list[Detection]]:
    """Give each found object the class of the detector's box on it. Also return the other boxes."""
    result, unused, free = list(found), [], list(range(len(found)))
    for detection in named:
        best = max(free, key=lambda index: result[index].box.iou(detection.box), default=None)
        if best is not None and result[best].box.iou(detection.box) > tuning.same_box_iou:
            result[best] = replace(result[best], detected=detection.detected)
            free.remove(best)
        else:
            unused.append(detection)
    return result, unused


def prominence(box: Box, image: Box) -> float:
    """Score a box as a photo's subject, which is large, central and whole, unlike a hand."""
    off_centre = math.dist(box.centre, image.centre) / math.hypot(*image[2:])
    return math.sqrt(box.area) * math.exp(-4 * off_centre) * 0.6 ** box.count_edges_touching(image)
