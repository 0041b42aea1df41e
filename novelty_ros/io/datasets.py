"""Check the folders that a command is given, and find the picture files in them."""

import re
from collections.abc import Collection
from pathlib import Path

from novelty_ros.errors import NoveltyError
from novelty_ros.progress import Reporter
from novelty_ros.types.labels import label_of_folder

PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
SPLITS = {
    "train": r"train(ing)?",
    "val": r"val(id|idation)?",
    "test": r"test(ing)?",
}
"""A pattern for the ways in which each split of a data set is spelled."""
PICTURE_FOLDERS = {"images", "jpegimages", "imgs", "obj_train_data"}
ANNOTATION_FOLDERS = {"labels", "annotations"}


def pictures_at(path: Path) -> list[Path]:
    """Return a file itself, or the pictures in a folder. Raises NoveltyError if there are none."""
    if not path.exists():
        raise NoveltyError(f"{path} does not exist")
    pictures = pictures_in(path) if path.is_dir() else [path]
    if not pictures:
        raise NoveltyError(f"{path} has no pictures")
    return pictures


def labelled_pictures(
    folder: Path, reporter: Reporter, split: str | None = None
) -> dict[Path, str]:
    """Return each picture's label, which is the name of its subfolder of `folder`.

    All labels are checked here, so that a bad one is refused before anything is learned. If the
    subfolders are a data set's splits, the labels are those of `split`, by default train.
    """
    if not folder.is_dir():
        raise NoveltyError(f"{folder} is not a folder")
    if (splits := _split_folders(folder)) or split:
        if not (chosen := splits.get(split_name(split or "train") or "")):
            hint = f"; it has {', '.join(splits)}" if splits else ""
            raise NoveltyError(f"{folder} has no split called {split or 'train'!r}{hint}")
        reporter.say(f"reading the split {chosen.name!r} of {folder}")
        folder = chosen
    examples: dict[Path, str] = {}
    for entry in subfolders(folder):
        if pictures := pictures_in(entry):
            try:
                examples |= dict.fromkeys(pictures, label_of_folder(entry.name))
            except NoveltyError as error:
                raise NoveltyError(f"rename the folder {entry}: {error}") from error
    if not examples:
        raise NoveltyError(f"{folder} has no subfolder with pictures; use {folder}/LABEL/1.jpg")
    _check_not_a_layout(folder, examples)
    if unlabelled := [path for path in pictures_in(folder) if path.parent == folder]:
        reporter.say(
            f"left out {len(unlabelled)} pictures that are in no label's subfolder, "
            f"such as {unlabelled[0]}"
        )
    return examples


def split_name(name: str) -> str | None:
    """Return train, val or test for a name such as valid or train2017, and None for any other."""
    return next((s for s in SPLITS if re.fullmatch(SPLITS[s] + r"(20\d\d)?", name.lower())), None)


def is_layout_name(name: str) -> bool:
    """Return whether data sets give this name to a folder, such as images or train."""
    return bool(split_name(name)) or name.lower() in PICTURE_FOLDERS | ANNOTATION_FOLDERS


def _split_folders(folder: Path) -> dict[str, Path]:
    """Return the subfolders that are splits with their own folders for labels, by their split."""
    entries = subfolders(folder)
    splits = {
        name: entry
        for entry in entries
        if (name := split_name(entry.name))
        and {picture.parent == entry for picture in pictures_in(entry)} == {False}
    }
    return splits if len(splits) > 1 or len(entries) == 1 else {}


def _check_not_a_layout(folder: Path, examples: Collection[Path]) -> None:
    """Raise NoveltyError if the subfolders are those of a data set, and so name no labels.

    One folder of pictures called train may well show a train, and so may one among other labels.
    """
    places = {picture.relative_to(folder).parts[:-1] for picture in examples}
    names = sorted({place[0] for place in places})
    is_one_label = places == {(names[0],)} and split_name(names[0])
    if all(map(is_layout_name, names)) and not is_one_label:
        raise NoveltyError(
            f"{folder} seems to be a data set, and not to show the labels {', '.join(names)}; "
            "give its annotation file, or the folder that has a subfolder for each label"
        )


def subfolders(folder: Path) -> list[Path]:
    """Return the folders in a folder, except hidden ones. There are none if it does not exist."""
    return sorted(
        path
        for path in folder.glob("*")
        if path.is_dir() and not path.name.startswith((".", "__MACOSX"))
    )


def pictures_in(folder: Path) -> list[Path]:
    """Return the pictures at any depth of a folder, except hidden ones.

    They are in natural order, so frame2 comes before frame10.
    """

    def natural_order(path: Path) -> list[str | float]:
        pieces = re.split(r"(\d+(?:\.\d+)?)", str(path))
        return [float(piece) if index % 2 else piece for index, piece in enumerate(pieces)]

    pictures = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in PICTURE_SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    return sorted(sorted(pictures), key=natural_order)


def check_not_a_file(out: Path) -> None:
    """Raise NoveltyError if the folder for a command's output is an existing file."""
    if out.exists() and not out.is_dir():
        raise NoveltyError(f"--out is the file {out}; give a folder")
