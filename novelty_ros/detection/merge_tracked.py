"""Merges the detector's proposals with the tracked boxes, to give the boxes of a frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from novelty_ros.config.tuning.detection import MergeTuning
from novelty_ros.detection.limits import check_count
from novelty_ros.detection.region_filter import RegionFilter
from novelty_ros.geometry.overlap import pairwise_overlap
from novelty_ros.io.frame import Frame
from novelty_ros.types.arrays import Doubles, Flags, Floats
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import Cutout, View


@dataclass(frozen=True)
class TrackedBox:
    """An object that the tracker believes to be in view."""

    detection: Detection
    embedding: Floats | None
    """Its latest embedding, if the object may be kept when the detector misses it."""
    view: View | None
    """Its latest view, unless the object is due to be embedded again."""
    embedded_box: Box | None
    """The box of its latest view, if the object's pixels have not changed since."""
    is_settled: bool = False
    """Whether nothing has changed in its box since the last search, which need not look there."""
    cutout: Cutout | None = None
    """The cutout of its latest view. A settled object keeps its patches when it is embedded."""


class PlannedBox(NamedTuple):
    """A box of the frame, with what the engine needs to know before it embeds the box."""

    detection: Detection
    view: View | None
    """An earlier view to reuse. If it is None, the box is embedded."""
    expected_embedding: Floats | None = None
    """Set if the detector missed the object. It is kept only if its embedding is close to this."""


def has_box_changed(embedded_box: Box | None, box: Box, min_iou: float) -> bool:
    """Return whether a still object's box differs from the box that was embedded.

    That happens if a part of the object was hidden, or missed, when it was embedded.
    """
    return embedded_box is not None and embedded_box.iou(box) < min_iou


def merge_tracked(
    proposals: Sequence[Detection],
    tracked: Sequence[TrackedBox],
    region_filter: RegionFilter,
    frame: Frame,
    tuning: MergeTuning,
) -> list[PlannedBox]:
    """Return the boxes of a frame on which the detector has run.

    Those are the confident proposals, the low-confidence ones that continue a tracked object, and
    the tracked objects that the detector missed. Raises TooManyBoxesError above the limit.
    """
    confident = [proposal for proposal in proposals if not proposal.low_confidence]
    low_confidence = [proposal for proposal in proposals if proposal.low_confidence]
    matches = _are_same_objects(_detections(tracked), confident, tuning).sum(axis=1)
    unmatched = list(compress(tracked, matches == 0))
    recovered = {}
    for one, ious in zip(unmatched, _ious(_detections(unmatched), low_confidence), strict=True):
        if (best := _best_match(ious, tuning)) is not None:
            recovered[best] = replace(
                low_confidence[best],
                mask=one.detection.mask,
                in_background=one.detection.in_background,
            )
    detections = region_filter.filter([*confident, *recovered.values()], frame)
    check_count(detections)

    plan, is_unused = [], np.ones(len(tracked), bool)
    for detection, ious in zip(detections, _ious(detections, _detections(tracked)), strict=True):
        view = None
        if (best := _best_match(ious * is_unused, tuning)) is not None:
            same, is_unused[best] = tracked[best], False
            if not has_box_changed(same.embedded_box, detection.box, tuning.min_unchanged_box_iou):
                view = same.view
        plan.append(PlannedBox(detection, view))
    return plan + _missed(unmatched, detections, region_filter, frame, tuning)


def _missed(
    unmatched: list[TrackedBox],
    detections: list[Detection],
    region_filter: RegionFilter,
    frame: Frame,
    tuning: MergeTuning,
) -> list[PlannedBox]:
    """Return the tracked objects that the detector missed. A miss must not change a count."""
    highest_ious = _ious(_detections(unmatched), detections).max(axis=1, initial=0)
    return [
        PlannedBox(detection, tracked.view, tracked.embedding)
        for tracked in compress(unmatched, highest_ious < tuning.max_missed_iou)
        if tracked.embedding is not None
        for detection in region_filter.filter(
            [replace(tracked.detection, score=0, low_confidence=True)], frame
        )
    ]


def _best_match(ious: Doubles, tuning: MergeTuning) -> int | None:
    """Return the index of the highest IoU, if that is high enough to be the same object."""
    return int(ious.argmax()) if ious.max(initial=0) > tuning.min_match_iou else None


def _are_same_objects(
    tracked: Sequence[Detection], proposals: Sequence[Detection], tuning: MergeTuning
) -> Flags:
    """Return which proposal is which tracked object, though it may cover more or less of it.

    The shape is (tracked, proposals).
    """
    overlap = pairwise_overlap([one.box for one in tracked], [one.box for one in proposals])
    is_same = overlap.iou() > tuning.min_match_iou
    for row, column in np.argwhere(overlap.ios() > tuning.min_nested_ios):
        detected = proposals[column].detected
        is_same[row, column] |= detected is not None and detected == tracked[row].detected
    return is_same


def _ious(rows: Sequence[Detection], columns: Sequence[Detection]) -> Doubles:
    return pairwise_overlap([one.box for one in rows], [one.box for one in columns]).iou()


def _detections(tracked: Sequence[TrackedBox]) -> list[Detection]:
    return [one.detection for one in tracked]
