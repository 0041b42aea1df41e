"""Frames from a ROS 1 or ROS 2 bag, each with its depth, calibration and pose."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection
from rosbags.typesys import Stores, get_typestore

from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.perception.decoding import decode_message, is_depth
from novelty_ros.perception.geometry.assembly import PATIENCE, Assembly
from novelty_ros.perception.geometry.lens import info_topic
from novelty_ros.perception.geometry.transforms import Transforms
from novelty_ros.replay.recording import Recording, Shot
from novelty_ros.scene import Pixels, read_stamp

IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}


def is_bag(path: Path) -> bool:
    return path.suffix in {".bag", ".db3", ".mcap"} or (path / "metadata.yaml").is_file()


def open_bag(path: Path, topic: str | None, depth: str | None, fixed_frame: str) -> Recording:
    """The frames on `topic`. It and `depth` may be left out where the bag leaves no choice."""
    # rosbags passes on the errors of each storage format and decompressor, hence the wide nets.
    try:
        # Bags from Humble hold no type definitions. The types read here have not changed since.
        reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
        reader.open()
        images = [c for c in reader.connections if c.msgtype in IMAGE_TYPES]
        samples = {connection.topic: _first(reader, connection) for connection in images}
    except Exception as error:
        raise NoveltyError(f"cannot read the bag {path}: {error}") from error
    try:
        camera, depth = _chosen(path, samples, topic, depth)
    except NoveltyError:
        reader.close()
        raise

    def shots() -> Iterator[Shot]:
        with closing(reader):
            try:
                yield from _assembled(reader, camera, depth, fixed_frame)
            except Exception as error:
                raise NoveltyError(f"the bag {path} is damaged: {error}") from error

    length = sum(c.msgcount for c in reader.connections if c.topic == camera)
    return Recording(camera, shots(), length)


def _chosen(
    path: Path, samples: dict[str, Any], topic: str | None, depth: str | None
) -> tuple[str, str | None]:
    """The camera's topic, and that of the depth which is aligned with it."""
    depths = [name for name, sample in samples.items() if sample and is_depth(sample)]
    others = [name for name in samples if name not in depths]
    cameras = [n for n in samples if n.strip("/") == topic.strip("/")] if topic else others
    if len(cameras) != 1:
        advice = f"choose one with --topic: {', '.join(sorted(others))}"
        raise NoveltyError(
            f"no single camera topic in {path} to replay; {advice if others else 'it has none'}"
        )
    if depth:
        depths = [name for name in samples if name.strip("/") == depth.strip("/")]
        if not depths:
            raise NoveltyError(f"{path} has no images on {depth}; it has {', '.join(samples)}")
    elif len(depths) > 1 and (image := samples[cameras[0]]):
        depths = [n for n in depths if samples[n].header.frame_id == image.header.frame_id]
    return cameras[0], min(depths, default=None)


def _assembled(
    reader: AnyReader, camera: str, depth: str | None, fixed_frame: str
) -> Iterator[Shot]:
    transforms = Transforms()
    assembly: Assembly[Shot] = Assembly(camera, transforms, fixed_frame)
    assembly.expects_depth = depth is not None
    receivers = {depth: assembly.add_depth, info_topic(camera): assembly.add_info}
    for connection in reader.connections:
        namespace, _, name = connection.topic.rpartition("/")
        if name in ("tf", "tf_static") and f"/{camera.lstrip('/')}".startswith(f"{namespace}/"):
            receivers[connection.topic] = partial(transforms.add, static=name == "tf_static")

    wanted = [c for c in reader.connections if c.topic == camera or c.topic in receivers]
    arrival = 0
    for connection, arrival, data in reader.messages(wanted):
        message = _message(reader, connection, data)
        if connection.topic != camera:
            if message:
                receivers[connection.topic](message)
        elif message:
            shot = Shot(read_stamp(message.header.stamp), arrival, partial(decode_message, message))
            assembly.add_image(shot, message.header, arrival)
        else:
            yield from _ready(assembly, arrival + PATIENCE)
            yield Shot(arrival, arrival, _undecodable)
        yield from _ready(assembly, arrival)
    yield from _ready(assembly, arrival + PATIENCE)


def _ready(assembly: Assembly[Shot], now: int) -> Iterator[Shot]:
    return (replace(shot, viewpoint=viewpoint) for shot, viewpoint in assembly.ready(now))


def _first(reader: AnyReader, connection: Connection) -> Any:
    return next((_message(reader, c, data) for c, _, data in reader.messages([connection])), None)


def _message(reader: AnyReader, connection: Connection, data: bytes) -> Any:
    """None for bytes that are no such message."""
    try:
        return reader.deserialize(data, connection.msgtype)
    except Exception:
        return None


def _undecodable() -> Pixels:
    raise BrokenFrameError("the message is not a valid image message")
