"""Reads and writes counterexamples: views that a person has said are not of some label.

Their lessons are in the history under that label, so they follow it through every change.
"""

from collections.abc import Sequence
from sqlite3 import Connection

from novelty_ros.errors import NoveltyError
from novelty_ros.store import cutouts, history, pictures
from novelty_ros.store.lessons import Example, Lesson, Store
from novelty_ros.types.embeddings import EmbeddingSpace, View
from novelty_ros.types.labels import checked_label, label_key

ACTIVE = "counterexamples JOIN told ON told.id = counterexamples.lesson"
"""The SQL clause for the counterexamples whose lesson counts."""


def add(
    store: Store, label: str, views: Sequence[View], space: EmbeddingSpace, time: float
) -> Lesson:
    """Write a lesson that these views are not of a taught label. Return once it is on disk.

    A view that was taught as that label is left out. If all were, raise NoveltyError.
    """
    label = checked_label(label)
    with store.transaction(writes=True) as db:
        if not (taught := history.stored_spelling(db, label)):
            raise history.no_such_label(db, label)
        store.check_space(space)
        pictures.check_embeddings(db, views)
        if not (others := admissible(db, label, views)):
            lesson = _lesson_in(db, "examples", label, views[0])
            raise NoveltyError(f"that view was taught as {taught!r}; undo lesson {lesson} instead")
        if all(earlier_lessons := [_lesson_in(db, ACTIVE, label, view) for view in others]):
            return Lesson(max(earlier_lessons), taught, added=0)
        mark = min(pictures.crop_hash(view.jpeg) for view in others)
        lesson = history.record(db, time, "reject", taught, mark=mark)
        row = lesson, taught, label_key(taught)
        db.execute("INSERT INTO lessons VALUES (?, ?, ?, 1, 0, NULL)", row)
        rows = {(lesson, pictures.put(db, view)) for view in others}
        db.executemany("INSERT INTO counterexamples VALUES (?, ?)", rows)
    return Lesson(lesson, taught, added=earlier_lessons.count(0))


def admissible(db: Connection, label: str, views: Sequence[View]) -> list[View]:
    """Return the views that can be counterexamples: the label is taught, but not with them."""
    if not history.stored_spelling(db, label):
        return []
    return [view for view in views if not _lesson_in(db, "examples", label, view)]


def read(store: Store, after: int = 0) -> list[Example]:
    """Return the counterexamples in the lessons with an id above `after`, in their order."""
    with store.transaction() as db:
        rows = db.execute(
            f"SELECT label, hash, lesson, pictures.embedding, pictures.checksum, {cutouts.COLUMNS} "
            f"FROM {ACTIVE} JOIN pictures ON pictures.id = counterexamples.picture {cutouts.JOIN} "
            "WHERE lesson > ? ORDER BY lesson, hash",
            (after,),
        )
        return [
            Example(
                label,
                picture,
                b"",
                pictures.decode_embedding(embedding, checksum),
                cutouts.decode(cutout),
                number,
            )
            for label, picture, number, embedding, checksum, *cutout in rows
        ]


def _lesson_in(db: Connection, source: str, label: str, view: View) -> int:
    """Return the id of a lesson in `source` that has this view under this label, or 0."""
    query = (
        f"SELECT lesson FROM {source} WHERE key = ? "
        "AND picture = (SELECT id FROM pictures WHERE hash = ?)"
    )
    row = db.execute(query, (label_key(label), pictures.crop_hash(view.jpeg))).fetchone()
    return int(row[0]) if row else 0
