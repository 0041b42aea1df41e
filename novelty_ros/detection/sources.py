"""The sources of a frame's boxes, one for each value of the `regions` parameter."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median
from typing import Protocol

from novelty_ros.detection.cropping import check_box
from novelty_ros.detection.limits import checked_external_boxes
from novelty_ros.detection.zones import Zone
from novelty_ros.io.frame import Frame
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.scene import Regions


class RegionSource(Protocol):
    """Each camera has its own. It runs on every frame, so it has to be quick."""

    def boxes(self, frame: Frame, zones: Sequence[Zone]) -> list[Detection] | None:
        """None leaves the frame to the finder. Raises BrokenFrameError to skip it."""


class DetectorSource:
    def boxes(self, frame: Frame, zones: Sequence[Zone]) -> None:
        return None


class WholeFrameSource:
    def boxes(self, frame: Frame, zones: Sequence[Zone]) -> list[Detection]:
        return [Detection(Box.around(frame.image))]


class ZoneSource:
    def boxes(self, frame: Frame, zones: Sequence[Zone]) -> list[Detection]:
        return [Detection(Box(*zone.box), zone=zone.name) for zone in zones]


DOUBTFUL = 0.7
"""The share of the detector's usual score below which a box is doubtful. Scales differ."""
ECHO, ECHO_COVER = 0.9, 0.5
"""A box is doubtful too under this share of another's score, if it covers that much of it."""
SCORES_KEPT = 500


class ExternalSource:
    def __init__(self) -> None:
        self._scores: deque[float] = deque(maxlen=SCORES_KEPT)

    def boxes(self, frame: Frame, zones: Sequence[Zone]) -> list[Detection]:
        boxes = checked_external_boxes(frame.detections)
        for found in boxes:
            check_box(found.box, frame.image)
        self._scores.extend(found.score for found in boxes if found.score > 0)
        least = DOUBTFUL * median(self._scores or [0])
        return [
            replace(found, doubtful=0 < found.score < least or _is_echo(found, boxes))
            for found in boxes
        ]


def _is_echo(found: Detection, boxes: Sequence[Detection]) -> bool:
    """Many detectors leave a second, weaker box on an object."""
    return any(
        0 < found.score < ECHO * other.score
        and found.detected == other.detected
        and found.box.ios(other.box) > ECHO_COVER
        for other in boxes
    )


SOURCES: dict[Regions, Callable[[], RegionSource]] = {
    Regions.OBJECTS: DetectorSource,
    Regions.FRAME: WholeFrameSource,
    Regions.ZONES: ZoneSource,
    Regions.DETECTIONS: ExternalSource,
}
