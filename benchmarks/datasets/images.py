"""Reads and writes folders of pictures."""

from pathlib import Path

import cv2

from novelty_ros.io.datasets import pictures_in
from novelty_ros.types.arrays import Pixels


def save_image(path: Path, image: Pixels) -> None:
    """Write an RGB or grey image in the format of the path's suffix, and make its folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), image[..., ::-1] if image.ndim == 3 else image)


def pictures_by_class(folder: Path) -> dict[str, list[Path]]:
    """Return the pictures in each subfolder, in the order of the subfolders' names."""
    return {child.name: pictures_in(child) for child in sorted(folder.iterdir())}
