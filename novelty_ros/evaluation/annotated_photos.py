"""Write the annotated pictures of `novelty classify --out`."""

import os
from collections.abc import Sequence
from pathlib import Path

from novelty_ros.errors import NoveltyError
from novelty_ros.io.datasets import check_not_a_file
from novelty_ros.pipeline.photo_scenes import InspectedPhoto
from novelty_ros.viz.images import to_jpeg
from novelty_ros.viz.overlay import draw_overlay

SUFFIX = ".annotated.jpg"
"""This is added to a picture's whole name, so that 1.png and 1.jpg give different files."""


class AnnotatedPhotoWriter:
    """A writer of annotated copies of pictures into one folder.

    The copies keep the subfolders in which the pictures differ, so equal names do not collide.
    """

    def __init__(self, out: Path, pictures: Sequence[Path], given: Sequence[Path]) -> None:
        """Plan the files for `pictures`, which were found at the `given` files and folders.

        Raises NoveltyError if a copy would replace an input, or would be an input of the next run.
        """
        check_not_a_file(out)
        folders = {picture: picture.parent.resolve() for picture in pictures}
        shared = os.path.commonpath(list(folders.values()))
        self._files = {
            picture: out / folder.relative_to(shared) / (picture.name + SUFFIX)
            for picture, folder in folders.items()
        }
        inputs = {path.resolve() for path in (*given, *pictures)}
        for file in map(Path.resolve, self._files.values()):
            if clashes := inputs & {file, *file.parents}:
                raise NoveltyError(
                    f"--out {out} would write into the input {min(clashes)}; give another folder"
                )
        out.mkdir(parents=True, exist_ok=True)

    def write(self, photo: InspectedPhoto) -> None:
        """Draw a picture's objects and broken rules, and replace any earlier copy of it."""
        file = self._files[photo.path]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)  # It may be a link, whose target must not change.
        file.write_bytes(to_jpeg(draw_overlay(photo.image, photo.scene, photo.verdicts)))
