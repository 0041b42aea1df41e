"""The values that the reader of each format gives, and the checks that all formats share."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from novelty_ros.errors import NoveltyError
from novelty_ros.types.box import Box
from novelty_ros.types.labels import RESERVED_LABELS, checked_label, label_key


class LabelledBox(NamedTuple):
    """A box that a person has drawn and labelled."""

    label: str
    box: Box
    crowd: bool = False
    """COCO's `iscrowd`: the box covers any number of objects, which are not labelled one by one."""
    difficult: bool = False
    """Pascal VOC's `difficult`: the box is one object, which is too hard to be required."""

    @property
    def has_label(self) -> bool:
        """False if its class is named after a state, such as unknown, and cannot be taught."""
        return label_key(self.label) not in RESERVED_LABELS

    @property
    def ignored(self) -> bool:
        """Whether the box is neither an example nor background, and so counts for nothing."""
        return self.crowd or self.difficult or not self.has_label


class Entry(NamedTuple):
    """What an annotation file says about one picture, before the picture has been opened."""

    picture: Path
    source: Path
    """The annotation file, for messages."""
    boxes: Sequence[LabelledBox]
    size: tuple[float, float] | None = None
    """The picture's width and height in pixels, if the file states them."""
    normalised: bool = False
    """True if the boxes are in fractions of the picture's width and height, and not in pixels."""
    close_up: bool = False
    """True for a crop that a store has exported. What lies around its box is not background."""


def label_at(place: str | Path, text: str) -> str:
    """Return a class's name as a label. If it cannot be one, the error starts with `place`."""
    if label_key(text) in RESERVED_LABELS:
        return label_key(text)
    try:
        return checked_label(text)
    except NoveltyError as error:
        raise NoveltyError(f"{place}: {error}") from error


def portable_path(text: str) -> Path:
    """Return a path from an annotation file, which may have been written on Windows."""
    return Path(text.strip().replace("\\", "/"))


def read_lines(path: Path) -> list[str]:
    """Return the lines of a UTF-8 text file, without the white space at their ends."""
    try:
        return [line.strip() for line in path.read_text(encoding="utf-8-sig").split("\n")]
    except UnicodeDecodeError as error:
        raise NoveltyError(f"{path} is not UTF-8 text") from error
