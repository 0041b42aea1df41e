"""The input and the output of the inference engine for one frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from novelty_ros.detection.merge_tracked import TrackedBox
from novelty_ros.detection.region_filter import RegionFilter
from novelty_ros.io.frame import Frame
from novelty_ros.learning.model import Model
from novelty_ros.tracking.frame_record import FrameRecord
from novelty_ros.types.arrays import Flags
from novelty_ros.types.box import Detection
from novelty_ros.types.embeddings import Cutout, View
from novelty_ros.types.mask import Mask
from novelty_ros.types.scene import Blindness


@dataclass(frozen=True)
class InferenceRequest:
    """The work that the networks have to do on one frame."""

    frame: Frame
    region_filter: RegionFilter
    tracked: Sequence[TrackedBox]
    """The objects that the tracker believes to be in view."""
    detect: bool
    """Whether a search is due. If not, the frame's boxes are the tracked ones."""
    record: FrameRecord
    """The state to which the tracker rewinds when the result arrives. The engine ignores it."""
    blind: Blindness | None
    """Why the frame proves nothing, if that is so. The engine ignores it."""
    model: Model | None = None
    """The model that guides the search."""
    changed: Flags | None = None
    """A coarse map of the frame, which is true where it needs a search. None means everywhere."""
    needs_crops: bool = True
    """False if nothing is tracked or taught from the frame. Cutouts alone then name its objects."""

    @property
    def searches(self) -> bool:
        """Whether a search is due, and some part of the frame needs it."""
        return self.detect and (self.changed is None or bool(self.changed.any()))

    @cached_property
    def settled_cutouts(self) -> dict[Mask | None, Cutout | None]:
        """The latest cutout of each settled object, by its mask."""
        return {one.detection.mask: one.cutout for one in self.tracked if one.is_settled}


class InferenceResult(NamedTuple):
    """The boxes of a frame, each with its embedding and crop."""

    found: list[tuple[Detection, View]]
    refusal: str | None = None
    """Why there are no boxes, if the frame has more of them than the limit."""
    classes: tuple[str, ...] = ()
    """Every class that the engine's detector can give. Empty if it has no detector."""
