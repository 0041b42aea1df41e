"""The core's values as the fields of ROS messages, and back, with no ROS.

The nodes fill rclpy's messages with these fields, and replay a bag's. Either sort can be read here.
"""

from collections.abc import Sequence
from typing import Any

from novelty_ros.types.time import SECOND

Fields = dict[str, Any]
"""By name. A message inside another is fields too. What is left out keeps its default."""


def stamp_fields(stamp: int) -> Fields:
    return {"sec": stamp // SECOND, "nanosec": stamp % SECOND}


def header_fields(stamp: int, frame_id: str = "") -> Fields:
    return {"stamp": stamp_fields(stamp), "frame_id": frame_id}


def vector_fields(vector: Sequence[float]) -> Fields:
    return dict(zip("xyz", map(float, vector), strict=False))
