"""Read the MCAP files of ROS 2 bags."""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from mcap.reader import NonSeekingReader, SeekingReader
from mcap.records import Schema
from mcap.summary import Summary

from novelty_ros.io.bags import Channel, Record


def count_messages(path: Path) -> Counter[Channel]:
    """Return the number of messages on each channel, from the file's summary."""
    summary = _read_summary(path)
    if not (summary and summary.statistics and summary.channels):
        raise LookupError("it has no summary")
    counts: Counter[Channel] = Counter()
    for number, count in summary.statistics.channel_message_counts.items():
        channel = summary.channels[number]
        counts[_channel(channel.topic, summary.schemas.get(channel.schema_id))] += count
    return counts


def records(path: Path, topics: Collection[str] | None) -> Iterator[Record]:
    """Yield the messages on `topics`, or on all topics if that is None."""
    summary = _read_summary(path)
    # Without an index, sorting by time would load the whole file. Recorders write in order anyway.
    indexed = bool(summary and summary.chunk_indexes)
    with path.open("rb") as file:
        reader = (SeekingReader if indexed else NonSeekingReader)(file, validate_crcs=True)
        for schema, channel, message in reader.iter_messages(topics, log_time_order=indexed):
            yield Record(_channel(channel.topic, schema), message.log_time, message.data)


def _read_summary(path: Path) -> Summary | None:
    with path.open("rb") as file:
        reader = SeekingReader(file)
        try:
            return reader.get_summary()
        except Exception:  # A file that is cut off has arbitrary bytes in place of its footer.
            return None


def _channel(topic: str, schema: Schema | None) -> Channel:
    return Channel(topic, schema.name if schema else "")
