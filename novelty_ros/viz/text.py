"""Draw text in any script, with whichever installed font has its characters.

All sizes are in pixels, and `height` is the height of one line.
"""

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

FONT_SIZE, BASELINE, PADDING = 0.76, 0.77, 0.2
"""The font size, the baseline's distance from the top and the side margin, in line heights."""
ASCII = frozenset(map(chr, range(32, 127)))

Face = tuple[str, int] | None
"""A font file and the font's index in it. None is Pillow's built-in font, which covers ASCII."""


class _Run(NamedTuple):
    """A piece of text that is drawn in one font."""

    face: Face
    text: str


def draw_text(
    canvas: Pixels,
    text: str,
    corner: tuple[int, int],
    height: int,
    background: Colour,
    foreground: Colour = BLACK,
) -> None:
    """Draw one line of text on a coloured strip whose top left is at `corner`, as (x, y).

    The strip is moved as far as needed to stay inside the canvas.
    """
    coverage = _render(text, height)
    left, top = (
        max(0, min(corner[0], canvas.shape[1] - coverage.shape[1])),
        max(0, min(corner[1], canvas.shape[0] - height)),
    )
    strip = canvas[top : top + height, left : left + coverage.shape[1]]
    shades = np.linspace(background, foreground, 256).round().astype(np.uint8)
    strip[:] = shades[coverage[: strip.shape[0], : strip.shape[1]]]


def text_width(text: str, height: int) -> int:
    """Return the width of the strip that `draw_text` draws for this text."""
    letters = sum(_font(face, height).getlength(run) for face, run in _split_into_runs(text))
    return math.ceil(letters + 2 * PADDING * height)


def truncate_text(text: str, height: int, width: int) -> str:
    """Return the text as one line that fits `width`, ending in "..." if it was cut."""
    return "".join(wrap_text(text, height, width, 1))


@lru_cache(maxsize=256)
def wrap_text(text: str, height: int, width: int, max_lines: int) -> tuple[str, ...]:
    """Break text into lines that fit `width`, at spaces if possible. Overflow becomes "..."."""
    lines: list[str] = []
    rest = " ".join(text.split())
    while rest and len(lines) < max_lines:
        if text_width(line := rest[: 4 * width // height], height) > width or line != rest:
            end = "..." * (len(lines) == max_lines - 1)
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
def _render(text: str, height: int) -> NDArray[np.uint8]:
    """Return how much the text covers each pixel, from 0 to 255, with shape (height, width)."""
    strip = Image.new("L", (text_width(text, height), height))
    draw, left = ImageDraw.Draw(strip), PADDING * height
    for face, run in _split_into_runs(text):
        draw.text((left, round(BASELINE * height)), run, 255, _font(face, height), anchor="ls")
        left += _font(face, height).getlength(run)
    return np.asarray(strip)


def _split_into_runs(text: str) -> list[_Run]:
    """Split text into as few runs as possible.

    Letters are joined, and laid out from right to left, only within one run.
    """
    text = "".join(c if unicodedata.category(c) not in ("Cc", "Cs") else " " for c in text)
    if text.isascii() or _find_face(text):
        return [_Run(_find_face(text), text)]
    pieces = [piece for word in text.split(" ") for piece in _split_word(word + " ")]
    runs = [_Run(face, "".join(p.text for p in same)) for face, same in groupby(pieces, _face_of)]
    return [*runs[:-1], runs[-1]._replace(text=runs[-1].text[:-1])]


def _split_word(word: str) -> Iterator[_Run]:
    """Yield the word as one run if one font has all of it, or else in smaller pieces."""
    if word.isascii() or _find_face(word):
        yield _Run(_find_face(word), word)
        return
    for is_ascii, letters in groupby(word, str.isascii):
        part = "".join(letters)
        for piece in [part] if is_ascii or _find_face(part) else part:
            # If no font has a character, show its code point, so that labels still differ.
            shown = piece if is_ascii or _find_face(piece) else f"<{ord(piece):X}>"
            yield _Run(_find_face(shown), shown)


def _face_of(run: _Run) -> Face:
    return run.face


def _find_face(text: str) -> Face:
    """Return a font that has every visible character of the text, or None."""
    visible = frozenset(c for c in text if c != " " and unicodedata.category(c) != "Cf")
    # Ask for all of ASCII, so that a caption with a new id or speed needs no new font search.
    return _match_font(visible if visible and visible.isdisjoint(ASCII) else visible | ASCII)


@lru_cache(maxsize=1024)
def _match_font(letters: frozenset[str]) -> Face:
    """Return fontconfig's choice of a font that has all these characters, or None."""
    if not shutil.which("fc-match"):
        return None
    pattern = f"sans:scalable=true:charset={' '.join(f'{ord(c):x}' for c in sorted(letters))}"
    output_format = "--format=%{charset}\n%{index}\n%{color}\n%{file}"
    output = subprocess.run(
        ["fc-match", output_format, pattern], capture_output=True, text=True
    ).stdout
    if not output.strip():
        return None
    charset, index, coloured, file = output.split("\n", 3)
    spans = [[int(end, 16) for end in span.split("-")] for span in charset.split()]
    has_all = all(any(span[0] <= ord(c) <= span[-1] for span in spans) for c in letters)
    return (file, int(index)) if has_all and coloured != "True" else None


@lru_cache(maxsize=64)
def _font(face: Face, height: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    size = round(FONT_SIZE * height)
    return ImageFont.truetype(face[0], size, face[1]) if face else ImageFont.load_default(size)
