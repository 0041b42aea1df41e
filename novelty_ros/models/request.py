"""The slow work on a frame, as it goes to the examiner and comes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from novelty_ros.detection.region_filter import RegionFilter
from novelty_ros.io.frame import Frame
from novelty_ros.tracking.tracker import FrameRecord
from novelty_ros.types.arrays import Floats
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import View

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


@dataclass(frozen=True)
class InferenceRequest:
    frame: Frame
    record: FrameRecord
    region_filter: RegionFilter
    followed: Sequence[TrackedBox]
    searches: bool
    """If not, its boxes are those that are followed."""
    blind: str | None


class InferenceResult(NamedTuple):
    found: list[tuple[Detection, View]]
    refusal: str | None = None
    """Why it has nothing, if the frame is past the limit on boxes."""
