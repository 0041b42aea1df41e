"""Reads and writes whole pictures that were taught as background, apart from some boxes."""

import zlib
from collections.abc import Iterator
from itertools import zip_longest
from sqlite3 import Connection, DatabaseError
from typing import NamedTuple

from novelty_ros.errors import NoveltyError
from novelty_ros.store import cutouts, history, pictures
from novelty_ros.types.arrays import Floats
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import BackgroundScene
from novelty_ros.types.labels import BACKGROUND

ACTIVE = f"scenes CROSS JOIN told ON told.id = scenes.lesson AND key = '{BACKGROUND}'"
"""The SQL clause for the scenes whose lesson counts."""
ERASED = ""
"""The label of a box that has been painted over."""


class SceneBox(NamedTuple):
    """A part of a scene that is not background."""

    box: Box
    label: str | None
    """What it shows, or None if that was not given."""
    picture: int | None
    """The id of the crop that was cut from it and taught, if any."""


def find_lesson(db: Connection, scene: BackgroundScene) -> int:
    """Return the id of a lesson that has this picture with these boxes, or 0 if there is none."""
    query = f"SELECT scenes.id, lesson FROM {ACTIVE} WHERE hash = ?"
    for stored, lesson in db.execute(query, (pictures.crop_hash(scene.jpeg),)).fetchall():
        if {one.box for one in boxes_of(db, stored)} == set(scene.boxes):
            return int(lesson)
    return 0


def put(db: Connection, lesson: int, scene: BackgroundScene) -> None:
    """Store a scene, and link its boxes to those of their crops that have been taught."""
    patches = cutouts.encode_patches(scene.patches)
    row = lesson, pictures.crop_hash(scene.jpeg), cutouts.METHOD, patches, zlib.crc32(patches)
    query = "INSERT INTO scenes VALUES (NULL, ?, ?, ?, ?, ?, ?)"
    stored = db.execute(query, (*row, scene.jpeg)).lastrowid
    assert stored is not None
    boxes = [
        SceneBox(box, label, _taught_picture(db, crop))
        for box, label, crop in zip_longest(scene.boxes, scene.labels, scene.crops)
    ]
    set_boxes(db, stored, boxes)


def get(db: Connection, scene: int) -> BackgroundScene:
    """Return a scene, with today's labels. It has no patches if those are out of date."""
    query = "SELECT method, patches, checksum FROM scenes WHERE id = ?"
    method, *stored = db.execute(query, (scene,)).fetchone()
    patches, boxes = _checked_patches(*stored), boxes_with_current_labels(db, scene)
    return BackgroundScene(
        jpeg_of(db, scene),
        tuple(one.box for one in boxes),
        cutouts.decode_patches(patches if method == cutouts.METHOD else b""),
        tuple(one.label for one in boxes),
        tuple(pictures.hash_of(db, one.picture) if one.picture else None for one in boxes),
    )


def check(db: Connection, scene: int) -> None:
    """Raise DatabaseError if a scene is damaged. One that has been erased is not."""
    if row := db.execute("SELECT patches, checksum FROM scenes WHERE id = ?", (scene,)).fetchone():
        _checked_patches(*row)
        jpeg_of(db, scene)
        boxes_of(db, scene)


def count(db: Connection) -> int:
    """Return the number of different pictures that are background now."""
    return int(db.execute(f"SELECT COUNT(DISTINCT hash) FROM {ACTIVE}").fetchone()[0])


def set_patches(db: Connection, scene: int, patches: Floats) -> None:
    """Replace a scene's patches with newly derived ones."""
    data = cutouts.encode_patches(patches)
    query = "UPDATE scenes SET method = ?, patches = ?, checksum = ? WHERE id = ?"
    db.execute(query, (cutouts.METHOD, data, zlib.crc32(data), scene))


def patches_after(db: Connection, lesson: int) -> Iterator[Floats]:
    """Yield the patches of each scene that was taught after a lesson, in the order of teaching."""
    rows = db.execute(
        f"SELECT patches, checksum FROM {ACTIVE} WHERE lesson > ? AND method = ? "
        "ORDER BY lesson, scenes.id",
        (lesson, cutouts.METHOD),
    )
    for row in rows:
        yield cutouts.decode_patches(_checked_patches(*row))


def set_jpeg(db: Connection, scene: int, jpeg: bytes) -> None:
    """Replace a scene's picture."""
    query = "UPDATE scenes SET jpeg = ?, hash = ? WHERE id = ?"
    db.execute(query, (jpeg, pictures.crop_hash(jpeg), scene))


def jpeg_of(db: Connection, scene: int) -> bytes:
    """Return a scene's picture. Raise DatabaseError if it is damaged."""
    query = "SELECT jpeg, hash FROM scenes WHERE id = ?"
    return pictures.checked_jpeg(*db.execute(query, (scene,)).fetchone() or (None, None))


def set_boxes(db: Connection, scene: int, boxes: list[SceneBox]) -> None:
    """Replace a scene's boxes."""
    db.execute("DELETE FROM scene_boxes WHERE scene = ?", (scene,))
    for box, label, picture in boxes:
        if not box.area > 0:
            raise NoveltyError("a box of a background picture has no area; nothing was stored")
        # SQLite does not keep the sign of a zero, and adding 0.0 drops it here too.
        values = label, *(float(side) + 0.0 for side in box)
        row = scene, picture, *values, pictures.row_checksum(values)
        db.execute("INSERT INTO scene_boxes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)


def boxes_of(db: Connection, scene: int) -> list[SceneBox]:
    """Return a scene's boxes, with the labels that they were given. DatabaseError if damaged."""
    query = (
        "SELECT picture, checksum, label, x, y, width, height FROM scene_boxes "
        "WHERE scene = ? ORDER BY rowid"
    )
    boxes = []
    for picture, checksum, label, *sides in db.execute(query, (scene,)):
        if pictures.row_checksum((label, *sides)) != checksum:
            raise DatabaseError("a box of a background picture is damaged")
        boxes.append(SceneBox(Box(*sides), label, picture))
    return boxes


def boxes_with_current_labels(db: Connection, scene: int) -> list[SceneBox]:
    """Return a scene's boxes, whose labels have followed the renamings since it was taught."""
    (lesson,) = db.execute("SELECT lesson FROM scenes WHERE id = ?", (scene,)).fetchone()
    boxes = boxes_of(db, scene)
    renamed = history.renamed_since(db, lesson, {one.label for one in boxes if one.label})
    return [one._replace(label=one.label and renamed[one.label]) for one in boxes]


def _taught_picture(db: Connection, crop: bytes | None) -> int | None:
    query = "SELECT id FROM pictures CROSS JOIN taught ON picture = id WHERE hash = ? LIMIT 1"
    row = db.execute(query, (crop,)).fetchone()
    return int(row[0]) if row else None


def _checked_patches(data: object, checksum: object) -> bytes:
    if not isinstance(data, bytes) or zlib.crc32(data) != checksum:
        raise DatabaseError("the summary of a background picture is damaged")
    return data
