"""Read a data set of pictures with labelled boxes: COCO, YOLO or Pascal VOC.

Boxes refer to a picture as a viewer shows it, which is after its EXIF rotation.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.io.annotations.coco import read_coco
from novelty_ros.io.annotations.entries import Entry, LabelledBox
from novelty_ros.io.annotations.layouts import (
    annotation_files,
    by_split,
    coco_files,
    is_dataset,
)
from novelty_ros.io.annotations.voc import read_voc, voc_files, voc_splits
from novelty_ros.io.annotations.yolo import (
    data_yaml_in,
    load_data_yaml,
    read_yolo_folder,
    read_yolo_split,
)
from novelty_ros.io.datasets import split_name, subfolders
from novelty_ros.io.decoding import decode_file
from novelty_ros.progress import Reporter, SkippedItems
from novelty_ros.types.box import Box

__all__ = [
    "Dataset",
    "LabelledBox",
    "LabelledPicture",
    "annotation_files",
    "is_dataset",
    "read_dataset",
]


class LabelledPicture(NamedTuple):
    """A picture file, and its boxes in the pixels that `decode_file` gives."""

    path: Path
    boxes: tuple[LabelledBox, ...]
    close_up: bool = False
    """See `Entry.close_up`."""


class Dataset(NamedTuple):
    """The readable pictures of a data set."""

    pictures: list[LabelledPicture]
    skipped: int
    """How many pictures were left out because they cannot be decoded."""


def read_dataset(
    path: Path,
    reporter: Reporter = Reporter(),
    *,
    split: str | None = None,
    default_splits: Sequence[str] = ("val", "test", "train"),
) -> Dataset:
    """Read a COCO JSON file, a YOLO data.yaml, a Pascal VOC XML file, or a folder of any of them.

    If the data set has splits, this reads `split`, or else the first of `default_splits` that it
    has. Every picture is decoded once, so that a fault is found before any slow work starts.
    Raises NoveltyError, which names the file and the cause, if the annotations are wrong.
    """
    entries = _read_entries(path, split, default_splits, reporter)
    if missing := [entry for entry in entries if not entry.picture.is_file()]:
        raise NoveltyError(
            f"{missing[0].source}: the picture {missing[0].picture} does not exist "
            f"({len(missing)} of {len(entries)} are missing)"
        )
    pictures, skipped = [], SkippedItems(reporter)
    for entry in reporter.progress(entries, "Checking", len(entries)):
        try:
            pictures.append(_fit_to_picture(entry, reporter))
        except BrokenFrameError as error:
            skipped.add(error)
    if not pictures:
        raise NoveltyError(f"{path} has no picture that can be read")
    if unnamed := [one for picture in pictures for one in picture.boxes if not one.has_label]:
        reporter.say(
            f"{unnamed[0].label!r} names a state and cannot be a label, so {len(unnamed)} such "
            "boxes are neither examples nor background"
        )
    return Dataset(pictures, skipped.count)


def _read_entries(
    path: Path, split: str | None, default_splits: Sequence[str], reporter: Reporter
) -> list[Entry]:
    """Recognise the format, and call its reader."""

    def choose_split(available: Collection[str]) -> str | None:
        named = split if split in available else split and split_name(split)
        if split and named not in available:
            hint = f"; it has {', '.join(list(available)[:10])}" if available else ""
            raise NoveltyError(f"{path} has no split called {split!r}{hint}")
        if chosen := named or next((name for name in default_splits if name in available), None):
            reporter.say(f"reading the split {chosen!r} of {path}")
        return chosen

    if not path.exists():
        raise NoveltyError(f"{path} does not exist")
    path = data_yaml_in(path) or path
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        data = load_data_yaml(path)
        if chosen := choose_split(data.splits):
            return read_yolo_split(path, data, chosen, reporter)
        if data.splits:
            raise NoveltyError(f"{path}: choose one of the splits {', '.join(data.splits)}")
        return read_yolo_folder(path.parent, reporter)
    if files := voc_files(path):
        listings = voc_splits(path)
        chosen = choose_split(listings)
        return read_voc(files, listings[chosen] if chosen else None)
    if path.is_dir():
        parts = coco_files(path) or subfolders(path / "images") or subfolders(path)
        if (splits := by_split(parts)) and (chosen := choose_split(splits)):
            return _read_entries(splits[chosen], None, (), reporter)
        if len(parts) == 1 and _holds_the_dataset(parts[0]):
            return _read_entries(parts[0], split, default_splits, reporter)
        if parts and parts[0].is_file():
            names = ", ".join(file.name for file in parts[:10])
            raise NoveltyError(f"{path} has several JSON files; give one of {names}")
    choose_split(())
    if path.is_dir():
        return read_yolo_folder(path, reporter)
    if suffix == ".json":
        return read_coco(path)
    if suffix == ".xml":
        return read_voc([path])
    raise NoveltyError(
        f"{path} is not a data set; give a COCO JSON file, a YOLO data.yaml or folder, or a "
        "Pascal VOC folder"
    )


def _holds_the_dataset(part: Path) -> bool:
    """Return whether a folder's only part is a COCO file, or the folder of an unpacked archive."""
    return part.is_file() or (not part.is_symlink() and any(annotation_files(part)))


def _fit_to_picture(entry: Entry, reporter: Reporter) -> LabelledPicture:
    """Return the entry with its boxes in pixels, after checking them against the picture."""
    whole = Box.around(decode_file(entry.picture))
    width, height = whole.width, whole.height
    if entry.size and entry.size != (width, height):
        # Programs differ in whether they rotate the boxes, so a guess could misplace all of them.
        hint = "; save it without EXIF rotation, the way up that it was labelled"
        raise NoveltyError(
            f"{entry.source} says that {entry.picture} is {entry.size[0]:g} x {entry.size[1]:g} "
            f"pixels, but it is {width:g} x {height:g}{hint * (entry.size == (height, width))}"
        )
    boxes = []
    for labelled in entry.boxes:
        box = labelled.box
        if entry.normalised:
            box = Box(box.left * width, box.top * height, box.width * width, box.height * height)
            # The fractions were rounded, which would otherwise make some crops a pixel larger.
            box = Box(*(round(side, 2) for side in box))
        described = f"{entry.source}: a box of {labelled.label!r} in {entry.picture.name}"
        if box.width <= 0 or box.height <= 0:  # Even COCO's own files have a few of these.
            reporter.say(f"{described} has no area, and is left out")
        elif not box.intersection(whole).area:
            raise NoveltyError(f"{described} lies outside the picture")
        else:
            boxes.append(labelled._replace(box=box))
    return LabelledPicture(entry.picture, tuple(boxes), entry.close_up)
