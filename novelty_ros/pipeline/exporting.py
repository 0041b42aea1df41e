"""Write a store's lessons as a COCO data set, as `novelty store export --format coco` does."""

from pathlib import Path

from novelty_ros.errors import NoveltyError
from novelty_ros.io.annotations.coco import is_exported, write_coco
from novelty_ros.io.annotations.entries import Entry, LabelledBox
from novelty_ros.io.decoding import decode_compressed
from novelty_ros.progress import Reporter
from novelty_ros.store import as_dataset
from novelty_ros.store.as_dataset import StoredCrop, StoredScene
from novelty_ros.store.opening import open_existing
from novelty_ros.store.pictures import file_name
from novelty_ros.types.box import Box
from novelty_ros.types.mask import Mask
from novelty_ros.types.scene import State

ANNOTATIONS, IMAGES = "annotations.json", "images"


def export_coco(store_path: Path, folder: Path, reporter: Reporter) -> list[Entry]:
    """Write the pictures and then their annotations, and return them. The store is only read."""
    path, entries = folder / ANNOTATIONS, []
    if path.exists() and not is_exported(path):
        raise NoveltyError(f"{path} is not from an earlier export; give another folder")
    with open_existing(store_path, read_only=True) as store:
        for parent in (folder, folder / IMAGES):
            parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for stored in reporter.progress(as_dataset.read(store), "Exporting", None):
            (file := folder / IMAGES / file_name(stored.jpeg)).write_bytes(stored.jpeg)
            shape = decode_compressed(stored.jpeg).shape
            boxes, close_up = _boxes(stored, shape), isinstance(stored, StoredCrop)
            entries.append(Entry(file, path, boxes, (shape[1], shape[0]), close_up=close_up))
    write_coco(path, entries)
    return entries


def _boxes(stored: StoredScene | StoredCrop, shape: tuple[int, ...]) -> list[LabelledBox]:
    if isinstance(stored, StoredCrop):
        mask = Mask.from_png(stored.mask, shape)
        box = mask.box if mask else Box(0, 0, shape[1], shape[0])
        return [LabelledBox(label, box) for label in stored.labels]
    return [LabelledBox(label, box) for label, box in stored.examples] + [
        LabelledBox(label or State.UNKNOWN.value, box, crowd=True) for label, box in stored.ignored
    ]
