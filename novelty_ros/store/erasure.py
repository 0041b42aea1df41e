"""Remove a label's pictures from the file, for good."""

from pathlib import Path
from sqlite3 import Connection

import numpy as np
from scipy.spatial.distance import cdist

from novelty_ros.store import history, pictures, unknown_groups
from novelty_ros.store.lessons import Store
from novelty_ros.types.labels import checked_label, label_key

SHARING = """FROM lessons JOIN taught ON id = lesson WHERE picture IN (
    SELECT picture FROM taught JOIN lessons ON id = lesson WHERE key = ?1
)"""
"""The lessons that have a picture of the label with that key."""


def sheet_path(store: Path) -> Path:
    """Where the learner leaves its contact sheet."""
    return store.with_name(f"{store.name}.unknowns.jpg")


def audit_path(store: Path) -> Path:
    return store.with_name(f"{store.name}.audit.jpg")


def erase(store: Store, label: str, time: float) -> tuple[int, list[str]]:
    """Its lessons go, the undone and forgotten ones too, and SQLite zeroes the space they took.

    Returns how many pictures were erased, and the known labels that keep some of them.
    """
    key = label_key(checked_label(label))
    with store.transaction(writes=True) as db:
        # Also what was taught by a slip, and taken back, before these pictures got their label.
        lessons = db.execute(
            "SELECT id FROM lessons WHERE key = ?1 "
            f"UNION SELECT id {SHARING} AND (self_taught OR NOT counts)",
            (key,),
        ).fetchall()
        if not lessons:
            raise history.no_such_label(db, label)
        others = "counts AND NOT self_taught AND key != ?1"
        keeping = db.execute(f"SELECT DISTINCT label {SHARING} AND {others}", (key,))
        keepers = [keeper for (keeper,) in keeping]
        query = "SELECT picture FROM taught WHERE lesson = ?"
        taught = {picture for lesson in lessons for (picture,) in db.execute(query, lesson)}
        alike = _drop_unknowns_like(db, taught)
        forgets = [
            e for e in history.entries(db, "act = 'forget'") if label_key(e.label or "") == key
        ]
        db.executemany("DELETE FROM history WHERE id = ?", lessons + [(e.id,) for e in forgets])
        erased = pictures.drop_unused(db, taught)
        pictures.drop_unused(db, alike)
        history.record(db, time, "erase")
    for sheet in (sheet_path(store.path), audit_path(store.path)):
        for suffix in ("", ".part"):
            Path(f"{sheet}{suffix}").unlink(missing_ok=True)
    return erased, keepers


def _drop_unknowns_like(db: Connection, erased: set[int]) -> list[int]:
    """Those with a view within a radius of an erased one or of their mean. Gives the pictures."""
    space, dropped = pictures.space(db), []
    assert space is not None
    embeddings = np.stack([pictures.embedding(db, picture) for picture in erased])
    embeddings = np.vstack([embeddings, embeddings.mean(axis=0)])
    for (group,) in db.execute("SELECT id FROM unknowns").fetchall():
        theirs = unknown_groups.pictures_of(db, group)
        views = np.stack([pictures.embedding(db, picture) for picture in theirs])
        if cdist(views, embeddings).min() < space.radius:
            db.execute("DELETE FROM unknowns WHERE id = ?", (group,))
            dropped += theirs
    return dropped
