"""Read Pascal VOC, which has one XML file for each picture.

Its pixels are counted from 1, and a box includes both of its ends. So a box from xmin = 1 to
xmax = W covers the whole width.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from novelty_ros.errors import NoveltyError
from novelty_ros.io.annotations.entries import (
    Entry,
    LabelledBox,
    label_at,
    portable_path,
    read_lines,
)
from novelty_ros.io.datasets import PICTURE_SUFFIXES
from novelty_ros.types.box import Box

ANNOTATION_FOLDERS = ("Annotations", "annotations", ".")
"""Where the XML files of a data set's folder may be."""
PICTURE_FOLDERS = (".", "../JPEGImages", "../images")
"""Where a picture may be, starting at the folder of its XML file."""
FLAGS = {"": False, "0": False, "false": False, "unspecified": False, "1": True, "true": True}


def voc_files(folder: Path) -> list[Path]:
    """Return the XML files of a data set's folder. There are none if it has another format."""
    for name in ANNOTATION_FOLDERS:
        files = (folder / name).glob("*.[xX][mM][lL]")
        if visible := sorted(file for file in files if not file.name.startswith(".")):
            return visible
    return []


def voc_splits(folder: Path) -> dict[str, Path]:
    """Return the file that lists the pictures of each split, by the split's name."""
    return {file.stem: file for file in sorted(folder.glob("ImageSets/Main/*.txt"))}


def read_voc(files: Sequence[Path], listing: Path | None = None) -> list[Entry]:
    """Return an entry for each XML file, or only for those that a split's `listing` names."""
    if listing:
        by_name = {file.stem: file for file in files}
        names = dict.fromkeys(filter(None, read_lines(listing)))
        if missing := [name for name in names if name not in by_name]:
            raise NoveltyError(f"{listing} names {missing[0]!r}, which has no XML file")
        files = [by_name[name] for name in names]
    return [_read_file(file) for file in files]


def _read_file(path: Path) -> Entry:
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise NoveltyError(f"{path}: not valid XML: {error}") from error
    if root.tag != "annotation":
        raise NoveltyError(f"{path} is not Pascal VOC: it starts with <{root.tag}>")
    # Only direct children are objects. A <part> inside one, such as a hand, is not.
    boxes = [
        _read_object(element, f"{path}: object {number}")
        for number, element in enumerate(root.findall("object"), start=1)
    ]
    width, height = (
        _number(root, tag, str(path)) if root.findtext(tag) else 0
        for tag in ("size/width", "size/height")
    )
    picture = _find_picture(path, portable_path(root.findtext("filename", "")).name)
    return Entry(picture, path, boxes, (width, height) if width and height else None)


def _read_object(element: ElementTree.Element, place: str) -> LabelledBox:
    xmin, ymin, xmax, ymax = (
        _number(element, f"bndbox/{tag}", place) for tag in ("xmin", "ymin", "xmax", "ymax")
    )
    if xmax < xmin or ymax < ymin:
        raise NoveltyError(f"{place}: xmax or ymax is less than xmin or ymin")
    if (flag := element.findtext("difficult", "").strip().lower()) not in FLAGS:
        raise NoveltyError(f"{place}: <difficult> is {flag[:40]!r}; use 0 or 1")
    # Many labelling programs count from 0. That must not put a box's edge outside the picture.
    left, top = max(xmin - 1, 0.0), max(ymin - 1, 0.0)
    label = label_at(place, element.findtext("name", ""))
    return LabelledBox(label, Box(left, top, xmax - left, ymax - top), difficult=FLAGS[flag])


def _number(element: ElementTree.Element, tag: str, place: str) -> float:
    if (text := element.findtext(tag)) is None:
        raise NoveltyError(f"{place}: <{tag}> is missing")
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise NoveltyError(f"{place}: <{tag}> is {text[:40]!r}, which is not a number")


def _find_picture(path: Path, stated_name: str) -> Path:
    """Return the picture with the XML file's own name, or else the one that the file names.

    The own name comes first, because <filename> is out of date once both files were renamed.
    """
    suffixes = [Path(stated_name).suffix, *sorted(PICTURE_SUFFIXES)]
    names = [path.stem + case for suffix in suffixes for case in (suffix, suffix.upper())]
    for name in [*names, stated_name]:
        for folder in PICTURE_FOLDERS:
            if (picture := path.parent / folder / name).is_file():
                return picture if folder == "." else picture.parent.resolve() / name
    raise NoveltyError(
        f"{path}: its picture {stated_name or path.stem} is not beside it, nor in ../JPEGImages"
    )
