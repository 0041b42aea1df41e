"""What the tracker keeps of each frame, so that it can track that frame again later."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from novelty_ros.geometry.overlap import pairwise_overlap
from novelty_ros.geometry.viewpoint import Viewpoint
from novelty_ros.tracking.colour_descriptor import colour_descriptor
from novelty_ros.tracking.frame_time import FrameTime
from novelty_ros.tracking.optical_flow import OpticalFlow
from novelty_ros.tracking.track import Observation
from novelty_ros.types.arrays import Doubles, Pixels
from novelty_ros.types.box import Box, Detection


@dataclass(eq=False)
class FrameRecord:
    """All that is needed to track a frame again, without its full image."""

    time: FrameTime
    image_box: Box
    flow: OpticalFlow
    camera_shift: Doubles
    """How far the camera's own motion has moved the image since the first frame, in pixels."""
    viewpoint: Viewpoint
    lighting: int
    """The number of sudden changes of the lighting since the first frame."""
    observations: list[Observation] | None = None
    """None while the frame has no boxes of its own."""
    new_track_ids: dict[Observation, int] = field(default_factory=dict)
    """The ids of the tracks that began in this frame, so that they get the same ids each time."""
    box_shifts: dict[Box, Doubles] = field(default_factory=dict)
    """How far optical flow has moved each box of the frame before, in pixels."""

    def set_detections(
        self,
        image: Pixels,
        detections: Sequence[Detection],
        min_crowded_overlap: float,
        *,
        propagated: bool,
    ) -> None:
        """Give the frame its boxes. `propagated` says that they come from optical flow."""
        crowded = find_crowded(detections, min_crowded_overlap)
        self.observations = [
            Observation(
                self.time,
                detection,
                self.image_box,
                self.camera_shift,
                colour_descriptor(image, detection.box),
                self.lighting,
                clipped=detection.box.count_edges_touching(self.image_box) > 0,
                crowded=is_crowded,
                propagated=propagated,
            )
            for detection, is_crowded in zip(detections, crowded, strict=True)
        ]


def find_crowded(detections: Sequence[Detection], min_overlap: float) -> list[bool]:
    """Return whether each box overlaps another by more than `min_overlap`.

    The measure is IoU. For a low-confidence box it is IoS, because such a box may be a part of
    another object, or a group of objects.
    """
    if len(detections) < 2:
        return [False] * len(detections)
    boxes = [detection.box for detection in detections]
    overlap = pairwise_overlap(boxes, boxes)
    ratios = overlap.iou()
    if low_confidence := [
        row for row, detection in enumerate(detections) if detection.low_confidence
    ]:
        ratios[low_confidence] = overlap.ios()[low_confidence]
    np.fill_diagonal(ratios, 0)
    crowded: list[bool] = np.asarray((ratios > min_overlap).any(axis=1)).tolist()
    return crowded
