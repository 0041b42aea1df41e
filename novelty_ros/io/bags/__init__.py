"""ROS 1 and ROS 2 bags, with no ROS. Start at `shots.py`.

Each storage format has a module with two functions. `contents` reads a file's index, and raises if
there is none. `records` streams its messages, and raises where the file is cut off or damaged.
"""

from typing import NamedTuple


class Channel(NamedTuple):
    topic: str
    type: str
    """As in sensor_msgs/msg/Image."""
    ros1_definition: str | None = None


class Record(NamedTuple):
    channel: Channel
    arrival: int
    data: bytes
