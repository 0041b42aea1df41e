"""The sources of a frame's boxes, one for each value of the `regions` parameter."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median
from typing import Protocol

import numpy as np

from novelty_ros.config.tuning.detection import ExternalSourceTuning
from novelty_ros.detection.cropping import check_box
from novelty_ros.detection.limits import checked_external_boxes
from novelty_ros.detection.zones import Zone
from novelty_ros.geometry.overlap import pairwise_overlap
from novelty_ros.io.frame import Frame
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.scene import Regions


class RegionSource(Protocol):
    """A source of boxes for one camera. It runs on every frame, so it has to be fast."""

    def boxes(self, frame: Frame, zones: Sequence[Zone]) -> list[Detection] | None:
        """Return the frame's boxes, or None to leave the frame to the detector.

        Raises BrokenFrameError if the frame has to be skipped.
        """


class DetectorSource:
    """The source for `regions: objects`, where the inference engine finds the boxes later."""

    def boxes(self, frame: Frame, zones: Sequence[Zone]) -> None:
        """Return None, since no box is known before the detector has run."""


class WholeFrameSource:
    """The source for `regions: frame`."""

    def boxes(self, frame: Frame, zones: Sequence[Zone]) -> list[Detection]:
        """Return one box around the whole image."""
        return [Detection(Box.around(frame.image))]


class ZoneSource:
    """The source for `regions: zones`."""

    def boxes(self, frame: Frame, zones: Sequence[Zone]) -> list[Detection]:
        """Return the box around each zone."""
        return [Detection(zone.bounds, zone=zone.name) for zone in zones]


class ExternalSource:
    """The source for `regions: detections`, where another node's boxes come with the frame."""

    def __init__(self, tuning: ExternalSourceTuning = ExternalSourceTuning()) -> None:
        self._tuning = tuning
        self._scores: deque[float] = deque(maxlen=tuning.score_history)

    def boxes(self, frame: Frame, zones: Sequence[Zone]) -> list[Detection]:
        """Return the frame's checked boxes. Weak boxes and duplicates are marked low-confidence."""
        detections = checked_external_boxes(frame.detections)
        for detection in detections:
            check_box(detection.box, frame.image)
        self._scores.extend(detection.score for detection in detections if detection.score > 0)
        min_score = self._tuning.min_score_over_median * median(self._scores or [0])
        are_probabilities = max(self._scores, default=0) <= 1
        sure_score = self._tuning.sure_probability if are_probabilities else math.inf
        duplicates = find_duplicates(detections, self._tuning)
        return [
            replace(d, low_confidence=0 < d.score < sure_score and (d.score < min_score or repeats))
            for d, repeats in zip(detections, duplicates, strict=True)
        ]


def find_duplicates(detections: Sequence[Detection], tuning: ExternalSourceTuning) -> list[bool]:
    """Return whether each box is a second, weaker box on an object, as many detectors leave."""
    scores = np.array([detection.score for detection in detections], np.float64)
    is_weaker = (scores[:, None] > 0) & (scores[:, None] < tuning.duplicate_score_ratio * scores)
    if not is_weaker.any():
        return [False] * len(detections)
    class_ids: dict[str | None, int] = {}
    classes = np.array([class_ids.setdefault(d.detected, len(class_ids)) for d in detections])
    boxes = [detection.box for detection in detections]
    is_nested = pairwise_overlap(boxes, boxes).ios() > tuning.duplicate_ios
    return list(map(bool, (is_weaker & (classes[:, None] == classes) & is_nested).any(axis=1)))


def create_source(
    regions: Regions, tuning: ExternalSourceTuning = ExternalSourceTuning()
) -> RegionSource:
    """Return a new source for a value of the `regions` parameter."""
    sources: dict[Regions, Callable[[], RegionSource]] = {
        Regions.OBJECTS: DetectorSource,
        Regions.FRAME: WholeFrameSource,
        Regions.ZONES: ZoneSource,
        Regions.DETECTIONS: lambda: ExternalSource(tuning),
    }
    return sources[regions]()
