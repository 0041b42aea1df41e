"""The pictures that a command is pointed at."""

import re
from pathlib import Path

from novelty_ros.errors import NoveltyError
from novelty_ros.progress import Reporter
from novelty_ros.types.labels import label_of_folder


def pictures_at(path: Path) -> list[Path]:
    if not path.exists():
        raise NoveltyError(f"{path} does not exist")
    pictures = pictures_in(path) if path.is_dir() else [path]
    if not pictures:
        raise NoveltyError(f"{path} has no pictures")
    return pictures


def labelled_pictures(folder: Path, reporter: Reporter) -> dict[Path, str]:
    """Checks every label first, so that a bad one changes nothing."""
    if not folder.is_dir():
        raise NoveltyError(f"{folder} is not a folder")
    examples: dict[Path, str] = {}
    for entry in sorted(folder.iterdir()):
        if entry.is_dir() and not entry.name.startswith(".") and (pictures := pictures_in(entry)):
            try:
                examples |= dict.fromkeys(pictures, label_of_folder(entry.name))
            except NoveltyError as error:
                raise NoveltyError(f"rename the folder {entry}: {error}") from error
    if not examples:
        raise NoveltyError(f"{folder} has no subfolder with pictures; use {folder}/LABEL/1.jpg")
    if loose := [path for path in pictures_in(folder) if path.parent == folder]:
        reporter.say(
            f"left out {len(loose)} pictures that are in no label's subfolder, such as {loose[0]}"
        )
    return examples


PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def pictures_in(folder: Path) -> list[Path]:
    """The pictures at any depth but hidden ones, with frame2 before frame10."""

    def reading_order(path: Path) -> list[str | float]:
        pieces = re.split(r"(\d+(?:\.\d+)?)", str(path))
        return [float(piece) if index % 2 else piece for index, piece in enumerate(pieces)]

    pictures = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in PICTURE_SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    return sorted(sorted(pictures), key=reading_order)
