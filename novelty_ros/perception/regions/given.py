"""Boxes from another detector."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from novelty_ros.errors import BrokenFrameError
from novelty_ros.perception.cropping import check_box
from novelty_ros.scene import Detection, Pixels

MAX_BOXES = 300
DOUBTFUL = 0.5
"""The share of the detector's usual score below which a box is doubtful. Scales differ."""
SCORES_KEPT = 500


def check_count(detections: Sequence[Detection]) -> None:
    if len(detections) > MAX_BOXES:
        raise BrokenFrameError(f"it has {len(detections)} boxes; the limit is {MAX_BOXES}")


class GivenBoxes:
    def __init__(self) -> None:
        self._scores: deque[float] = deque(maxlen=SCORES_KEPT)

    def checked(self, detections: Sequence[Detection], image: Pixels) -> list[Detection]:
        boxes = [found for found in detections if found.box[2:] != (0, 0)]  # Some pad the list.
        check_count(boxes)
        for found in boxes:
            check_box(found.box, image)
        self._scores.extend(found.score for found in boxes if found.score > 0)
        least = DOUBTFUL * median(self._scores or [0])
        return [replace(found, doubtful=0 < found.score < least) for found in boxes]
