"""Frames from a ROS 1 or ROS 2 bag."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection
from rosbags.typesys import Stores, get_typestore

from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.perception.decoding import decode_message
from novelty_ros.replay.recording import Recording, Shot
from novelty_ros.scene import SECOND, Pixels

IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}


def is_bag(path: Path) -> bool:
    return path.suffix in {".bag", ".db3", ".mcap"} or (path / "metadata.yaml").is_file()


def open_bag(path: Path, topic: str | None) -> Recording:
    """The frames on `topic`, which may be left out if the bag has one camera."""
    # rosbags passes on the errors of each storage format and decompressor, hence the wide nets.
    try:
        # Bags from Humble hold no type definitions. The image types have not changed since.
        reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
        reader.open()
    except Exception as error:
        raise NoveltyError(f"cannot read the bag {path}: {error}") from error
    images = [c for c in reader.connections if c.msgtype in IMAGE_TYPES]
    chosen = [c for c in images if not topic or c.topic.strip("/") == topic.strip("/")]
    if len({connection.topic for connection in chosen}) != 1:
        reader.close()
        topics = ", ".join(sorted({connection.topic for connection in images}))
        advice = f"choose one with --topic: {topics}" if topics else "it has no image topic"
        raise NoveltyError(f"no single camera topic in {path} to replay; {advice}")

    def shots() -> Iterator[Shot]:
        with closing(reader):
            try:
                for connection, arrival, data in reader.messages(chosen):
                    yield _shot(reader, connection, arrival, data)
            except Exception as error:
                raise NoveltyError(f"the bag {path} is damaged: {error}") from error

    return Recording(chosen[0].topic, shots(), sum(c.msgcount for c in chosen))


def _shot(reader: AnyReader, connection: Connection, arrival: int, data: bytes) -> Shot:
    try:
        message: Any = reader.deserialize(data, connection.msgtype)
    except Exception:
        return Shot(arrival, arrival, _undecodable)
    stamp = message.header.stamp.sec * SECOND + message.header.stamp.nanosec
    return Shot(stamp, arrival, partial(decode_message, message))


def _undecodable() -> Pixels:
    raise BrokenFrameError("the message is not a valid image message")
