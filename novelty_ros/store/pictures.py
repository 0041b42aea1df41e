"""Crops and their embeddings. Lessons and waiting unknowns share them."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from sqlite3 import Connection, DatabaseError

import numpy as np

from novelty_ros.errors import NoveltyError
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import EmbeddingSpace, View


def crop_hash(jpeg: bytes) -> bytes:
    return hashlib.sha256(jpeg).digest()


def packed(embedding: Floats) -> tuple[bytes, int]:
    """Its bytes, and their checksum."""
    data = embedding.astype("<f4").tobytes()
    return data, zlib.crc32(data)


def unpacked(data: bytes, checksum: int) -> Floats:
    if not isinstance(data, bytes) or zlib.crc32(data) != checksum:
        raise DatabaseError("an embedding is damaged")
    return np.frombuffer(data, "<f4")


def check_fit(db: Connection, views: Sequence[View]) -> None:
    """One bad embedding would spoil every model that is made from the store."""
    if not all(np.isfinite(view.embedding).all() for view in views):
        raise NoveltyError("an embedding is not a number; nothing was stored")
    query = "SELECT LENGTH(embedding) / 4 FROM taught JOIN pictures ON id = picture LIMIT 1"
    if len({*(db.execute(query).fetchone() or ()), *(len(view.embedding) for view in views)}) > 1:
        raise NoveltyError("an embedding has another length than the store's; nothing was stored")


def put(db: Connection, view: View) -> int:
    """The picture's id, whether it is new or not."""
    digest = crop_hash(view.jpeg)
    if row := db.execute("SELECT id FROM pictures WHERE hash = ?", (digest,)).fetchone():
        return int(row[0])
    picture = db.execute(
        "INSERT INTO pictures VALUES (NULL, ?, ?, ?)", (digest, *packed(view.embedding))
    ).lastrowid
    assert picture is not None
    db.execute("INSERT INTO crops VALUES (?, ?)", (picture, view.jpeg))
    return picture


def crop(db: Connection, picture: int) -> bytes:
    query = "SELECT jpeg, hash FROM crops JOIN pictures ON id = picture WHERE id = ?"
    jpeg, digest = db.execute(query, (picture,)).fetchone() or (None, None)
    if not isinstance(jpeg, bytes) or crop_hash(jpeg) != digest:
        raise DatabaseError("a picture is damaged")
    return jpeg


def embedding(db: Connection, picture: int) -> Floats:
    query = "SELECT embedding, checksum FROM pictures WHERE id = ?"
    return unpacked(*db.execute(query, (picture,)).fetchone() or (None, None))


def get(db: Connection, picture: int) -> View:
    return View(embedding(db, picture), crop(db, picture))


def drop_unused(db: Connection, pictures: Iterable[int]) -> int:
    """Delete those that no lesson or unknown has, and count them."""
    return db.executemany(
        "DELETE FROM pictures WHERE id = ? "
        "AND NOT EXISTS (SELECT 1 FROM taught WHERE picture = pictures.id) "
        "AND NOT EXISTS (SELECT 1 FROM waiting WHERE picture = pictures.id)",
        [(picture,) for picture in pictures],
    ).rowcount


def space(db: Connection) -> EmbeddingSpace | None:
    if not (row := db.execute("SELECT * FROM space").fetchone()):
        return None
    if row[-1] != _checksum(row[:-1]):
        raise DatabaseError("the record of its backbone is damaged")
    return EmbeddingSpace(*row[:-1])


def set_space(db: Connection, space: EmbeddingSpace) -> None:
    row = astuple(replace(space, radius=float(space.radius), reach=float(space.reach)))
    db.execute("DELETE FROM space")
    db.execute("INSERT INTO space VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, _checksum(row)))


def _checksum(row: tuple[object, ...]) -> int:
    return zlib.crc32(json.dumps(row, default=repr).encode())
