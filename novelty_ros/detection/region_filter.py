"""Where one camera's perception looks."""

from collections.abc import Sequence
from dataclasses import replace

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.detection.cropping import check_box
from novelty_ros.detection.sources import SOURCES
from novelty_ros.detection.zones import Zone
from novelty_ros.errors import CannotLocateError
from novelty_ros.io.frame import Frame
from novelty_ros.types.box import Box, Detection


class RegionFilter:
    def __init__(self, settings: PerceptionSettings, zones: Sequence[Zone]) -> None:
        self.zones = zones
        self._settings = settings
        self._source = SOURCES[settings.regions]()

    def boxes(self, frame: Frame) -> list[Detection] | None:
        """Those that are known at once. None if they have to be searched for."""
        for zone in self.zones:
            check_box(Box(*zone.box), frame.image)
        boxes = self._source.boxes(frame, self.zones)
        return self.within_limits(boxes, frame) if boxes and self._settings.regions.move else boxes

    def within_limits(self, detections: Sequence[Detection], frame: Frame) -> list[Detection]:
        """Those in the depth range and, if there are zones, in one of them."""
        kept = []
        for found in detections:
            zone = next((z.name for z in self.zones if Box(*z.box).holds(found.box)), None)
            if (zone or not self.zones) and self._in_range(found.box, frame):
                kept.append(replace(found, zone=zone))
        return kept

    def _in_range(self, box: Box, frame: Frame) -> bool:
        nearest, farthest = self._settings.min_depth, self._settings.max_depth
        if not (nearest or farthest):
            return True
        try:
            depth = frame.viewpoint.distance(box, Box.around(frame.image))
        except CannotLocateError:
            return True  # What may be in range must not go unseen.
        return nearest <= depth <= (farthest or depth)
