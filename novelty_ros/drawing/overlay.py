"""Draw a scene, and the rules that it breaks, on its frame."""

import textwrap
from collections.abc import Sequence

import cv2
import numpy as np

from novelty_ros.scene import Pixels, RuleState, Scene, SceneObject, State, Verdict

Colour = tuple[int, int, int]

# From Okabe and Ito's palette, whose colours stay apart for colour-blind people.
BLUE, ORANGE, VERMILION = (86, 180, 233), (230, 159, 0), (213, 94, 0)
GREY, BLACK, WHITE = (190, 190, 190), (0, 0, 0), (255, 255, 255)
COLOURS = {State.KNOWN: BLUE, State.UNKNOWN: ORANGE, State.PENDING: GREY, State.UNTRAINED: GREY}
FONT = cv2.FONT_HERSHEY_SIMPLEX
MAX_LINES_A_RULE = 2


def draw_overlay(image: Pixels, scene: Scene, verdicts: Sequence[Verdict] = ()) -> Pixels:
    """A copy of the image, with each object's box, id and state."""
    canvas = image.copy()
    height, width = canvas.shape[:2]
    line_height = max(14, height // 22)
    for found in scene.objects:
        colour, box = COLOURS[found.recognition.state], found.box
        corners = [box.left, box.top, box.left + box.width, box.top + box.height]
        left, top, right, bottom = np.clip(corners, 0, [width - 1, height - 1] * 2).astype(int)
        cv2.rectangle(canvas, (left, top), (right, bottom), colour, max(1, line_height // 8))
        draw_text(canvas, _caption(found), (left, top - line_height), line_height, colour)

    lines = [
        line
        for verdict in verdicts
        if verdict.state is RuleState.VIOLATED
        for line in textwrap.wrap(
            f"BROKEN: {verdict.rule}: {verdict.why}",
            width=max(20, round(2.4 * width / line_height)),
            max_lines=MAX_LINES_A_RULE,
        )
    ]
    for row, line in enumerate(lines, start=-len(lines)):
        draw_text(canvas, line, (0, height + row * line_height), line_height, VERMILION, WHITE)
    return canvas


def draw_text(
    canvas: Pixels,
    text: str,
    corner: tuple[int, int],
    height: int,
    paper: Colour,
    ink: Colour = BLACK,
) -> None:
    """One line on a strip of colour, moved as far as it takes to stay inside the picture."""
    scale, weight, padding = height / 40, max(1, height // 20), height // 4
    width = cv2.getTextSize(text, FONT, scale, weight)[0][0] + 2 * padding
    left, top = max(0, min(corner[0], canvas.shape[1] - width)), max(0, corner[1])
    cv2.rectangle(canvas, (left, top), (left + width, top + height), paper, cv2.FILLED)
    baseline = (left + padding, top + height - padding)
    cv2.putText(canvas, text, baseline, FONT, scale, ink, weight, cv2.LINE_AA)


def _caption(found: SceneObject) -> str:
    return f"#{found.id} {found.recognition.label or found.recognition.state.value}"
