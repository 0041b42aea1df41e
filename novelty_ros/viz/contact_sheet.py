"""Many crops on one picture: the groups of unknowns, or the suspects of an audit."""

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

THUMBNAIL, CAPTION, GAP = 72, 22, 6
TILE = np.array([CAPTION + 2 * THUMBNAIL + GAP, 2 * THUMBNAIL + GAP])
LEAST_COLUMNS = 4
PAPER = 32


def draw_contact_sheet(groups: Sequence[UnknownGroup]) -> Pixels:
    """Up to four views of each."""
    columns = max(LEAST_COLUMNS, math.ceil(math.sqrt(len(groups))))
    rows = max(1, math.ceil(len(groups) / columns))
    sheet = np.full((*(TILE * (rows, columns) + GAP), 3), PAPER, np.uint8)
    if not groups:
        draw_text(sheet, "no unknown is waiting", (GAP, GAP), CAPTION, GREY)
    for place, group in enumerate(groups):
        top, left = map(int, TILE * divmod(place, columns) + GAP)
        shown = group.views[:: max(len(group.views) // 4, 1)][:4]
        for number, view in enumerate(shown):
            row, column = divmod(number, 2)
            _paste(sheet[top + CAPTION + row * THUMBNAIL :, left + column * THUMBNAIL :], view.jpeg)
        draw_text(sheet, f"group {group.id}", (left, top), CAPTION - 1, ORANGE)
    return sheet


def draw_suspects(suspects: Sequence[tuple[str, str, Sequence[bytes]]]) -> Pixels:
    """Each is a line above, a line below, and one or two crops between them."""
    tile = np.array([2 * CAPTION + THUMBNAIL + 2 * GAP, 4 * THUMBNAIL + GAP])
    columns = math.ceil(math.sqrt(len(suspects) / 3))
    size = tile * (math.ceil(len(suspects) / columns), columns) + GAP
    sheet = np.full((*size, 3), PAPER, np.uint8)
    for place, (above, below, crops) in enumerate(suspects):
        top, left = map(int, tile * divmod(place, columns) + GAP)
        ours = sheet[top : top + tile[0] - GAP, left : left + tile[1] - GAP].copy()
        for number, jpeg in enumerate(crops):
            _paste(ours[CAPTION:, number * (THUMBNAIL + GAP) :], jpeg)
        draw_text(ours, above, (0, 0), CAPTION - 1, ORANGE)
        draw_text(ours, below, (THUMBNAIL + GAP, CAPTION + THUMBNAIL), CAPTION - 1, GREY)
        sheet[top : top + len(ours), left : left + ours.shape[1]] = ours
    return sheet


def save_contact_sheet(sheet: Pixels, path: Path) -> None:
    """For its owner's eyes alone, and never half written."""
    unfinished = path.with_name(f"{path.name}.part")
    unfinished.touch(mode=0o600)
    unfinished.write_bytes(to_jpeg(sheet))
    unfinished.replace(path)


def _paste(corner: Pixels, jpeg: bytes) -> None:
    crop = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_REDUCED_COLOR_2)
    if crop is not None:
        height, width = (max(side * THUMBNAIL // max(crop.shape[:2]), 1) for side in crop.shape[:2])
        small = cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
        corner[:height, :width] = small[..., ::-1]
