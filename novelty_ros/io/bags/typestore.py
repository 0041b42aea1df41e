"""The definitions of the messages that replay reads and writes."""

from functools import cache
from pathlib import Path
from typing import Any

import zstandard
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from novelty_ros.io.bags import Record

PICTURES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
DETECTIONS = "vision_msgs/msg/Detection2DArray"
DEFINITIONS = Path(__file__).with_name("definitions")


@cache
def ros2_types() -> Typestore:
    """None that is used here has changed since Humble, so a bag need hold no definitions."""
    types = get_typestore(Stores.ROS2_JAZZY)
    for file in sorted(DEFINITIONS.glob("*/*.msg")):
        types.register(get_types_from_msg(file.read_text(), f"{file.parent.name}/msg/{file.stem}"))
    return types


def read_message(record: Record) -> Any:
    """None for bytes that are no such message."""
    (_, kind, definition), data = record.channel, record.data
    try:
        if definition is not None:
            return _ros1_types(kind, definition).deserialize_ros1(data, kind)
        if data.startswith(zstandard.FRAME_HEADER):  # From `--compression-mode message`.
            data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
        return ros2_types().deserialize_cdr(data, kind)
    except Exception:  # Bad bytes fail in whichever generated code meets them.
        return None


@cache
def _ros1_types(kind: str, definition: str) -> Typestore:
    types = get_typestore(Stores.EMPTY)
    types.register(get_types_from_msg(definition, kind))
    return types
