"""Takes one camera's boxes from their source, and limits them to the zones and the depth range."""

from collections.abc import Sequence
from dataclasses import replace

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.config.tuning.detection import ExternalSourceTuning
from novelty_ros.config.tuning.geometry import PositionTuning
from novelty_ros.detection.cropping import check_box
from novelty_ros.detection.sources import create_source
from novelty_ros.detection.zones import Zone
from novelty_ros.errors import CannotLocateError
from novelty_ros.io.frame import Frame
from novelty_ros.types.box import Box, Detection


class RegionFilter:
    """Decides which boxes of one camera's frames count."""

    def __init__(
        self,
        settings: PerceptionSettings,
        zones: Sequence[Zone],
        source_tuning: ExternalSourceTuning = ExternalSourceTuning(),
        position_tuning: PositionTuning = PositionTuning(),
    ) -> None:
        self.zones = zones
        self._settings, self._position_tuning = settings, position_tuning
        self._source = create_source(settings.regions, source_tuning)

    def boxes(self, frame: Frame) -> list[Detection] | None:
        """Return the boxes that are known without inference, or None if the detector finds them."""
        for zone in self.zones:
            check_box(zone.bounds, frame.image)
        boxes = self._source.boxes(frame, self.zones)
        return (
            self.filter(boxes, frame)
            if boxes and self._settings.regions.has_object_boxes
            else boxes
        )

    def filter(self, detections: Sequence[Detection], frame: Frame) -> list[Detection]:
        """Return the detections in the depth range and, if there are zones, in one of them.

        Each is given the name of the first zone that holds its centre.
        """
        kept = []
        for detection in detections:
            zone = next(
                (z.name for z in self.zones if z.shape.contains_centre_of(detection.box)), None
            )
            if (zone or not self.zones) and self._is_in_depth_range(detection, frame):
                kept.append(replace(detection, zone=zone))
        return kept

    def _is_in_depth_range(self, detection: Detection, frame: Frame) -> bool:
        nearest, farthest = self._settings.min_depth, self._settings.max_depth
        if not (nearest or farthest):
            return True
        try:
            image_box = Box.around(frame.image)
            depth = frame.viewpoint.object_depth(
                detection.box, image_box, self._position_tuning, detection.mask
            )
        except CannotLocateError:
            return True  # An object of unknown depth may be in range, so it must not be dropped.
        return nearest <= depth <= (farthest or depth)
