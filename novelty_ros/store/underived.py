"""Finds the stored pictures that have no cutout or patches yet, and stores those once derived.

A picture lacks them if it comes from a format 3 store, was taught with no search running, or was
embedded with another backbone. Each is completed in its own transaction, so a kill loses nothing.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from novelty_ros.store import cutouts, history, pictures, scenes
from novelty_ros.store.lessons import Store
from novelty_ros.types.arrays import Floats
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import Cutout

LACKS_CUTOUT = (
    "NOT EXISTS (SELECT 1 FROM cutouts "
    f"WHERE cutouts.picture = here.picture AND method = '{cutouts.METHOD}')"
)
"""The SQL condition for a row, called `here`, whose picture has no current cutout."""


class Underived(NamedTuple):
    """A stored crop or scene that the networks have to look at."""

    id: int
    is_scene: bool


class Source(NamedTuple):
    """What the networks need to derive the cutout of a crop, or all that belongs to a scene."""

    jpeg: bytes
    mask: bytes = b""
    """A crop's `Cutout.mask`, if it has ever had one."""
    boxes: Sequence[Box] | None = None
    """Those boxes of a scene that were taught. None for a crop."""
    ignored: Sequence[Box] = ()
    """The other boxes of a scene."""


def find(store: Store) -> list[Underived]:
    """Return the scenes and the taught crops that lack something. A scene stands for its crops."""
    with store.transaction() as db:
        stale_scenes = db.execute(
            f"SELECT scenes.id FROM {scenes.ACTIVE} WHERE method != ? ORDER BY 1", (cutouts.METHOD,)
        ).fetchall()
        crops = db.execute(
            "SELECT DISTINCT picture FROM (SELECT lesson, picture FROM taught "
            "UNION ALL SELECT lesson, picture FROM counterexamples) AS here "
            f"JOIN lessons ON id = lesson WHERE counts AND {LACKS_CUTOUT} ORDER BY 1"
        ).fetchall()
        in_scenes = {one.picture for (scene,) in stale_scenes for one in scenes.boxes_of(db, scene)}
    return [
        *(Underived(scene, is_scene=True) for (scene,) in stale_scenes),
        *(Underived(crop, is_scene=False) for (crop,) in crops if crop not in in_scenes),
    ]


def was_searched(store: Store) -> bool:
    """Return whether the store has any cutout or scene, even one that is out of date."""
    with store.transaction() as db:
        return bool(db.execute("SELECT 1 FROM cutouts UNION ALL SELECT 1 FROM scenes").fetchone())


def read(store: Store, item: Underived) -> Source | None:
    """Return an item's picture, or None if it has been erased since it was found."""
    with store.transaction() as db:
        if not _exists(store, item):
            return None
        if item.is_scene:
            boxes = scenes.boxes_of(db, item.id)
            taught = [one.box for one in boxes if one.picture]
            ignored = [one.box for one in boxes if not one.picture]
            return Source(scenes.jpeg_of(db, item.id), boxes=taught, ignored=ignored)
        return Source(pictures.crop(db, item.id), cutouts.mask_of(db, item.id))


def complete(
    store: Store,
    item: Underived,
    source: Source,
    derived: Sequence[Cutout],
    patches: Floats,
    time: float,
) -> None:
    """Store a crop's one cutout, or a scene's patches and the cutout of each of its taught boxes.

    Nothing is stored if an erasure has changed the item since `source` was read.
    """
    with store.transaction(writes=True) as db:
        if read(store, item) != source:
            return
        crops = [item.id]
        if item.is_scene:
            scenes.set_patches(db, item.id, patches)
            crops = [one.picture for one in scenes.boxes_of(db, item.id) if one.picture]
        elif earlier := cutouts.get(db, item.id, cutouts.REEMBEDDED):
            # These were taken from the whole frame, and the crop cannot give them again.
            derived = [replace(derived[0], patches=earlier.patches, size=earlier.size)]
        for crop, cutout in zip(crops, derived, strict=True):
            cutouts.put(db, crop, cutout)
        history.record(db, time, "derive")  # Every learner then reads the store again.


def _exists(store: Store, item: Underived) -> bool:
    table = "scenes" if item.is_scene else "pictures"
    with store.transaction() as db:
        return bool(db.execute(f"SELECT 1 FROM {table} WHERE id = ?", (item.id,)).fetchone())
