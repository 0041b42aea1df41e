"""From what the finder proposes, and what was being followed, to the boxes that a frame has."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from novelty_ros.detection.postprocess import INSIDE, SAME
from novelty_ros.detection.sources import check_count
from novelty_ros.models.request import InferenceRequest, TrackedBox, is_reframed
from novelty_ros.types.arrays import Floats
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import View

OVERLOOKED = 0.25
"""The overlap with every box found below which a followed object was not found."""


class PlannedBox(NamedTuple):
    detection: Detection
    view: View | None
    """An earlier one that will still do."""
    looked_like: Floats | None = None
    """For one that the finder overlooked. It counts only if it still looks like that."""


def merge_tracked(request: InferenceRequest, proposed: Sequence[Detection]) -> list[PlannedBox]:
    sure = [found for found in proposed if not found.doubtful]
    doubtful = [found for found in proposed if found.doubtful]
    missing = [f for f in request.followed if not any(_accounts_for(s, f.detection) for s in sure)]
    nearest = (_nearest(followed.detection.box, doubtful) for followed in missing)
    found = request.region_filter.within_limits(
        [*sure, *dict.fromkeys(filter(None, nearest))], request.frame
    )
    check_count(found)

    free, wanted = {followed.detection: followed for followed in request.followed}, []
    for detection in found:
        same = free.pop(box) if (box := _nearest(detection.box, free)) else None
        fits = same is not None and not is_reframed(same.framing, detection.box)
        wanted.append(PlannedBox(detection, same.view if same and fits else None))
    return wanted + _overlooked(missing, found, request)


def _overlooked(
    missing: list[TrackedBox], found: list[Detection], request: InferenceRequest
) -> list[PlannedBox]:
    """A finder misses a plain object now and then, which must not change a count."""
    return [
        PlannedBox(detection, followed.view, followed.embedding)
        for followed in missing
        if followed.embedding is not None
        and all(followed.detection.box.iou(other.box) < OVERLOOKED for other in found)
        for detection in request.region_filter.within_limits(
            [replace(followed.detection, score=0, doubtful=True)], request.frame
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
