"""Read ROS 1 bags."""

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


def count_messages(path: Path) -> Counter[Channel]:
    """Return the number of messages on each channel, from the file's index."""
    counts: Counter[Channel] = Counter()
    with Reader(path) as reader:
        for connection in reader.connections:
            counts[_channel(connection)] += connection.msgcount
    return counts


def records(path: Path, topics: Collection[str] | None) -> Iterator[Record]:
    """Yield the messages on `topics`, or on all topics if that is None.

    A file without an index is read in the order written, and then EOFError is raised.
    """
    reader = Reader(path)
    try:
        reader.open()
    except ReaderError:  # The index is written last, so it is missing after a crash.
        yield from (
            r for r in _read_without_index(path) if topics is None or r.channel.topic in topics
        )
        raise EOFError from None
    with closing(reader):
        if wanted := [c for c in reader.connections if topics is None or c.topic in topics]:
            for connection, arrival, data in reader.messages(wanted):
                yield Record(_channel(connection), arrival, data)


def _channel(connection: Connection) -> Channel:
    return Channel(connection.topic, connection.msgtype, connection.msgdef.data)


def _read_without_index(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise ValueError("it does not start with the header of a ROS 1 bag")
        yield from _parse_records(file, path.stat().st_size, {})


def _parse_records(file: BinaryIO, size: int, channels: dict[int, Channel]) -> Iterator[Record]:
    """Yield the messages of a file or a chunk, and add its connections to `channels`."""
    while file.tell() < size:
        header = Header.read(file)
        kind, length = header.get_uint8("op"), read_uint32(file)
        if kind == RecordType.CHUNK and header.get_string("compression") == "none":
            # Step into the chunk, because after a crash the last chunk's length is not filled in.
            continue
        data = read_bytes(file, length)
        if kind == RecordType.CHUNK:
            chunk = decompressors[header.get_string("compression")](data)
            yield from _parse_records(BytesIO(chunk), len(chunk), channels)
        elif kind == RecordType.CONNECTION:
            fields = Header.read(BytesIO(length.to_bytes(4, "little") + data))
            channels[header.get_uint32("conn")] = Channel(
                header.get_string("topic"),
                normalize_msgtype(fields.get_string("type")),
                fields.get_string("message_definition"),
            )
        elif kind == RecordType.MSGDATA:
            yield Record(channels[header.get_uint32("conn")], header.get_time("time"), data)
