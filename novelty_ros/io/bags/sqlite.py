"""ROS 2's SQLite files."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from novelty_ros.io.bags import Channel, Record

JOINED = "messages CROSS JOIN topics ON topics.id = topic_id"


def contents(path: Path) -> Counter[Channel]:
    with closing(_connect(path)) as db:
        rows = db.execute(f"SELECT name, type, COUNT(*) FROM {JOINED} GROUP BY name, type")
        return Counter({Channel(topic, kind): count for topic, kind, count in rows})


def records(path: Path, topics: Collection[str] | None) -> Iterator[Record]:
    with closing(_connect(path)) as db:
        try:
            db.execute("SELECT 1 FROM topics")
            order = "timestamp"
        except sqlite3.DatabaseError:
            # It is shorter than its header says. This reads what is left, in the order written.
            db.execute("PRAGMA writable_schema = ON")
            order = "messages.id"
        wanted = "1" if topics is None else f"name IN ({', '.join('?' * len(topics))})"
        query = f"SELECT name, type, timestamp, data FROM {JOINED} WHERE {wanted} ORDER BY {order}"
        for topic, kind, arrival, data in db.execute(query, tuple(topics or ())):
            yield Record(Channel(topic, kind), arrival, data)
    if order != "timestamp":
        raise EOFError


def _connect(path: Path) -> sqlite3.Connection:
    """As immutable, it leaves no file beside the bag, but would miss a crashed recorder's log."""
    log = path.with_name(f"{path.name}-wal")
    mode = "mode=ro" if log.exists() and log.stat().st_size else "immutable=1"
    return sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)
