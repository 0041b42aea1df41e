"""A whole recording on one picture: novelty as a curve, and under it a band for each row."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from novelty_ros.types.arrays import Doubles, Pixels
from novelty_ros.viz.palette import BLACK, GREY, ORANGE, RULE_COLOURS, WHITE, Colour
from novelty_ros.viz.text import draw_text, shortened, text_width

LINE, GAP = 22, 6
LEFT, WIDTH, RIGHT = 280, 960, 40
CURVE = 160
MOST_ROWS = 60
LONGEST_FRAME = 2.0
"""Seconds for which a frame's colour goes on into a gap."""


class Row(NamedTuple):
    name: str
    colours: Sequence[tuple[Colour, Doubles]]
    """Each with a number a frame, over 0 where it applies. A later one covers an earlier."""


def draw_timeline(
    times: Doubles, novelty: Doubles, rows: Sequence[Row], marks: Sequence[tuple[float, str]] = ()
) -> Pixels:
    """`times` are seconds from 0. `marks` are moments to point out, each with its words."""
    rows, left_out = rows[:MOST_ROWS], len(rows) - MOST_ROWS
    top, pitch = LINE + GAP, LINE + GAP
    bottom = top + CURVE + GAP + len(rows) * pitch
    canvas = np.full((bottom + 2 * pitch, LEFT + WIDTH + RIGHT, 3), 255, np.uint8)
    steps = np.diff(times)
    lasts = np.minimum(np.append(steps, np.median(steps) if len(steps) else 1), LONGEST_FRAME)
    span = max(times[-1] + lasts[-1], 0.1)
    starts, ends = ((LEFT + WIDTH * at / span).astype(int) for at in (times, times + lasts))

    for second in _ticks(span):
        x, label = round(LEFT + WIDTH * second / span), f"{second:g} s"
        cv2.line(canvas, (x, top), (x, bottom), (230, 230, 230))
        draw_text(canvas, label, (x - text_width(label, LINE) // 2, bottom), LINE, WHITE)
    _draw_curve(canvas, top, starts, ends, novelty)
    for number, row in enumerate(rows):
        y = top + CURVE + GAP + number * pitch
        draw_text(canvas, shortened(row.name, LINE, LEFT - GAP), (0, y), LINE, WHITE)
        for colour, amounts in row.colours:
            canvas[y : y + LINE, _covered(starts[amounts > 0], ends[amounts > 0])] = colour
    for second, words in marks:
        x = round(LEFT + WIDTH * min(second / span, 1))
        draw_text(canvas, shortened(words, LINE, LEFT), (x, 0), LINE, WHITE)
        cv2.line(canvas, (x, 0), (x, bottom), BLACK)

    x = LEFT
    for state, colour in RULE_COLOURS.items():
        draw_text(canvas, f"rule {state.value}", (x, bottom + pitch), LINE, colour)
        x += text_width(f"rule {state.value}", LINE) + GAP
    if left_out > 0:
        draw_text(canvas, f"and {left_out} more rows", (0, bottom), LINE, WHITE)
    return canvas


def _draw_curve(canvas: Pixels, top: int, starts: Doubles, ends: Doubles, novelty: Doubles) -> None:
    """A column that stands for many frames shows the highest, so that no spike is lost."""
    highest = np.full(canvas.shape[1], -1.0)
    for start, end, value in zip(starts, ends, novelty, strict=True):
        columns = highest[start : max(end, start + 1)]
        np.fmax(columns, value, out=columns)
    for x in np.flatnonzero(highest >= 0).tolist():
        colour = ORANGE if highest[x] > 0.5 else GREY
        canvas[top + round((CURVE - 2) * (1 - highest[x])) : top + CURVE, x] = colour
    canvas[top + CURVE // 2, LEFT : LEFT + WIDTH : 3] = BLACK
    draw_text(canvas, "highest novelty, 0 to 1", (0, top), LINE, WHITE)
    draw_text(canvas, "unknown above this line", (0, top + (CURVE - LINE) // 2), LINE, WHITE)


def _covered(starts: Doubles, ends: Doubles) -> list[int]:
    spans = set(zip(starts.tolist(), ends.tolist(), strict=True))
    return [x for start, end in spans for x in range(start, max(end, start + 1))]


def _ticks(span: float) -> list[float]:
    power = 10 ** math.floor(math.log10(span / 10))
    step = next(step for step in (power, 2 * power, 5 * power, 10 * power) if span / step <= 12)
    return [number * step for number in range(int(span / step) + 1)]
