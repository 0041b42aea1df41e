"""The checks on a frame's boxes that perception and the stand-alone monitor share."""

import math
from collections.abc import Sequence, Sized
from typing import TypeVar

from novelty_ros.errors import BrokenFrameError, TooManyBoxesError
from novelty_ros.types.box import Detection, ExternalDetection

MAX_BOXES = 1000
"""The stated limit for one frame."""

Boxed = TypeVar("Boxed", Detection, ExternalDetection)


def check_count(boxes: Sized) -> None:
    """Raise TooManyBoxesError if a frame has more boxes than the limit."""
    if len(boxes) > MAX_BOXES:
        raise TooManyBoxesError(f"the frame has {len(boxes)} boxes; the limit is {MAX_BOXES}")


def checked_external_boxes(detections: Sequence[Boxed]) -> list[Boxed]:
    """Return another node's detections, without the empty boxes that some pad their list with.

    Raises BrokenFrameError for an invalid box, since leaving it out would make counts too low.
    """
    kept = [detection for detection in detections if detection.box[2:] != (0, 0)]
    check_count(kept)
    for box in (detection.box for detection in kept):
        if not (math.isfinite(sum(box)) and min(box[2:]) >= 0):
            raise BrokenFrameError(
                f"the box ({', '.join(f'{side:g}' for side in box)}) is not a number, "
                "or has a negative size"
            )
    return kept
