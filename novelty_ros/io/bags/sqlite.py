"""Read the SQLite files of ROS 2 bags."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from novelty_ros.io.bags import Channel, Record

MESSAGES_WITH_TOPICS = "messages CROSS JOIN topics ON topics.id = topic_id"


def count_messages(path: Path) -> Counter[Channel]:
    """Return the number of messages on each channel."""
    with closing(_connect(path)) as db:
        rows = db.execute(
            f"SELECT name, type, COUNT(*) FROM {MESSAGES_WITH_TOPICS} GROUP BY name, type"
        )
        return Counter({Channel(topic, kind): count for topic, kind, count in rows})


def records(path: Path, topics: Collection[str] | None) -> Iterator[Record]:
    """Yield the messages on `topics`, or on all topics if that is None.

    If the file is cut off, EOFError is raised after its last message.
    """
    with closing(_connect(path)) as db:
        try:
            db.execute("SELECT 1 FROM topics")
            order = "timestamp"
        except sqlite3.DatabaseError:
            # The file is shorter than its header says. Read what is left, in the order written.
            db.execute("PRAGMA writable_schema = ON")
            order = "messages.id"
        condition = "1" if topics is None else f"name IN ({', '.join('?' * len(topics))})"
        query = (
            f"SELECT name, type, timestamp, data FROM {MESSAGES_WITH_TOPICS} "
            f"WHERE {condition} ORDER BY {order}"
        )
        for topic, kind, arrival, data in db.execute(query, tuple(topics or ())):
            yield Record(Channel(topic, kind), arrival, data)
    if order != "timestamp":
        raise EOFError


def _connect(path: Path) -> sqlite3.Connection:
    """Open a file for reading only.

    The immutable mode creates no file beside the bag. But it ignores the write-ahead log of a
    crashed recorder, so it is used only if there is no such log.
    """
    log = path.with_name(f"{path.name}-wal")
    mode = "mode=ro" if log.exists() and log.stat().st_size else "immutable=1"
    return sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)
