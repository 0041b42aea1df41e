"""Lessons in, examples out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection, DatabaseError
from typing import Literal, NamedTuple

from novelty_ros.errors import NoveltyError
from novelty_ros.store import history, pictures
from novelty_ros.store.database import Database
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import EmbeddingSpace, View
from novelty_ros.types.labels import checked_label, label_key

BATCH = 2000


@dataclass(frozen=True)
class Lesson:
    id: int
    label: str
    """As it was first spelled."""
    added: int
    """How many views were new. With none, this is the earlier lesson that holds them."""
    aside: bool = False
    """Whether they were all there already, but set aside."""


class Example(NamedTuple):
    label: str
    picture: bytes
    """The hash of its crop."""
    lesson: bytes
    """The least such hash in its lesson. Unlike an id, that is the same in any store."""
    embedding: Floats


class Store(Database):
    """It is checked as it is opened, so that nothing is ever written to a damaged one."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        super().__init__(path, read_only=read_only)
        with self.transaction() as db:
            if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise DatabaseError("it is damaged")
            history.check(db)
            pictures.space(db)
            every = [picture for (picture,) in db.execute("SELECT id FROM pictures ORDER BY id")]
        for start in range(0, len(every), BATCH):  # So that a learner can write in between.
            batch = every[start : start + BATCH]
            with self.transaction() as db:
                query = "SELECT id FROM pictures WHERE id BETWEEN ? AND ?"
                for (picture,) in db.execute(query, (batch[0], batch[-1])):
                    pictures.get(db, picture)

    def space(self) -> EmbeddingSpace | None:
        """What made the embeddings. None while there is no lesson, even an undone one."""
        with self.transaction() as db:
            return pictures.space(db) if db.execute("SELECT 1 FROM lessons").fetchone() else None

    def check_space(self, space: EmbeddingSpace) -> None:
        """Refuse embeddings that cannot be compared with the stored ones."""
        if (stored := self.space()) not in (None, space):
            raise NoveltyError(
                f"the store {self.path} was made with another backbone, {stored}, not {space}; "
                "give that one as the backbone, or move the store over with `novelty store reembed`"
            )

    def adopt(self, space: EmbeddingSpace) -> None:
        """Before pictures are added. Unknowns alone do not tie a store to a backbone."""
        with self.transaction(writes=True) as db:
            self.check_space(space)
            if pictures.space(db) != space:
                db.execute("DELETE FROM unknowns")
                db.execute("DELETE FROM pictures")
                pictures.set_space(db, space)

    def add(
        self,
        label: str,
        views: Sequence[View],
        space: EmbeddingSpace,
        time: float,
        *,
        source: bytes | None = None,
        self_taught: bool = False,
    ) -> Lesson:
        """Write a lesson, and return once it is on disk. `time` is in seconds since 1970.

        A picture counts once for a label, however often it is taught. `source` is its file's path.
        """
        label = checked_label(label)
        with self.transaction(writes=True) as db:
            self.adopt(space)
            pictures.check_fit(db, views)
            label = history.spelling(db, label) or label
            shown = dict.fromkeys(pictures.put(db, view) for view in views)
            held = [_lesson_holding(db, picture, label, self_taught) for picture in shown]
            aside = [_is_aside(db, picture, label) for picture in shown]
            if all(held):
                return Lesson(max(held), label, added=0, aside=all(aside))
            mark = min(pictures.crop_hash(view.jpeg) for view in views)
            lesson = history.record(db, time, "adapt" if self_taught else "teach", label, mark=mark)
            row = lesson, label, label_key(label), self_taught, source
            db.execute("INSERT INTO lessons VALUES (?, ?, ?, 1, ?, ?)", row)
            rows = [(lesson, picture, -flag) for picture, flag in zip(shown, aside, strict=True)]
            db.executemany("INSERT INTO taught VALUES (?, ?, ?)", rows)
        return Lesson(lesson, label, added=held.count(0))

    def examples(self, after: int = 0) -> Iterator[list[Example]]:
        """Those that people taught in later lessons, in batches, in the order taught."""
        return self._read("examples", after)

    def guesses(self) -> list[Example]:
        """The self-taught examples."""
        return [example for batch in self._read("guesses", 0) for example in batch]

    def _read(self, view: Literal["examples", "guesses"], after: int) -> Iterator[list[Example]]:
        with self.transaction() as db:
            rows = db.execute(
                f"SELECT {view}.label, hash, mark, embedding, checksum FROM {view} "
                "CROSS JOIN history ON history.id = lesson "
                "CROSS JOIN pictures ON pictures.id = picture WHERE lesson > ? ORDER BY lesson",
                (after,),
            )
            while batch := rows.fetchmany(BATCH):
                yield [
                    Example(label, picture, lesson, pictures.unpacked(embedding, checksum))
                    for label, picture, lesson, embedding, checksum in batch
                ]

    def crop(self, picture: bytes) -> bytes:
        """The JPEG with that hash."""
        query = "SELECT id FROM pictures WHERE hash = ?"
        with self.transaction() as db:
            if not (row := db.execute(query, (picture,)).fetchone()):
                raise NoveltyError(f"a picture was erased from {self.path} while it was being read")
            return pictures.crop(db, row[0])

    def labels(self) -> dict[str, int]:
        """Each with its number of examples."""
        with self.transaction() as db:
            return dict(db.execute("SELECT label, COUNT(*) FROM examples GROUP BY key"))

    def forgotten(self) -> list[str]:
        """The labels that are not known, but whose pictures are kept."""
        query = "SELECT label FROM lessons GROUP BY key HAVING NOT MAX(counts AND NOT self_taught)"
        with self.transaction() as db:
            return [label for (label,) in db.execute(query)]

    def latest(self, most: int) -> list[history.Entry]:
        """What can be undone, the latest first."""
        with self.transaction() as db:
            return history.entries(db, f"{history.UNDOABLE} AND NOT undone", most=most)

    def forget(self, label: str, time: float) -> history.Change:
        with self.transaction(writes=True) as db:
            return history.forget(db, label, time)

    def rename(self, label: str, new_label: str, time: float) -> history.Change:
        """Onto a label that is taught already, this merges the two."""
        with self.transaction(writes=True) as db:
            return history.rename(db, label, new_label, time)

    def undo(self, first: int, time: float, last: int | None = None) -> str:
        with self.transaction(writes=True) as db:
            return history.undo(db, first, first if last is None else last, time)


def _lesson_holding(db: Connection, picture: int, label: str, even_self_taught: bool) -> int:
    """Zero if there is none."""
    row = db.execute(
        "SELECT id FROM taught CROSS JOIN lessons ON id = lesson "
        "WHERE picture = ? AND key = ? AND counts AND self_taught <= ?",
        (picture, label_key(label), even_self_taught),
    ).fetchone()
    return int(row[0]) if row else 0


def _is_aside(db: Connection, picture: int, label: str) -> bool:
    query = "SELECT aside FROM taught CROSS JOIN told ON id = lesson WHERE picture = ? AND key = ?"
    return any(aside for (aside,) in db.execute(query, (picture, label_key(label))))
