"""Write a bag of the topics that the nodes would have published."""

from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Connection, Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer

from novelty_ros.io.bags.typestore import ros2_types
from novelty_ros.io.messages import Fields, header_fields
from novelty_ros.io.messages.images import compressed_fields, unknown_fields
from novelty_ros.io.messages.markers import markers_fields
from novelty_ros.io.messages.scenes import scene_fields, verdict_fields, verdicts_fields
from novelty_ros.io.messages.vision import detections_3d_fields, detections_fields
from novelty_ros.pipeline.stream import FrameResult

TOPIC_TYPES = {
    "scene": "novelty_ros/msg/Scene",
    "detections": "vision_msgs/msg/Detection2DArray",
    "detections_3d": "vision_msgs/msg/Detection3DArray",
    "markers": "visualization_msgs/msg/MarkerArray",
    "overlay/compressed": "sensor_msgs/msg/CompressedImage",
    "verdicts": "novelty_ros/msg/Verdicts",
    "events": "novelty_ros/msg/Verdict",
    "unknowns": "novelty_ros/msg/Unknown",
}
"""The message type of each topic under /novelty."""
DEFAULT_VALUES = {"string": "", "bool": False}
"""The value of an omitted field, by its primitive type. For numbers it is 0."""


class OutputBag:
    """A writer of replay results as an MCAP bag.

    Each message has the arrival time of its frame, so the bag plays in step with the input bag.
    """

    def __init__(self, path: Path) -> None:
        # Version 8 is the latest format of the metadata that Humble can read.
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections: dict[str, Connection] = {
            name: self._writer.add_connection(f"/novelty/{name}", type_name, typestore=ros2_types())
            for name, type_name in TOPIC_TYPES.items()
        }

    def close(self) -> None:
        """Finish the bag, and write its metadata."""
        self._writer.close()

    def add(self, result: FrameResult) -> None:
        """Write all the messages for one frame."""
        scene, frame_id = result.scene, result.frame_id
        header = header_fields(scene.stamp, frame_id)
        messages = [
            ("scene", scene_fields(scene, header)),
            ("detections", detections_fields(scene, header)),
            ("detections_3d", detections_3d_fields(scene)),
            ("markers", markers_fields(scene)),
            ("overlay/compressed", compressed_fields(result.overlay, header)),
            ("verdicts", verdicts_fields(result.verdicts, scene.stamp, frame_id)),
            *[("events", verdict_fields(event, scene.stamp)) for event in result.events],
            *[("unknowns", unknown_fields(u, scene.stamp, scene.camera)) for u in result.unknowns],
        ]
        for name, fields in messages:
            data = ros2_types().serialize_cdr(
                build_bag_message(TOPIC_TYPES[name], fields), TOPIC_TYPES[name]
            )
            self._writer.write(self._connections[name], result.arrival, data)


def build_bag_message(type_name: str, fields: Fields) -> Any:
    """Build a rosbags message. Omitted fields become zero or empty, as rosbags has no defaults."""
    definitions = ros2_types().fielddefs[type_name][1]
    return ros2_types().types[type_name](
        *[_field_value(definition, fields.get(name)) for name, definition in definitions]
    )


def _field_value(definition: Any, given: Any) -> Any:
    node_type, details = definition
    if node_type == Nodetype.NAME:
        return build_bag_message(details, given or {})
    if node_type == Nodetype.BASE:
        return DEFAULT_VALUES.get(details[0], 0) if given is None else given
    item, length = details
    if given is None:
        given = [0] * length if node_type == Nodetype.ARRAY else []
    if item[0] == Nodetype.NAME or item[1][0] == "string":
        return [_field_value(item, element) for element in given]
    return np.array(bytearray(given) if isinstance(given, bytes) else given, item[1][0])
