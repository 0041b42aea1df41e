"""A bag of the topics that the nodes would have published."""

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

TYPES = {
    "scene": "novelty_ros/msg/Scene",
    "detections": "vision_msgs/msg/Detection2DArray",
    "detections_3d": "vision_msgs/msg/Detection3DArray",
    "markers": "visualization_msgs/msg/MarkerArray",
    "overlay/compressed": "sensor_msgs/msg/CompressedImage",
    "verdicts": "novelty_ros/msg/Verdicts",
    "events": "novelty_ros/msg/Verdict",
    "unknowns": "novelty_ros/msg/Unknown",
}
BLANKS = {"string": "", "bool": False}


class OutputBag:
    """Its messages arrive when their frame did, so it plays alongside the bag that was replayed."""

    def __init__(self, path: Path) -> None:
        # The last version of the metadata that Humble can read.
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections: dict[str, Connection] = {
            name: self._writer.add_connection(f"/novelty/{name}", kind, typestore=ros2_types())
            for name, kind in TYPES.items()
        }

    def close(self) -> None:
        self._writer.close()

    def add(self, played: FrameResult) -> None:
        scene, frame_id = played.scene, played.frame_id
        header = header_fields(scene.stamp, frame_id)
        messages = [
            ("scene", scene_fields(scene, header)),
            ("detections", detections_fields(scene, header)),
            ("detections_3d", detections_3d_fields(scene)),
            ("markers", markers_fields(scene)),
            ("overlay/compressed", compressed_fields(played.overlay, header)),
            ("verdicts", verdicts_fields(played.verdicts, scene.stamp, frame_id)),
            *[("events", verdict_fields(event, scene.stamp)) for event in played.events],
            *[("unknowns", unknown_fields(u, scene.stamp, scene.camera)) for u in played.unknowns],
        ]
        for name, fields in messages:
            data = ros2_types().serialize_cdr(filled(TYPES[name], fields), TYPES[name])
            self._writer.write(self._connections[name], played.arrival, data)


def filled(kind: str, fields: Fields) -> Any:
    """The message as rosbags has it, which knows no defaults."""
    shapes = ros2_types().fielddefs[kind][1]
    return ros2_types().types[kind](*[_value(shape, fields.get(name)) for name, shape in shapes])


def _value(shape: Any, given: Any) -> Any:
    sort, details = shape
    if sort == Nodetype.NAME:
        return filled(details, given or {})
    if sort == Nodetype.BASE:
        return BLANKS.get(details[0], 0) if given is None else given
    item, length = details
    if given is None:
        given = [0] * length if sort == Nodetype.ARRAY else []
    if item[0] == Nodetype.NAME or item[1][0] == "string":
        return [_value(item, one) for one in given]
    return np.array(bytearray(given) if isinstance(given, bytes) else given, item[1][0])
