"""Text in any script, in whichever of this computer's fonts has it."""

import math
import shutil
import subprocess
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from novelty_ros.types.arrays import Pixels
from novelty_ros.viz.palette import BLACK, Colour

LETTERS, BASELINE, PADDING = 0.76, 0.77, 0.2
"""As shares of a line's height."""
ASCII = frozenset(map(chr, range(32, 127)))

Face = tuple[str, int] | None
"""A font's file, and its index in that. None is Pillow's own, which has ASCII."""


class _Run(NamedTuple):
    face: Face
    text: str


def draw_text(
    canvas: Pixels,
    text: str,
    corner: tuple[int, int],
    height: int,
    paper: Colour,
    ink: Colour = BLACK,
) -> None:
    """One line on a strip of colour, moved as far as it takes to stay inside the picture."""
    cover = _rendered(text, height)
    left, top = (
        max(0, min(corner[0], canvas.shape[1] - cover.shape[1])),
        max(0, min(corner[1], canvas.shape[0] - height)),
    )
    strip = canvas[top : top + height, left : left + cover.shape[1]]
    shades = np.linspace(paper, ink, 256).round().astype(np.uint8)
    strip[:] = shades[cover[: strip.shape[0], : strip.shape[1]]]


def text_width(text: str, height: int) -> int:
    letters = sum(_font(face, height).getlength(run) for face, run in _runs(text))
    return math.ceil(letters + 2 * PADDING * height)


def shortened(text: str, height: int, width: int) -> str:
    return "".join(wrapped(text, height, width, 1))


@lru_cache(maxsize=256)
def wrapped(text: str, height: int, width: int, most_lines: int) -> tuple[str, ...]:
    """Lines that fit, broken at spaces where there are any. What is left over becomes "..."."""
    lines: list[str] = []
    rest = " ".join(text.split())
    while rest and len(lines) < most_lines:
        if text_width(line := rest[: 4 * width // height], height) > width or line != rest:
            end = "..." * (len(lines) == most_lines - 1)
            while len(line) > 1 and text_width(line + end, height) > width:
                line = line[:-1]
            if not end and " " in line[len(line) // 2 :]:
                line = line.rpartition(" ")[0]
            lines.append(line + end)
        else:
            lines.append(line)
        rest = rest[len(line) :].lstrip()
    return tuple(lines)


@lru_cache(maxsize=256)
def _rendered(text: str, height: int) -> NDArray[np.uint8]:
    """How much of each pixel the ink covers."""
    strip = Image.new("L", (text_width(text, height), height))
    pen, left = ImageDraw.Draw(strip), PADDING * height
    for face, run in _runs(text):
        pen.text((left, round(BASELINE * height)), run, 255, _font(face, height), anchor="ls")
        left += _font(face, height).getlength(run)
    return np.asarray(strip)


def _runs(text: str) -> list[_Run]:
    """As few as can be, since letters join, and run right to left, only within one."""
    text = "".join(c if unicodedata.category(c) not in ("Cc", "Cs") else " " for c in text)
    if text.isascii() or _face(text):
        return [_Run(_face(text), text)]
    pieces = [piece for word in text.split(" ") for piece in _pieces(word + " ")]
    runs = [_Run(face, "".join(p.text for p in same)) for face, same in groupby(pieces, _face_of)]
    return [*runs[:-1], runs[-1]._replace(text=runs[-1].text[:-1])]


def _pieces(word: str) -> Iterator[_Run]:
    if word.isascii() or _face(word):
        yield _Run(_face(word), word)
        return
    for is_ascii, letters in groupby(word, str.isascii):
        part = "".join(letters)
        for piece in [part] if is_ascii or _face(part) else part:
            # Where no font has a letter, its number at least tells one label from another.
            shown = piece if is_ascii or _face(piece) else f"<{ord(piece):X}>"
            yield _Run(_face(shown), shown)


def _face_of(run: _Run) -> Face:
    return run.face


def _face(text: str) -> Face:
    seen = frozenset(c for c in text if c != " " and unicodedata.category(c) != "Cf")
    # All of ASCII, so that a caption with a new id or speed needs no new search.
    return _face_with(seen if seen and seen.isdisjoint(ASCII) else seen | ASCII)


@lru_cache(maxsize=1024)
def _face_with(letters: frozenset[str]) -> Face:
    """fontconfig's choice among those that have them all."""
    if not shutil.which("fc-match"):
        return None
    pattern = f"sans:scalable=true:charset={' '.join(f'{ord(c):x}' for c in sorted(letters))}"
    form = "--format=%{charset}\n%{index}\n%{color}\n%{file}"
    found = subprocess.run(["fc-match", form, pattern], capture_output=True, text=True).stdout
    if not found.strip():
        return None
    charset, index, coloured, file = found.split("\n", 3)
    spans = [[int(end, 16) for end in span.split("-")] for span in charset.split()]
    has_all = all(any(span[0] <= ord(c) <= span[-1] for span in spans) for c in letters)
    return (file, int(index)) if has_all and coloured != "True" else None


@lru_cache(maxsize=64)
def _font(face: Face, height: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    size = round(LETTERS * height)
    return ImageFont.truetype(face[0], size, face[1]) if face else ImageFont.load_default(size)
