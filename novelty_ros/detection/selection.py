"""Chooses one mask for each object from the search's many, and joins the detector's classes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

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
    """How well it matches that label as a whole object."""
    stands_alone: bool = False
    """Whether it is an object even if it matches no label."""


def select(
    proposals: Sequence[Proposal], settled: Sequence[Mask], tuning: SelectionTuning
) -> list[Proposal]:
    """Return one proposal for each object that is not among the `settled` ones.

    This is non-maximum suppression on masks. Taught objects come first, with the best match first.
    Of the others, the largest comes first, so that an object is preferred to its parts.
    """
    taught = sorted((p for p in proposals if p.label), key=lambda p: -p.rank)
    others = [p for p in proposals if p.stands_alone and not p.label]
    kept: list[Proposal] = []
    for proposal in taught + sorted(
        others, key=lambda p: -p.mask.area * p.quality**tuning.unknown_quality_power
    ):
        repeats = any(
            other.label == proposal.label
            and other.mask.box.iou(proposal.mask.box) > tuning.same_box_iou
            for other in kept
        )
        masks = [*settled, *(other.mask for other in kept)]
        box, is_poor = proposal.mask.box, proposal.quality < tuning.decisive_quality
        nested = any(box.intersection(m.box).area > tuning.max_nested_ios * box.area for m in masks)
        if not (
            repeats
            or (nested and is_poor and not proposal.label)
            or overlaps(proposal.mask, masks, tuning)
        ):
            kept.append(proposal)
    return kept


def overlaps(mask: Mask, others: Iterable[Mask], tuning: SelectionTuning) -> bool:
    """Return whether a mask is the same object as one of the others, a part of it, or a group."""
    return any(
        mask.overlap(other) > tuning.max_overlap * min(mask.area, other.area) for other in others
    )


def is_surface(mask: Mask, tuning: SelectionTuning) -> bool:
    """Return whether a mask is a table, a wall or a rim: very large, or spanning the frame."""
    height, width = mask.image_shape
    left, top, right, bottom = mask.box.edges_touching(Box(0, 0, width, height))
    spans = (left and right) or (top and bottom)
    return spans or mask.area > tuning.max_unknown_area * width * height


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
