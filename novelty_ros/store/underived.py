"""Finds the stored pictures that have no cutout or patches yet, and stores those once derived.

A picture lacks them if it comes from a format 3 store, was taught with no search running, or was
embedded with another backbone. Each is completed in its own transaction, so a kill loses nothing.
"""

from collections.abc import Sequence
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
    """A scene's boxes. None for a crop."""


def find(store: Store) -> list[Underived]:
    """Return the scenes and the taught crops that lack something. A scene stands for its crops."""
    with store.transaction() as db:
        stale_scenes = db.execute(
            f"SELECT scenes.id FROM {scenes.ACTIVE} WHERE method != ? ORDER BY 1", (cutouts.METHOD,)
        ).fetchall()
        crops = db.execute(
            "SELECT DISTINCT picture FROM taught AS here JOIN lessons ON id = lesson "
            f"WHERE counts AND {LACKS_CUTOUT} ORDER BY 1"
        ).fetchall()
        in_scenes = {crop for (scene,) in stale_scenes for _, crop in scenes.boxes_of(db, scene)}
    return [
        *(Underived(scene, is_scene=True) for (scene,) in stale_scenes),
        *(Underived(crop, is_scene=False) for (crop,) in crops if crop not in in_scenes),
    ]


def read(store: Store, item: Underived) -> Source | None:
    """Return an item's picture, or None if it has been erased since it was found."""
    with store.transaction() as db:
        if not _exists(store, item):
            return None
        if item.is_scene:
            boxes = [box for box, _ in scenes.boxes_of(db, item.id)]
            return Source(scenes.jpeg_of(db, item.id), boxes=boxes)
        mask = db.execute("SELECT mask FROM cutouts WHERE picture = ?", (item.id,)).fetchone()
        return Source(pictures.crop(db, item.id), mask[0] if mask else b"")


def complete(
    store: Store, item: Underived, derived: Sequence[Cutout], patches: Floats, time: float
) -> None:
    """Store a crop's one cutout, or a scene's patches and the cutout of each of its boxes."""
    with store.transaction(writes=True) as db:
        if not _exists(store, item):
            return
        crops: list[int | None] = [item.id]
        if item.is_scene:
            scenes.set_patches(db, item.id, patches)
            crops = [crop for _, crop in scenes.boxes_of(db, item.id)]
        for crop, cutout in zip(crops, derived, strict=True):
            if crop is not None:
                cutouts.put(db, crop, cutout)
        history.record(db, time, "derive")  # Every learner then reads the store again.


def _exists(store: Store, item: Underived) -> bool:
    table = "scenes" if item.is_scene else "pictures"
    with store.transaction() as db:
        return bool(db.execute(f"SELECT 1 FROM {table} WHERE id = ?", (item.id,)).fetchone())
