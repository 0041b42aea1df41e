"""Readers for ROS 1 and ROS 2 bags, which need no ROS. The entry point is `frames.open_bag`.

Each storage format has a module with two functions. `count_messages` reads a file's index, and
raises if there is none. `records` streams its messages, and raises at the point where the file is
cut off or damaged.
"""

from typing import NamedTuple


class Channel(NamedTuple):
    """A topic of a bag, with its message type."""

    topic: str
    type: str
    """The name of the message type, such as sensor_msgs/msg/Image."""
    ros1_definition: str | None = None
    """The text of the message definition in a ROS 1 bag, and None in a ROS 2 bag."""


class Record(NamedTuple):
    """One serialised message from a bag."""

    channel: Channel
    arrival: int
    """The time at which the recorder received it, in nanoseconds."""
    data: bytes
