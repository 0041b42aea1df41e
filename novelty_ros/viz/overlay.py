"""Draw a scene's objects and its broken rules on the camera image."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box, Point
from novelty_ros.types.mask import Mask
from novelty_ros.types.scene import Scene, SceneObject, State
from novelty_ros.types.shapes import Line, Polygon, Shape
from novelty_ros.types.verdict import RuleState, Verdict
from novelty_ros.viz.palette import BLACK, STATE_COLOURS, VERMILION, WHITE, Colour
from novelty_ros.viz.text import draw_text, text_width, truncate_text, wrap_text

MIN_LINE_HEIGHT = 15
"""The smallest height of a line of text, in pixels."""
LINES_PER_SIDE = 28
"""How many lines of text fit into a square with the image's area. This sets the text's size."""
MAX_LINES_PER_RULE = 2
"""A longer sentence about a broken rule is cut off."""
MAX_BANNER_SHARE = 1 / 3
"""The share of the image's height that the list of broken rules may cover."""
MIN_SHOWN_METRES_PER_SECOND, MIN_SHOWN_PIXELS_PER_SECOND = 0.05, 5
"""An object that is slower than this has no speed in its caption."""
MASK_OPACITY = 0.3
"""The share of the state's colour in the pixels of a mask."""


class CaptionedBox(NamedTuple):
    """A box to draw in a colour, with an optional caption."""

    box: Box
    colour: Colour
    caption: str = ""


def line_height(image: Pixels) -> int:
    """Return the height in pixels of a line of text on this image."""
    side = math.sqrt(image.shape[0] * image.shape[1])
    return max(MIN_LINE_HEIGHT, round(side / LINES_PER_SIDE))


def draw_overlay(image: Pixels, scene: Scene, verdicts: Sequence[Verdict] = ()) -> Pixels:
    """Return a copy of the image with the zones and lines, the objects, and the violated rules.

    A background object is drawn only while it violates a rule.
    """
    violating = {i for v in verdicts if v.state is RuleState.VIOLATED for i in v.objects}
    shown = [*scene.objects, *(o for o in scene.background_objects if o.id in violating)]
    canvas, line = image.copy(), line_height(image)
    lines = _banner_lines(verdicts, canvas, line)
    if scene.blind:
        lines = [*wrap_text(f"BLIND: {scene.blind}", line, canvas.shape[1], MAX_LINES_PER_RULE)]
    free = Box(0, 0, canvas.shape[1], canvas.shape[0] - len(lines) * line)
    for found in shown:
        if found.mask:
            _draw_mask(canvas, found.mask, STATE_COLOURS[found.recognition.state])
    for place, (colour, name) in _places(scene, verdicts).items():
        if anchor := _draw_place(canvas, place, colour, 1 + line // 40, free):
            text = truncate_text(name, line, canvas.shape[1])
            left = min(round(anchor.x), canvas.shape[1] - text_width(text, line))
            corner = left, max(round(anchor.y) - line, 0)
            draw_text(canvas, text, corner, line, BLACK, WHITE)
    for found in shown:
        # An unknown object's box is also thicker, for people who see no colour at all.
        thickness = max(1, line // 10) * (2 if found.recognition.state is State.UNKNOWN else 1)
        _draw_box(canvas, found.box, STATE_COLOURS[found.recognition.state], thickness)
        for flaw in found.inspection.flaws:
            _draw_box(canvas, flaw, WHITE, 2 + thickness)
            _draw_box(canvas, flaw, VERMILION, thickness)

    taken: list[Box] = []
    for found in shown:
        text = truncate_text(caption(found), line, canvas.shape[1])
        taken.append(
            place := _place_caption(found.box, (text_width(text, line), line), free, taken)
        )
        corner = round(place.left), round(place.top)
        draw_text(canvas, text, corner, line, STATE_COLOURS[found.recognition.state])
    canvas[max(round(free.bottom), 0) :] = VERMILION
    for row, text in enumerate(lines):
        draw_text(canvas, text, (0, round(free.bottom) + row * line), line, VERMILION, WHITE)
    return canvas


def draw_captioned_boxes(image: Pixels, boxes: Sequence[CaptionedBox]) -> Pixels:
    """Return a copy of the image with the boxes. Each has a black rim, to show on any backdrop."""
    canvas, line = image.copy(), line_height(image)
    for box, colour, _ in boxes:
        _draw_box(canvas, box, BLACK, 2 + max(1, line // 10))
        _draw_box(canvas, box, colour, max(1, line // 10))
    taken: list[Box] = []
    for box, colour, full_text in boxes:
        if text := truncate_text(full_text, line, canvas.shape[1]):
            place = _place_caption(box, (text_width(text, line), line), Box.around(canvas), taken)
            draw_text(canvas, text, (round(place.left), round(place.top)), line, colour)
            taken.append(place)
    return canvas


def size_text(found: SceneObject) -> str:
    """Return an object's length and width, as in "82x54 mm", if they were both measured."""
    box = found.location.box_3d
    # The box of something that stands on the ground is only assumed to be as deep as it is wide.
    if not (found.mask and box) or (found.location.on_ground and box.height):
        return ""
    if box.length < 1:
        return f"{1000 * box.length:.0f}x{1000 * box.width:.0f} mm"
    return f"{box.length:.1f}x{box.width:.1f} m"


def caption(found: SceneObject) -> str:
    """Return an object's id, name and size, and its speed if it moves: "#1 mug 1.2 m/s"."""
    name = f"#{found.id} {found.noun} {size_text(found)}".rstrip()
    if found.inspection.damaged:
        name += f" DAMAGED {found.damage:.2f}"
    if velocity := found.location.velocity:
        speed = math.hypot(*velocity.value)
        return f"{name} {speed:.1f} m/s" if speed >= MIN_SHOWN_METRES_PER_SECOND else name
    speed = math.hypot(*found.pixel_velocity or ())
    moves = speed >= max(MIN_SHOWN_PIXELS_PER_SECOND, 2 * found.pixel_speed_error)
    return f"{name} {speed:.0f} px/s" if moves else name


def _places(scene: Scene, verdicts: Sequence[Verdict]) -> dict[Shape | Line, tuple[Colour, str]]:
    """Return the colour and caption of each zone and line. A violated rule marks its own."""
    places: dict[Shape | Line, tuple[Colour, str]] = {s: (WHITE, name) for name, s in scene.zones}
    for verdict in verdicts:
        captions: dict[Shape | Line, str] = dict.fromkeys(verdict.zones, verdict.rule)
        value = "" if verdict.value is None else f": {verdict.value:.12g}"
        captions |= dict.fromkeys(verdict.lines, verdict.rule + value)
        for place, text in captions.items():
            if verdict.state is RuleState.VIOLATED:
                places[place] = VERMILION, text
            places.setdefault(place, (WHITE, text))
    return places


def _draw_place(
    canvas: Pixels, place: Shape | Line, colour: Colour, thickness: int, free: Box
) -> Point | None:
    """Draw a zone or a line. Return its lowest point in `free`, if it has any, for its caption."""
    if isinstance(place, Box):
        if not (visible := place.intersection(free)).area:
            return None
        _draw_box(canvas, place, colour, thickness)
        return Point(visible.left, visible.bottom)
    corners, is_closed = np.round(place).astype(np.int32), isinstance(place, Polygon)
    cv2.polylines(canvas, [corners], is_closed, colour, thickness + (not is_closed))
    edges = zip(corners.tolist(), np.roll(corners, 1, axis=0).tolist(), strict=True)
    clipped = [cv2.clipLine([round(side) for side in free], *edge) for edge in edges]
    points = [Point(*end) for is_visible, *ends in clipped if is_visible for end in ends]
    return max(points, key=lambda point: (point.y, -point.x), default=None)


def _banner_lines(verdicts: Sequence[Verdict], canvas: Pixels, line: int) -> list[str]:
    """Return the lines of text about violated rules, shortened to fit the banner."""
    broken = [verdict for verdict in verdicts if verdict.state is RuleState.VIOLATED]
    max_lines = max(int(MAX_BANNER_SHARE * canvas.shape[0] / line), 1)
    shown = broken if len(broken) <= max_lines else broken[: max_lines - 1]
    per_rule = min(max(max_lines // max(len(broken), 1), 1), MAX_LINES_PER_RULE)
    sentences = [f"BROKEN: {verdict.rule}: {verdict.why}" for verdict in shown]
    lines = [text for s in sentences for text in wrap_text(s, line, canvas.shape[1], per_rule)]
    return lines + [f"BROKEN: {len(broken) - len(shown)} more rules"] * (shown != broken)


def _draw_mask(canvas: Pixels, mask: Mask, colour: Colour) -> None:
    """Tint a mask's pixels, and draw its outline."""
    height, width = mask.bitmap.shape
    part = canvas[mask.top : mask.top + height, mask.left : mask.left + width]
    inside = mask.bitmap.astype(np.uint8)
    tint = np.column_stack([(1 - MASK_OPACITY) * np.eye(3), MASK_OPACITY * np.array(colour)])
    cv2.copyTo(cv2.transform(part, tint), inside, part)
    outlines, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(part, outlines, -1, colour)


def _draw_box(canvas: Pixels, box: Box, colour: Colour, thickness: int) -> None:
    height, width = canvas.shape[:2]
    corners = [box.left, box.top, box.right, box.bottom]
    left, top, right, bottom = np.clip(corners, 0, [width - 1, height - 1] * 2).astype(int)
    cv2.rectangle(canvas, (left, top), (right, bottom), colour, thickness)


def _place_caption(box: Box, size: tuple[int, int], free: Box, taken: list[Box]) -> Box:
    """Return the place at the box's top or bottom edge that overlaps other captions least."""
    width, height = size
    left = max(min(box.left, free.right - width), 0)
    tops = [box.top - height, box.top, box.bottom - height, box.bottom, box.top + height]
    places = [Box(left, max(min(top, free.bottom - height), 0), width, height) for top in tops]
    return min(places, key=lambda place: sum(place.intersection(other).area for other in taken))
