"""Draw many crops on one image: the groups of unknown objects, or the suspects of an audit."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from novelty_ros.types.arrays import Pixels
from novelty_ros.types.embeddings import UnknownGroup
from novelty_ros.viz.images import to_jpeg
from novelty_ros.viz.palette import GREY, ORANGE
from novelty_ros.viz.text import draw_text

THUMBNAIL_SIDE, CAPTION_HEIGHT, GAP = 72, 22, 6
"""Sizes in pixels."""
GROUP_TILE = np.array([CAPTION_HEIGHT + 2 * THUMBNAIL_SIDE + GAP, 2 * THUMBNAIL_SIDE + GAP])
"""The height and width in pixels of one group: a caption above 2 x 2 thumbnails."""
MIN_COLUMNS = 4
BACKGROUND_GREY = 32
"""The sheet's grey level, from 0 to 255."""


def draw_contact_sheet(groups: Sequence[UnknownGroup]) -> Pixels:
    """Return an RGB image that shows each group's id and up to four of its views."""
    columns = max(MIN_COLUMNS, math.ceil(math.sqrt(len(groups))))
    rows = max(1, math.ceil(len(groups) / columns))
    sheet = np.full((*(GROUP_TILE * (rows, columns) + GAP), 3), BACKGROUND_GREY, np.uint8)
    if not groups:
        draw_text(sheet, "no unknown is waiting", (GAP, GAP), CAPTION_HEIGHT, GREY)
    for index, group in enumerate(groups):
        top, left = map(int, GROUP_TILE * divmod(index, columns) + GAP)
        shown = group.views[:: max(len(group.views) // 4, 1)][:4]
        for number, view in enumerate(shown):
            row, column = divmod(number, 2)
            _paste_thumbnail(
                sheet[
                    top + CAPTION_HEIGHT + row * THUMBNAIL_SIDE :, left + column * THUMBNAIL_SIDE :
                ],
                view.jpeg,
            )
        draw_text(sheet, f"group {group.id}", (left, top), CAPTION_HEIGHT - 1, ORANGE)
    return sheet


def draw_suspects(suspects: Sequence[tuple[str, str, Sequence[bytes]]]) -> Pixels:
    """Return an RGB image with one tile for each suspect of an audit.

    A suspect is the text above, the text below, and one or two JPEG crops to go between them.
    """
    tile = np.array([2 * CAPTION_HEIGHT + THUMBNAIL_SIDE + 2 * GAP, 4 * THUMBNAIL_SIDE + GAP])
    columns = math.ceil(math.sqrt(len(suspects) / 3))
    size = tile * (math.ceil(len(suspects) / columns), columns) + GAP
    sheet = np.full((*size, 3), BACKGROUND_GREY, np.uint8)
    for index, (above, below, crops) in enumerate(suspects):
        top, left = map(int, tile * divmod(index, columns) + GAP)
        cell = sheet[top : top + tile[0] - GAP, left : left + tile[1] - GAP].copy()
        for number, jpeg in enumerate(crops):
            _paste_thumbnail(cell[CAPTION_HEIGHT:, number * (THUMBNAIL_SIDE + GAP) :], jpeg)
        draw_text(cell, above, (0, 0), CAPTION_HEIGHT - 1, ORANGE)
        draw_text(
            cell,
            below,
            (THUMBNAIL_SIDE + GAP, CAPTION_HEIGHT + THUMBNAIL_SIDE),
            CAPTION_HEIGHT - 1,
            GREY,
        )
        sheet[top : top + len(cell), left : left + cell.shape[1]] = cell
    return sheet


def save_contact_sheet(sheet: Pixels, path: Path) -> None:
    """Save the sheet as a JPEG file, atomically, and readable only by its owner."""
    temporary = path.with_name(f"{path.name}.part")
    temporary.touch(mode=0o600)
    temporary.write_bytes(to_jpeg(sheet))
    temporary.replace(path)


def _paste_thumbnail(region: Pixels, jpeg: bytes) -> None:
    """Draw a JPEG as a thumbnail at the region's top left. One that cannot be read is skipped."""
    crop = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_REDUCED_COLOR_2)
    if crop is not None:
        height, width = (
            max(side * THUMBNAIL_SIDE // max(crop.shape[:2]), 1) for side in crop.shape[:2]
        )
        small = cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
        region[:height, :width] = small[..., ::-1]
