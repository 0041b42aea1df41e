"""ROS 1's bags."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from rosbags.interfaces import Connection
from rosbags.rosbag1 import Reader, ReaderError
from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32
from rosbags.typesys.msg import normalize_msgtype

from novelty_ros.io.bags import Channel, Record

MAGIC = b"#ROSBAG V2.0\n"


def contents(path: Path) -> Counter[Channel]:
    counts: Counter[Channel] = Counter()
    with Reader(path) as reader:
        for connection in reader.connections:
            counts[_channel(connection)] += connection.msgcount
    return counts


def records(path: Path, topics: Collection[str] | None) -> Iterator[Record]:
    reader = Reader(path)
    try:
        reader.open()
    except ReaderError:  # The index comes last, so a crash leaves none.
        yield from (r for r in _unindexed(path) if topics is None or r.channel.topic in topics)
        raise EOFError from None
    with closing(reader):
        if wanted := [c for c in reader.connections if topics is None or c.topic in topics]:
            for connection, arrival, data in reader.messages(wanted):
                yield Record(_channel(connection), arrival, data)


def _channel(connection: Connection) -> Channel:
    return Channel(connection.topic, connection.msgtype, connection.msgdef.data)


def _unindexed(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise ValueError("it does not begin as a ROS 1 bag does")
        yield from _walk(file, path.stat().st_size, {})


def _walk(file: BinaryIO, size: int, channels: dict[int, Channel]) -> Iterator[Record]:
    while file.tell() < size:
        header = Header.read(file)
        kind, length = header.get_uint8("op"), read_uint32(file)
        if kind == RecordType.CHUNK and header.get_string("compression") == "none":
            continue  # Into it, since the last one's length was never filled in.
        data = read_bytes(file, length)
        if kind == RecordType.CHUNK:
            inside = decompressors[header.get_string("compression")](data)
            yield from _walk(BytesIO(inside), len(inside), channels)
        elif kind == RecordType.CONNECTION:
            about = Header.read(BytesIO(length.to_bytes(4, "little") + data))
            channels[header.get_uint32("conn")] = Channel(
                header.get_string("topic"),
                normalize_msgtype(about.get_string("type")),
                about.get_string("message_definition"),
            )
        elif kind == RecordType.MSGDATA:
            yield Record(channels[header.get_uint32("conn")], header.get_time("time"), data)
