"""ROS 2's MCAP files."""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from mcap.reader import NonSeekingReader, SeekingReader
from mcap.records import Schema
from mcap.summary import Summary

from novelty_ros.io.bags import Channel, Record


def contents(path: Path) -> Counter[Channel]:
    summary = _summary(path)
    if not (summary and summary.statistics and summary.channels):
        raise LookupError("it has no summary")
    counts: Counter[Channel] = Counter()
    for number, count in summary.statistics.channel_message_counts.items():
        channel = summary.channels[number]
        counts[_channel(channel.topic, summary.schemas.get(channel.schema_id))] += count
    return counts


def records(path: Path, topics: Collection[str] | None) -> Iterator[Record]:
    summary = _summary(path)
    # With no index, to sort by time would be to load it all. A recorder writes in order anyway.
    indexed = bool(summary and summary.chunk_indexes)
    with path.open("rb") as file:
        reader = (SeekingReader if indexed else NonSeekingReader)(file, validate_crcs=True)
        for schema, channel, message in reader.iter_messages(topics, log_time_order=indexed):
            yield Record(_channel(channel.topic, schema), message.log_time, message.data)


def _summary(path: Path) -> Summary | None:
    with path.open("rb") as file:
        reader = SeekingReader(file)
        try:
            return reader.get_summary()
        except Exception:  # Where the footer should be, a file that is cut off has anything at all.
            return None


def _channel(topic: str, schema: Schema | None) -> Channel:
    return Channel(topic, schema.name if schema else "")
