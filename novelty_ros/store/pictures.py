"""Reads and writes crops and their embeddings, which lessons and unknown groups share."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from sqlite3 import Connection, DatabaseError

import numpy as np

from novelty_ros.errors import NoveltyError
from novelty_ros.store import cutouts
from novelty_ros.store.schema import FORMAT_3_CROP_RULES
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import EmbeddingSpace, View


def crop_hash(jpeg: bytes) -> bytes:
    """Return the SHA-256 hash that identifies a picture in any store."""
    return hashlib.sha256(jpeg).digest()


def file_name(jpeg: bytes) -> str:
    """Return the name under which a picture is exported."""
    return f"{crop_hash(jpeg).hex()[:16]}.jpg"


def encode_embedding(embedding: Floats) -> tuple[bytes, int]:
    """Return an embedding as little-endian float32 bytes, and the checksum of those bytes."""
    data = embedding.astype("<f4").tobytes()
    return data, zlib.crc32(data)


def decode_embedding(data: bytes, checksum: int) -> Floats:
    """Return the embedding that `data` encodes. Raise DatabaseError if it is damaged."""
    if not isinstance(data, bytes) or zlib.crc32(data) != checksum:
        raise DatabaseError("an embedding is damaged")
    return np.frombuffer(data, "<f4")


def check_embeddings(db: Connection, views: Sequence[View]) -> None:
    """Raise NoveltyError if an embedding is not finite, or differs from the others in length.

    One bad embedding would spoil every model that is fitted to the store.
    """
    if not all(np.isfinite(view.embedding).all() for view in views):
        raise NoveltyError("an embedding is not a number; nothing was stored")
    query = "SELECT LENGTH(embedding) / 4 FROM taught JOIN pictures ON id = picture LIMIT 1"
    if len({*(db.execute(query).fetchone() or ()), *(len(view.embedding) for view in views)}) > 1:
        raise NoveltyError("an embedding has another length than the store's; nothing was stored")


def check_one_length(db: Connection) -> None:
    """Raise DatabaseError if the examples' embeddings differ in length.

    Format 3 has no seal, so this is its only sign of a re-embedding that was cut short.
    """
    query = "SELECT COUNT(DISTINCT LENGTH(embedding)) FROM taught JOIN pictures ON id = picture"
    if db.execute(query).fetchone()[0] > 1:
        raise DatabaseError("it is damaged, and mixes the embeddings of two backbones")


def put(db: Connection, view: View) -> int:
    """Store a view unless its crop is already stored, and return the picture's id."""
    digest = crop_hash(view.jpeg)
    if row := db.execute("SELECT id FROM pictures WHERE hash = ?", (digest,)).fetchone():
        picture = row[0]
    else:
        row = digest, *encode_embedding(view.embedding)
        picture = db.execute("INSERT INTO pictures VALUES (NULL, ?, ?, ?)", row).lastrowid
        db.execute("INSERT INTO crops VALUES (?, ?)", (picture, view.jpeg))
    if view.cutout:
        cutouts.put(db, picture, view.cutout)
    return int(picture)


def crop(db: Connection, picture: int) -> bytes:
    """Return the JPEG of the picture with this id. Raise DatabaseError if it is damaged."""
    query = "SELECT jpeg, hash FROM crops JOIN pictures ON id = picture WHERE id = ?"
    return checked_jpeg(*db.execute(query, (picture,)).fetchone() or (None, None))


def crop_with_hash(db: Connection, digest: bytes) -> bytes:
    """Return the JPEG that has this hash. Raise DatabaseError if it is damaged."""
    query = "SELECT jpeg FROM crops JOIN pictures ON id = picture WHERE hash = ?"
    (jpeg,) = db.execute(query, (digest,)).fetchone() or (None,)
    return checked_jpeg(jpeg, digest)


def checked_jpeg(jpeg: object, digest: object) -> bytes:
    """Return a stored JPEG. Raise DatabaseError if it does not have this hash."""
    if not isinstance(jpeg, bytes) or crop_hash(jpeg) != digest:
        raise DatabaseError("a picture is damaged")
    return jpeg


def hash_of(db: Connection, picture: int) -> bytes:
    """Return the hash of the picture with this id."""
    return bytes(db.execute("SELECT hash FROM pictures WHERE id = ?", (picture,)).fetchone()[0])


def embedding(db: Connection, picture: int) -> Floats:
    """Return the embedding of the picture with this id. Raise DatabaseError if it is damaged."""
    query = "SELECT embedding, checksum FROM pictures WHERE id = ?"
    return decode_embedding(*db.execute(query, (picture,)).fetchone() or (None, None))


def get(db: Connection, picture: int) -> View:
    """Return the view of the picture with this id."""
    return View(embedding(db, picture), crop(db, picture), cutouts.get(db, picture))


def drop_unused(db: Connection, pictures: Iterable[int]) -> int:
    """Delete the given pictures that no lesson or unknown group uses, and return their number."""
    return db.executemany(
        "DELETE FROM pictures WHERE id = ? "
        "AND NOT EXISTS (SELECT 1 FROM taught WHERE picture = pictures.id) "
        "AND NOT EXISTS (SELECT 1 FROM counterexamples WHERE picture = pictures.id) "
        "AND NOT EXISTS (SELECT 1 FROM waiting WHERE picture = pictures.id)",
        [(picture,) for picture in pictures],
    ).rowcount


def space(db: Connection) -> EmbeddingSpace | None:
    """Return the space of the stored embeddings, or None if none has been recorded.

    The phrase in a format 3 store is returned as the identifier of the same embedding.
    """
    if not (row := db.execute("SELECT * FROM space").fetchone()):
        return None
    if row[-1] != row_checksum(row[:-1]):
        raise DatabaseError("the record of its backbone is damaged")
    stored = EmbeddingSpace(*row[:-1])
    return replace(stored, crop_rule=FORMAT_3_CROP_RULES.get(stored.crop_rule, stored.crop_rule))


def write_space(db: Connection, space: EmbeddingSpace) -> None:
    """Record the space of the embeddings."""
    row = astuple(replace(space, radius=float(space.radius), reach=float(space.reach)))
    db.execute("DELETE FROM space")
    db.execute("INSERT INTO space VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, row_checksum(row)))


def row_checksum(row: tuple[object, ...]) -> int:
    """Return the CRC-32 of a row's values, as JSON."""
    return zlib.crc32(json.dumps(row, default=repr).encode())
