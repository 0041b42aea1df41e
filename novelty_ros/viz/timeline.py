"""Plot a whole recording on one image: a curve of novelty, above rows of coloured bands."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from novelty_ros.types.arrays import Doubles, Pixels
from novelty_ros.viz.palette import BLACK, GREY, ORANGE, RULE_COLOURS, WHITE, Colour
from novelty_ros.viz.text import draw_text, text_width, truncate_text

LINE, GAP = 22, 6
"""The height of a row or a line of text, and the space between two, in pixels."""
LEFT, WIDTH, RIGHT = 280, 960, 40
"""The widths of the column of names, the plot and the right margin, in pixels."""
CURVE_HEIGHT = 160
"""The height of the novelty curve, in pixels."""
MAX_ROWS = 60
"""Rows beyond this number are counted, but not drawn."""
MAX_FRAME_SECONDS = 2.0
"""How far a frame's colour extends into a gap in the recording."""


class TimelineRow(NamedTuple):
    """One named band of the timeline, such as the states of a rule."""

    name: str
    colours: Sequence[tuple[Colour, Doubles]]
    """Each colour with an array of shape (frames,), which is above 0 where the colour is drawn.

    A later colour covers an earlier one.
    """


def draw_timeline(
    times: Doubles,
    novelty: Doubles,
    rows: Sequence[TimelineRow],
    marks: Sequence[tuple[float, str]] = (),
) -> Pixels:
    """Return the timeline as an RGB image.

    `times` has each frame's time in seconds from 0, and `novelty` its highest novelty. Each of the
    `marks` is a time in seconds and a caption, and is drawn as a vertical line.
    """
    rows, left_out = rows[:MAX_ROWS], len(rows) - MAX_ROWS
    top, pitch = LINE + GAP, LINE + GAP
    bottom = top + CURVE_HEIGHT + GAP + len(rows) * pitch
    canvas = np.full((bottom + 2 * pitch, LEFT + WIDTH + RIGHT, 3), 255, np.uint8)
    steps = np.diff(times)
    last_step = np.median(steps) if len(steps) else 1
    durations = np.minimum(np.append(steps, last_step), MAX_FRAME_SECONDS)
    span = max(times[-1] + durations[-1], 0.1)
    starts, ends = ((LEFT + WIDTH * at / span).astype(int) for at in (times, times + durations))

    for second in _ticks(span):
        x, label = round(LEFT + WIDTH * second / span), f"{second:g} s"
        cv2.line(canvas, (x, top), (x, bottom), (230, 230, 230))
        draw_text(canvas, label, (x - text_width(label, LINE) // 2, bottom), LINE, WHITE)
    _draw_curve(canvas, top, starts, ends, novelty)
    for number, row in enumerate(rows):
        y = top + CURVE_HEIGHT + GAP + number * pitch
        draw_text(canvas, truncate_text(row.name, LINE, LEFT - GAP), (0, y), LINE, WHITE)
        for colour, amounts in row.colours:
            canvas[y : y + LINE, _covered_columns(starts[amounts > 0], ends[amounts > 0])] = colour
    for second, words in marks:
        x = round(LEFT + WIDTH * min(second / span, 1))
        draw_text(canvas, truncate_text(words, LINE, LEFT), (x, 0), LINE, WHITE)
        cv2.line(canvas, (x, 0), (x, bottom), BLACK)

    x = LEFT
    for state, colour in RULE_COLOURS.items():
        draw_text(canvas, f"rule {state.value}", (x, bottom + pitch), LINE, colour)
        x += text_width(f"rule {state.value}", LINE) + GAP
    if left_out > 0:
        draw_text(canvas, f"and {left_out} more rows", (0, bottom), LINE, WHITE)
    return canvas


def _draw_curve(canvas: Pixels, top: int, starts: Doubles, ends: Doubles, novelty: Doubles) -> None:
    """Draw the novelty. A pixel column shows the maximum of its frames, so no spike is lost."""
    highest = np.full(canvas.shape[1], -1.0)
    for start, end, value in zip(starts, ends, novelty, strict=True):
        columns = highest[start : max(end, start + 1)]
        np.fmax(columns, value, out=columns)
    for x in np.flatnonzero(highest >= 0).tolist():
        colour = ORANGE if highest[x] > 0.5 else GREY
        canvas[top + round((CURVE_HEIGHT - 2) * (1 - highest[x])) : top + CURVE_HEIGHT, x] = colour
    canvas[top + CURVE_HEIGHT // 2, LEFT : LEFT + WIDTH : 3] = BLACK
    draw_text(canvas, "highest novelty, 0 to 1", (0, top), LINE, WHITE)
    draw_text(canvas, "unknown above this line", (0, top + (CURVE_HEIGHT - LINE) // 2), LINE, WHITE)


def _covered_columns(starts: Doubles, ends: Doubles) -> list[int]:
    spans = set(zip(starts.tolist(), ends.tolist(), strict=True))
    return [x for start, end in spans for x in range(start, max(end, start + 1))]


def _ticks(span: float) -> list[float]:
    """Return the times of the axis ticks: up to 12 steps of 1, 2 or 5 times a power of ten."""
    power = 10 ** math.floor(math.log10(span / 10))
    step = next(step for step in (power, 2 * power, 5 * power, 10 * power) if span / step <= 12)
    return [number * step for number in range(int(span / step) + 1)]
