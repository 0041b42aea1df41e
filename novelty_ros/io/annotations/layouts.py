"""Tell a data set's folder from a folder for each label, and find its splits and annotations."""

import re
from collections.abc import Iterator
from pathlib import Path

from novelty_ros.io.annotations.yolo import data_yaml_in
from novelty_ros.io.datasets import is_layout_name, split_name, subfolders

SIGNS = {
    ".json": rb'"(bbox|annotations|file_name|shapes|coordinates)"\s*:',
    ".xml": rb"<annotations?[\s>]",
    ".txt": rb"(?m)^\W{0,3}\d+([ \t]+[-+\d.eE]*\.[-+\d.eE]*){4}|\.\w{3,4} (\d+,){4}\d+",
    ".csv": rb"(?i)x_?min",
}
"""A pattern that the start of a file of boxes has, by its suffix. Not all of these can be read."""
SNIFFED_BYTES = 65536


def is_dataset(path: Path) -> bool:
    """Return whether a path is meant as a data set with boxes, and not as a folder for each label.

    Several folders with ordinary names are labels, even if their pictures have annotation files.
    """
    if not path.is_dir():
        return path.exists()
    if data_yaml_in(path):
        return True
    if not (annotations := next(annotation_files(path), None)):
        return False
    folders = subfolders(path)
    is_laid_out = any(is_layout_name(folder.name) for folder in folders)
    return annotations.parent == path or is_laid_out or len(folders) == 1


def annotation_files(folder: Path, pattern: str = "**/*") -> Iterator[Path]:
    """Yield the files that seem to hold boxes, except hidden ones. The highest come first."""
    files = (
        file
        for file in folder.glob(pattern)
        if file.suffix.lower() in SIGNS
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        and file.is_file()
    )
    for file in sorted(files, key=lambda file: (len(file.parts), file)):
        with file.open("rb") as opened:
            # Without its zeros, UTF-16 text matches too, and its reader can then refuse it.
            start = opened.read(SNIFFED_BYTES).replace(b"\0", b"")
        if re.search(SIGNS[file.suffix.lower()], start):
            yield file


def coco_files(folder: Path) -> list[Path]:
    """Return the JSON files of a data set's folder, without COCO's captions and keypoints."""
    files = [*annotation_files(folder, "*.json"), *annotation_files(folder, "annotations/*.json")]
    return [file for file in files if file.name.startswith("instances")] or files


def by_split(paths: list[Path]) -> dict[str, Path]:
    """Return the files or folders that are named after a split, such as instances_val2017.json."""
    named = [(split_name(path.stem.rpartition("_")[2]), path) for path in paths]
    names = [name for name, _ in named]
    return {name: path for name, path in named if name and names.count(name) == 1}
