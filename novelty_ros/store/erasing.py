"""Remove a label's pictures from the file, for good."""

from pathlib import Path
from sqlite3 import Connection

import numpy as np

from novelty_ros.labels import checked_label, label_key
from novelty_ros.store import history, pictures, waiting
from novelty_ros.store.lessons import Store

SAME_THING = 0.8
"""In radii. A waiting unknown with a view so near an erased picture goes with it."""


def sheet_path(store: Path) -> Path:
    """Where the learner leaves its contact sheet."""
    return store.with_name(f"{store.name}.unknowns.jpg")


def erase(store: Store, label: str, time: float) -> tuple[int, int]:
    """Its lessons go, the undone and forgotten ones too, and SQLite zeroes the space they took.

    Returns how many pictures were erased, and how many stay because another label has them.
    """
    key = label_key(checked_label(label))
    with store.transaction(writes=True) as db:
        query = "SELECT picture FROM taught JOIN lessons ON id = lesson WHERE key = ?"
        if not (taught := {picture for (picture,) in db.execute(query, (key,))}):
            raise history.no_such_label(db, label)
        alike = _drop_unknowns_like(db, taught)
        db.execute("DELETE FROM history WHERE id IN (SELECT id FROM lessons WHERE key = ?)", (key,))
        for entry in history.entries(db, "act = 'forget'"):
            if label_key(entry.label or "") == key:
                db.execute("DELETE FROM history WHERE id = ?", (entry.id,))
        erased = pictures.drop_unused(db, taught)
        pictures.drop_unused(db, alike)
        history.record(db, time, "erase")
    sheet_path(store.path).unlink(missing_ok=True)
    return erased, len(taught) - erased


def _drop_unknowns_like(db: Connection, erased: set[int]) -> list[int]:
    """Returns their pictures."""
    space, dropped = pictures.space(db), []
    assert space is not None
    embeddings = np.stack([pictures.embedding(db, picture) for picture in erased])
    for (group,) in db.execute("SELECT id FROM unknowns").fetchall():
        theirs = waiting.pictures_of(db, group)
        views = np.stack([pictures.embedding(db, picture) for picture in theirs])
        if np.min(2 - 2 * views @ embeddings.T) < (SAME_THING * space.radius) ** 2:
            db.execute("DELETE FROM unknowns WHERE id = ?", (group,))
            dropped += theirs
    return dropped
