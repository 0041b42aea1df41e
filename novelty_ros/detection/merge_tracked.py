"""Merges the detector's proposals with the tracked boxes, to give the boxes of a frame."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from novelty_ros.config.tuning.detection import MergeTuning
from novelty_ros.detection.limits import check_count
from novelty_ros.detection.region_filter import RegionFilter
from novelty_ros.io.frame import Frame
from novelty_ros.types.arrays import Floats
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import View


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
    unmatched = [
        tracked_box
        for tracked_box in tracked
        if not any(_is_same_object(other, tracked_box.detection, tuning) for other in confident)
    ]
    recovered = {
        match: replace(match, mask=one.detection.mask, in_background=one.detection.in_background)
        for one in unmatched
        if (match := _best_match(one.detection.box, low_confidence, tuning))
    }
    detections = region_filter.filter([*confident, *recovered.values()], frame)
    check_count(detections)

    unused = {tracked_box.detection: tracked_box for tracked_box in tracked}
    plan = []
    for detection in detections:
        view = None
        if match := _best_match(detection.box, unused, tuning):
            same = unused.pop(match)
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
    return [
        PlannedBox(detection, tracked.view, tracked.embedding)
        for tracked in unmatched
        if tracked.embedding is not None
        and all(tracked.detection.box.iou(d.box) < tuning.max_missed_iou for d in detections)
        for detection in region_filter.filter(
            [replace(tracked.detection, score=0, low_confidence=True)], frame
        )
    ]


def _best_match(box: Box, others: Iterable[Detection], tuning: MergeTuning) -> Detection | None:
    """Return the detection with the highest IoU, if that is high enough to be the same object."""
    best = max(others, key=lambda other: box.iou(other.box), default=None)
    return best if best and box.iou(best.box) > tuning.min_match_iou else None


def _is_same_object(proposal: Detection, tracked: Detection, tuning: MergeTuning) -> bool:
    """Return whether a proposal is the tracked object, though it may cover more or less of it."""
    same_class = proposal.detected is not None and proposal.detected == tracked.detected
    return proposal.box.iou(tracked.box) > tuning.min_match_iou or (
        same_class and proposal.box.ios(tracked.box) > tuning.min_nested_ios
    )
