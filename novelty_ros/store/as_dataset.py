"""Reads a store's lessons as pictures with labelled boxes, for an export as a data set."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from novelty_ros.store import cutouts, scenes
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Box


class StoredScene(NamedTuple):
    """A whole picture, which is background apart from its boxes."""

    jpeg: bytes
    examples: list[tuple[str, Box]]
    ignored: list[tuple[str | None, Box]]
    """The boxes that are no example now, each with its label if it has one."""


class StoredCrop(NamedTuple):
    """An example that is in none of the stored scenes."""

    jpeg: bytes
    labels: list[str]
    mask: bytes
    """Its `Cutout.mask`, which is empty if it has none."""


def read(store: Store) -> Iterator[StoredScene | StoredCrop]:
    """Yield the background pictures, and then the other examples that people taught.

    A picture that was taught several times has the boxes of its latest lesson. Each picture is
    read in its own transaction, so that a running learner can write in between.
    """
    labels: dict[bytes, list[str]] = defaultdict(list)
    picture_ids = {}
    with store.transaction() as db:
        query = "SELECT hash, id, label FROM examples CROSS JOIN pictures ON id = picture"
        for digest, picture, label in db.execute(f"{query} ORDER BY lesson, id"):
            labels[digest].append(label)
            picture_ids[digest] = picture
        query = f"SELECT MAX(scenes.id) FROM {scenes.ACTIVE} GROUP BY hash ORDER BY 1"
        scene_ids = [scene for (scene,) in db.execute(query)]
    for scene_id in scene_ids:
        with store.transaction() as db:
            if not db.execute("SELECT 1 FROM scenes WHERE id = ?", (scene_id,)).fetchone():
                continue
            scene = scenes.get(db, scene_id)
        examples, ignored = [], []
        for box, label, crop in zip(scene.boxes, scene.labels, scene.crops, strict=True):
            if crop in labels:
                examples += [(current, box) for current in labels[crop]]
                picture_ids.pop(crop, None)
            else:
                ignored.append((label or None, box))
        yield StoredScene(scene.jpeg, list(dict.fromkeys(examples)), ignored)
    for digest, picture in picture_ids.items():
        with store.transaction() as db:
            crop_jpeg, mask = store.crop(digest), cutouts.mask_of(db, picture)
        yield StoredCrop(crop_jpeg, labels[digest], mask)
