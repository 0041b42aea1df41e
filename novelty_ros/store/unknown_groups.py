"""Saves the announced groups of unknown objects, so that they survive a restart of the learner."""

from collections.abc import Sequence
from sqlite3 import Connection

from novelty_ros.store import pictures
from novelty_ros.store.lessons import Store
from novelty_ros.types.embeddings import EmbeddingSpace, UnknownGroup


def load(store: Store) -> tuple[list[UnknownGroup], EmbeddingSpace | None, int]:
    """Return the groups, their embedding space, and the highest id that a group has ever had."""
    with store.transaction() as db:
        groups = [
            UnknownGroup(
                group, seen, tuple(pictures.get(db, picture) for picture in pictures_of(db, group))
            )
            for group, seen in db.execute("SELECT * FROM unknowns ORDER BY id").fetchall()
        ]
        query = "SELECT seq FROM main.sqlite_sequence WHERE name = 'unknowns'"
        highest = db.execute(query).fetchone()
        return groups, pictures.space(db), highest[0] if highest else 0


def save(store: Store, groups: Sequence[UnknownGroup], space: EmbeddingSpace) -> None:
    """Replace the stored groups with `groups`."""
    with store.transaction(writes=True) as db:
        store.adopt(space)
        old_pictures = [picture for (picture,) in db.execute("SELECT picture FROM waiting")]
        db.execute("DELETE FROM waiting")
        db.execute("DELETE FROM unknowns")
        for group in groups:
            db.execute("INSERT INTO unknowns VALUES (?, ?)", (group.id, group.seen))
            rows = [(group.id, pictures.put(db, view)) for view in group.views]
            db.executemany("INSERT INTO waiting VALUES (?, ?)", rows)
        pictures.drop_unused(db, old_pictures)


def pictures_of(db: Connection, group: int) -> list[int]:
    """Return the ids of a group's pictures, in the order in which they were saved."""
    query = "SELECT picture FROM waiting WHERE unknown = ? ORDER BY rowid"
    return [picture for (picture,) in db.execute(query, (group,))]
