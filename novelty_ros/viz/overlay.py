"""Draw a scene, and the rules that it breaks, on its frame."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Scene, SceneObject, State
from novelty_ros.types.verdict import RuleState, Verdict
from novelty_ros.viz.palette import BLACK, COLOURS, VERMILION, WHITE, Colour
from novelty_ros.viz.text import draw_text, shortened, text_width, wrapped

LEAST_LINE, LINES_A_SIDE = 15, 28
MAX_LINES_A_RULE = 2
RULES_SHARE = 1 / 3
"""Of the picture's height, at most."""
SLOWEST_METRES, SLOWEST_PIXELS = 0.05, 5
"""A second. Slower things get no speed in their caption."""


def line_height(image: Pixels) -> int:
    side = math.sqrt(image.shape[0] * image.shape[1])
    return max(LEAST_LINE, round(side / LINES_A_SIDE))


def draw_overlay(image: Pixels, scene: Scene, verdicts: Sequence[Verdict] = ()) -> Pixels:
    """A copy of the image, with each object's box, id, name and speed."""
    canvas, line = image.copy(), line_height(image)
    lines = _broken_rules(verdicts, canvas, line)
    if scene.blind:
        lines = [*wrapped(f"BLIND: {scene.blind}", line, canvas.shape[1], MAX_LINES_A_RULE)]
    free = Box(0, 0, canvas.shape[1], canvas.shape[0] - len(lines) * line)
    for name, box in scene.zones:
        _draw_box(canvas, box, WHITE, 1 + line // 40)
        draw_text(canvas, name, (round(box.left), round(box.bottom) - line), line, BLACK, WHITE)
    for found in scene.objects:
        # Bolder as well, for those who see no colour at all.
        weight = max(1, line // 10) * (2 if found.recognition.state is State.UNKNOWN else 1)
        _draw_box(canvas, found.box, COLOURS[found.recognition.state], weight)

    taken: list[Box] = []
    for found in scene.objects:
        text = shortened(caption(found), line, canvas.shape[1])
        taken.append(place := _clear_place(found.box, (text_width(text, line), line), free, taken))
        corner = round(place.left), round(place.top)
        draw_text(canvas, text, corner, line, COLOURS[found.recognition.state])
    canvas[max(round(free.bottom), 0) :] = VERMILION
    for row, text in enumerate(lines):
        draw_text(canvas, text, (0, round(free.bottom) + row * line), line, VERMILION, WHITE)
    return canvas


def caption(found: SceneObject) -> str:
    name = f"#{found.id} {found.recognition}"
    if velocity := found.location.velocity:
        speed = math.hypot(*velocity.value)
        return f"{name} {speed:.1f} m/s" if speed >= SLOWEST_METRES else name
    speed = math.hypot(*found.pixel_velocity or ())
    moves = speed >= max(SLOWEST_PIXELS, 2 * found.pixel_speed_error)
    return f"{name} {speed:.0f} px/s" if moves else name


def _broken_rules(verdicts: Sequence[Verdict], canvas: Pixels, line: int) -> list[str]:
    broken = [verdict for verdict in verdicts if verdict.state is RuleState.VIOLATED]
    room = max(int(RULES_SHARE * canvas.shape[0] / line), 1)
    shown = broken if len(broken) <= room else broken[: room - 1]
    each = min(max(room // max(len(broken), 1), 1), MAX_LINES_A_RULE)
    lines = [
        text
        for verdict in shown
        for text in wrapped(f"BROKEN: {verdict.rule}: {verdict.why}", line, canvas.shape[1], each)
    ]
    return lines + [f"BROKEN: {len(broken) - len(shown)} more rules"] * (shown != broken)


def _draw_box(canvas: Pixels, box: Box, colour: Colour, weight: int) -> None:
    height, width = canvas.shape[:2]
    corners = [box.left, box.top, box.right, box.bottom]
    left, top, right, bottom = np.clip(corners, 0, [width - 1, height - 1] * 2).astype(int)
    cv2.rectangle(canvas, (left, top), (right, bottom), colour, weight)


def _clear_place(box: Box, size: tuple[int, int], free: Box, taken: list[Box]) -> Box:
    """Along the box's upper or lower edge, wherever it hides the least of other captions."""
    width, height = size
    left = max(min(box.left, free.right - width), 0)
    tops = [box.top - height, box.top, box.bottom - height, box.bottom, box.top + height]
    places = [Box(left, max(min(top, free.bottom - height), 0), width, height) for top in tops]
    return min(places, key=lambda place: sum(place.within(other).area for other in taken))
