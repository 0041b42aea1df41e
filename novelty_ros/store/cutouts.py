"""Reads and writes the cutouts of the stored crops."""

import struct
import zlib
from collections.abc import Sequence
from sqlite3 import Connection, DatabaseError
from typing import Any

import numpy as np

from novelty_ros.config.tuning.search import CutoutTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import PATCH_DIMENSIONS, Cutout, Length

METHOD = CutoutTuning().identifier
"""How this release derives cutouts and patches. Those of any other method count as missing."""
REEMBEDDED = f"{METHOD}, of another backbone"
"""The method of a cutout whose embedding is out of date. Its patches need no backbone."""
COLUMNS = (
    "cutouts.embedding, cutouts.patches, cutouts.mask, cutouts.size, "
    "cutouts.length, cutouts.metres, cutouts.frame, cutouts.checksum"
)
"""The columns that `decode` takes."""
JOIN = f"LEFT JOIN cutouts ON cutouts.picture = pictures.id AND cutouts.method = '{METHOD}'"
"""The SQL clause that adds those columns to `pictures`. They are NULL if there is no cutout."""


def encode_patches(patches: Floats) -> bytes:
    """Return patch features as little-endian float16. Raise NoveltyError if they are not valid."""
    if patches.shape[1:] != (PATCH_DIMENSIONS,) or not np.isfinite(patches).all():
        raise NoveltyError("the patch features are not valid; nothing was stored")
    return patches.astype("<f2").tobytes()


def decode_patches(data: bytes) -> Floats:
    """Return the patch features that `encode_patches` has encoded."""
    return np.frombuffer(data, "<f2").reshape(-1, PATCH_DIMENSIONS).astype(np.float32)


def put(db: Connection, picture: int, cutout: Cutout) -> None:
    """Store a picture's cutout, unless it has one already.

    One that replaces an outdated cutout keeps its length, which a stored picture cannot give again.
    """
    if not np.isfinite([*cutout.embedding, cutout.size, *cutout.length]).all():
        raise NoveltyError("a cutout is not a number; nothing was stored")
    query = "SELECT LENGTH(embedding) / 4 FROM cutouts WHERE method = ? LIMIT 1"
    if db.execute(query, (METHOD,)).fetchone() not in (None, cutout.embedding.shape):
        raise NoveltyError("a cutout has another length than the store's; nothing was stored")
    earlier = _checked_row(db, picture)
    in_frame, metres, frame = earlier[4:7] if earlier else cutout.length
    blobs = cutout.embedding.astype("<f4").tobytes(), encode_patches(cutout.patches), cutout.mask
    values = *blobs, *(abs(float(number)) for number in (cutout.size, in_frame, metres)), frame
    db.execute("DELETE FROM cutouts WHERE picture = ? AND method != ?", (picture, METHOD))
    db.execute(
        "INSERT OR IGNORE INTO cutouts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (picture, METHOD, *values, _checksum(values)),
    )


def decode(row: Sequence[Any]) -> Cutout | None:
    """Return the cutout in a row's `COLUMNS`. Raise DatabaseError if it is damaged."""
    embedding, patches, mask, size, *length, _ = row
    if embedding is None:
        return None
    _check(row)
    return Cutout(
        np.frombuffer(embedding, "<f4"), decode_patches(patches), mask, size, Length(*length)
    )


def get(db: Connection, picture: int, method: str = METHOD) -> Cutout | None:
    """Return the cutout of the picture with this id, or None if it has yet to be derived."""
    query = f"SELECT {COLUMNS} FROM cutouts WHERE picture = ? AND method = ?"
    row = db.execute(query, (picture, method)).fetchone()
    return decode(row) if row else None


def mask_of(db: Connection, picture: int) -> bytes:
    """Return a picture's `Cutout.mask`, which never goes out of date, or no bytes."""
    row = _checked_row(db, picture)
    return bytes(row[2]) if row else b""


def _checked_row(db: Connection, picture: int) -> Sequence[Any] | None:
    """Return the `COLUMNS` of a picture's cutout, whichever method has derived it."""
    row = db.execute(f"SELECT {COLUMNS} FROM cutouts WHERE picture = ?", (picture,)).fetchone()
    if row:
        _check(row)
    return row and tuple(row)


def _check(row: Sequence[Any]) -> None:
    *values, checksum = row
    has_types = list(map(type, values)) == [bytes, bytes, bytes, float, float, float, int]
    if not has_types or _checksum(values) != checksum:
        raise DatabaseError("a cutout is damaged")


def _checksum(values: Sequence[Any]) -> int:
    return zlib.crc32(b"".join(values[:3]) + struct.pack("<dddq", *values[3:]))
