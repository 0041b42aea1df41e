"""Reads and writes whole pictures that were taught as background, apart from some boxes."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from sqlite3 import Connection, DatabaseError

from novelty_ros.store import cutouts, pictures
from novelty_ros.types.arrays import Floats
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import BackgroundScene
from novelty_ros.types.labels import BACKGROUND

ACTIVE = f"scenes JOIN told ON told.id = scenes.lesson AND key = '{BACKGROUND}'"
"""The SQL clause for the scenes whose lesson counts."""


def find_lesson(db: Connection, scene: BackgroundScene) -> int:
    """Return the id of a lesson that has this picture with these boxes, or 0 if there is none."""
    query = f"SELECT scenes.id, lesson FROM {ACTIVE} WHERE hash = ?"
    for stored, lesson in db.execute(query, (pictures.crop_hash(scene.jpeg),)).fetchall():
        if [box for box, _ in boxes_of(db, stored)] == list(scene.boxes):
            return int(lesson)
    return 0


def put(
    db: Connection, lesson: int, scene: BackgroundScene, crops: Sequence[int | None] = ()
) -> None:
    """Store a scene. `crops` has the ids of the pictures that were cut from its first boxes."""
    patches = cutouts.encode_patches(scene.patches)
    row = lesson, pictures.crop_hash(scene.jpeg), cutouts.METHOD, patches, zlib.crc32(patches)
    stored = db.execute(
        "INSERT INTO scenes VALUES (NULL, ?, ?, ?, ?, ?, ?)", (*row, scene.jpeg)
    ).lastrowid
    db.executemany(
        "INSERT INTO scene_boxes VALUES (?, ?, ?, ?, ?, ?)",
        [(stored, crop, *box) for box, crop in zip_longest(scene.boxes, crops)],
    )


def set_patches(db: Connection, scene: int, patches: Floats) -> None:
    """Replace a scene's patches with newly derived ones."""
    data = cutouts.encode_patches(patches)
    query = "UPDATE scenes SET method = ?, patches = ?, checksum = ? WHERE id = ?"
    db.execute(query, (cutouts.METHOD, data, zlib.crc32(data), scene))


def jpeg_of(db: Connection, scene: int) -> bytes:
    """Return a scene's picture. Raise DatabaseError if it is damaged."""
    query = "SELECT jpeg, hash FROM scenes WHERE id = ?"
    jpeg, digest = db.execute(query, (scene,)).fetchone() or (None, None)
    if not isinstance(jpeg, bytes) or pictures.crop_hash(jpeg) != digest:
        raise DatabaseError("a picture is damaged")
    return jpeg


def boxes_of(db: Connection, scene: int) -> list[tuple[Box, int | None]]:
    """Return a scene's boxes, each with the id of the picture that was cut from it, if any."""
    query = "SELECT picture, x, y, width, height FROM scene_boxes WHERE scene = ? ORDER BY rowid"
    return [(Box(*box), picture) for picture, *box in db.execute(query, (scene,))]


def patches_after(db: Connection, lesson: int) -> Iterator[Floats]:
    """Yield the patches of each scene that was taught after a lesson, in the order of teaching."""
    rows = db.execute(
        f"SELECT patches, checksum FROM {ACTIVE} WHERE lesson > ? AND method = ? "
        "ORDER BY lesson, scenes.id",
        (lesson, cutouts.METHOD),
    )
    for data, checksum in rows:
        if not isinstance(data, bytes) or zlib.crc32(data) != checksum:
            raise DatabaseError("a background picture's patches are damaged")
        yield cutouts.decode_patches(data)
