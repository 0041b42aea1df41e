"""The SQLite file that holds every lesson. The model is derived from it."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from novelty_ros.errors import NoveltyError
from novelty_ros.labels import label_key
from novelty_ros.scene import EmbeddingSpace, Floats, View

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"NVLT", "big")
SCHEMA = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE IF NOT EXISTS space (
    weights_hash TEXT NOT NULL,
    input_size INTEGER NOT NULL,
    crop_rule TEXT NOT NULL,
    backbone TEXT NOT NULL,
    radius REAL NOT NULL
);
CREATE TABLE IF NOT EXISTS lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT NOT NULL,
    label_key TEXT NOT NULL,
    time REAL NOT NULL              -- seconds since 1970
);
CREATE TABLE IF NOT EXISTS examples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    lesson INTEGER NOT NULL REFERENCES lessons,
    crop_hash BLOB NOT NULL,        -- SHA-256
    embedding BLOB NOT NULL,        -- little-endian float32
    crop BLOB NOT NULL              -- JPEG
);
CREATE INDEX IF NOT EXISTS lessons_by_label ON lessons (label_key);
CREATE INDEX IF NOT EXISTS examples_by_crop ON examples (crop_hash);
COMMIT;
"""


@dataclass(frozen=True)
class Lesson:
    id: int
    label: str
    """As it was first spelled."""
    added: int
    """How many views were new. With none, this is the earlier lesson that holds them."""


class Example(NamedTuple):
    id: int
    label: str
    embedding: Floats


class Store:
    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        """Open the store. A missing one is empty, and is made unless `read_only`."""
        self.path = path
        with self._explaining_errors():
            if not read_only and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)  # It will hold pictures of whatever the robot saw.
            place = ":memory:" if read_only and _is_blank(path) else path.absolute()
            self._db = sqlite3.connect(place, isolation_level=None)
            self._db.execute("PRAGMA synchronous = EXTRA")
            # A first read rolls back what a killed writer left, which may leave the file blank.
            self._db.execute("PRAGMA page_count").fetchone()
            if _is_blank(path):
                self._db.executescript(SCHEMA)
            self._db.execute(f"PRAGMA query_only = {read_only}")
            self._check_format()

    def close(self) -> None:
        self._db.close()

    def space(self) -> EmbeddingSpace | None:
        """What made the embeddings. None until the first lesson."""
        with self._explaining_errors():
            row = self._db.execute("SELECT * FROM space").fetchone()
        return EmbeddingSpace(*row) if row else None

    def check_space(self, space: EmbeddingSpace) -> None:
        """Refuse embeddings that cannot be compared with the stored ones."""
        if (stored := self.space()) not in (None, space):
            raise NoveltyError(
                f"the store {self.path} was made with another backbone, {stored}, not {space}; "
                "use that backbone, or another store"
            )

    def add(self, label: str, views: Iterable[View], space: EmbeddingSpace, time: float) -> Lesson:
        """Write a lesson, whole or not at all, and return once it is on disk.

        A picture counts once for a label, however often it is taught.
        """
        by_hash = {hashlib.sha256(view.jpeg).digest(): view for view in views}
        with self._explaining_errors(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self.check_space(space)
            label = self._first_spelling(label)
            held = {crop_hash: self._lesson_holding(crop_hash, label) for crop_hash in by_hash}
            new = {crop_hash: by_hash[crop_hash] for crop_hash in held if not held[crop_hash]}
            if not new:
                return Lesson(max(held.values()), label, added=0)
            if self.space() is None:
                self._db.execute("INSERT INTO space VALUES (?, ?, ?, ?, ?)", astuple(space))
            lesson = self._db.execute(
                "INSERT INTO lessons VALUES (NULL, ?, ?, ?)", (label, label_key(label), time)
            ).lastrowid
            assert lesson is not None
            self._db.executemany(
                "INSERT INTO examples VALUES (NULL, ?, ?, ?, ?)",
                [
                    (lesson, crop_hash, view.embedding.astype("<f4").tobytes(), view.jpeg)
                    for crop_hash, view in new.items()
                ],
            )
        return Lesson(lesson, label, added=len(new))

    def examples(self, after: int = 0) -> Iterator[Example]:
        """Each example with a later id, in the order taught."""
        with self._explaining_errors():
            for example, label, embedding in self._db.execute(
                "SELECT examples.id, label, embedding FROM examples "
                "JOIN lessons ON lessons.id = lesson WHERE examples.id > ? ORDER BY examples.id",
                (after,),
            ):
                yield Example(example, label, np.frombuffer(embedding, "<f4"))

    def holds(self, example: Example) -> bool:
        with self._explaining_errors():
            row = self._db.execute(
                "SELECT label, embedding FROM examples JOIN lessons ON lessons.id = lesson "
                "WHERE examples.id = ?",
                (example.id,),
            ).fetchone()
        return bool(row == (example.label, example.embedding.tobytes()))

    def _first_spelling(self, label: str) -> str:
        query = "SELECT label FROM lessons WHERE label_key = ? LIMIT 1"
        row = self._db.execute(query, (label_key(label),)).fetchone()
        return str(row[0]) if row else label

    def _lesson_holding(self, crop_hash: bytes, label: str) -> int:
        """Zero if there is none."""
        row = self._db.execute(
            "SELECT lesson FROM examples JOIN lessons ON lessons.id = lesson "
            "WHERE crop_hash = ? AND label = ?",
            (crop_hash, label),
        ).fetchone()
        return int(row[0]) if row else 0

    def _check_format(self) -> None:
        if self._db.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise NoveltyError(f"{self.path} is some other program's file, not a store")
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version != FORMAT_VERSION:
            raise NoveltyError(
                f"the store {self.path} has format {version}, and this release reads "
                f"{FORMAT_VERSION}; upgrade novelty_ros"
            )

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise NoveltyError(f"cannot use the store {self.path}: {error}") from error


def _is_blank(path: Path) -> bool:
    return not path.exists() or path.stat().st_size == 0
