"""From what the finder proposes, and what was being followed, to the boxes that a frame has."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from novelty_ros.detection.limits import check_count
from novelty_ros.detection.postprocess import INSIDE, SAME
from novelty_ros.detection.region_filter import RegionFilter
from novelty_ros.io.frame import Frame
from novelty_ros.types.arrays import Floats
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import View

OVERLOOKED = 0.25
"""The overlap with every box found below which a followed object was not found."""


SAME_FRAMING = 0.85


@dataclass(frozen=True)
class TrackedBox:
    """An object that is in view, as far as the tracker knows."""

    detection: Detection
    embedding: Floats | None
    """Its latest, if it may still be there though the finder should miss it."""
    view: View | None
    """Its latest, if that will still do."""
    framing: Box | None
    """The box of that view, if the object has held still since."""


def is_reframed(framing: Box | None, found: Box) -> bool:
    """A still object's box changes if a part of it was hidden, or missed, when it was embedded."""
    return framing is not None and framing.iou(found) < SAME_FRAMING


class PlannedBox(NamedTuple):
    detection: Detection
    view: View | None
    """An earlier one that will still do."""
    looked_like: Floats | None = None
    """For one that the finder overlooked. It counts only if it still looks like that."""


def merge_tracked(
    proposed: Sequence[Detection],
    tracked: Sequence[TrackedBox],
    region_filter: RegionFilter,
    frame: Frame,
) -> list[PlannedBox]:
    sure = [found for found in proposed if not found.doubtful]
    doubtful = [found for found in proposed if found.doubtful]
    missing = [f for f in tracked if not any(_accounts_for(s, f.detection) for s in sure)]
    nearest = (_nearest(followed.detection.box, doubtful) for followed in missing)
    found = region_filter.within_limits([*sure, *dict.fromkeys(filter(None, nearest))], frame)
    check_count(found)

    free, wanted = {followed.detection: followed for followed in tracked}, []
    for detection in found:
        same = free.pop(box) if (box := _nearest(detection.box, free)) else None
        fits = same is not None and not is_reframed(same.framing, detection.box)
        wanted.append(PlannedBox(detection, same.view if same and fits else None))
    return wanted + _overlooked(missing, found, region_filter, frame)


def _overlooked(
    missing: list[TrackedBox], found: list[Detection], region_filter: RegionFilter, frame: Frame
) -> list[PlannedBox]:
    """A finder misses a plain object now and then, which must not change a count."""
    return [
        PlannedBox(detection, followed.view, followed.embedding)
        for followed in missing
        if followed.embedding is not None
        and all(followed.detection.box.iou(other.box) < OVERLOOKED for other in found)
        for detection in region_filter.within_limits(
            [replace(followed.detection, score=0, doubtful=True)], frame
        )
    ]


def _nearest(box: Box, others: Iterable[Detection]) -> Detection | None:
    """The one that shows the same, if any does."""
    best = max(others, key=lambda other: box.iou(other.box), default=None)
    return best if best and box.iou(best.box) > SAME else None


def _accounts_for(found: Detection, followed: Detection) -> bool:
    """Whether it is the followed object, though its box may now take in more of it, or less."""
    alike = found.detected is not None and found.detected == followed.detected
    return found.box.iou(followed.box) > SAME or (alike and found.box.ios(followed.box) > INSIDE)
