"""Conversions between the core's types and the fields of ROS messages, which need no ROS.

The nodes build rclpy messages from these fields, and replay builds rosbags messages. The `read_*`
functions accept both kinds of message.
"""

from collections.abc import Sequence
from typing import Any

from novelty_ros.types.time import SECOND

Fields = dict[str, Any]
"""A message's values by field name. Nested messages are Fields too. Omitted ones keep defaults."""


def stamp_fields(stamp: int) -> Fields:
    """Return the fields of a builtin_interfaces/Time or Duration, from nanoseconds."""
    return {"sec": stamp // SECOND, "nanosec": stamp % SECOND}


def header_fields(stamp: int, frame_id: str = "") -> Fields:
    """Return the fields of a std_msgs/Header. The stamp is in nanoseconds."""
    return {"stamp": stamp_fields(stamp), "frame_id": frame_id}


def vector_fields(vector: Sequence[float]) -> Fields:
    """Return the fields x, y and, if there are more values, z and w."""
    return dict(zip("xyzw", map(float, vector), strict=False))


def pose_fields(position: Sequence[float], orientation: Sequence[float] = (0, 0, 0, 1)) -> Fields:
    """Return the fields of a geometry_msgs/Pose. The quaternion is x, y, z, w."""
    return {"position": vector_fields(position), "orientation": vector_fields(orientation)}
