"""The field types for boxes, polygons and lines in a user's file."""

from itertools import combinations, groupby
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    Field,
    FiniteFloat,
    PlainValidator,
    TypeAdapter,
    ValidationError,
)

from novelty_ros.types.box import Box, Point
from novelty_ros.types.shapes import Line, Polygon, Shape

MAX_CORNERS = 100
"""The stated limit for one polygon."""
MAX_COORDINATE = 100_000
"""The stated limit for a corner's or an end's x and y, in pixels."""

Side = Annotated[FiniteFloat, Field(gt=0)]
Sides = tuple[FiniteFloat, FiniteFloat, Side, Side]
"""Left, top, width and height."""
Coordinate = Annotated[FiniteFloat, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
_SIDES: TypeAdapter[Sides] = TypeAdapter(Sides)
_POINTS = TypeAdapter(list[tuple[Coordinate, Coordinate]])


def parse_shape(value: object) -> Shape:
    """Return the box or the polygon that a rule's `zone` gives, or raise ValueError."""
    if isinstance(value, list | tuple) and any(isinstance(part, list | tuple) for part in value):
        return _parse_polygon(value)
    try:
        return _parse_box(_SIDES.validate_python(value))
    except ValidationError as error:
        raise ValueError(
            "a zone is a name, or [left, top, width, height] in pixels, "
            "or a polygon's corners, [[x1, y1], [x2, y2], [x3, y3], ...]"
        ) from error


def _parse_box(sides: Sides) -> Box:
    _require_pixels("a zone", min(sides[2:]))
    return Box(*sides)


def _parse_polygon(value: object) -> Polygon:
    """Return the polygon with these corners, or raise ValueError. The first may be repeated."""
    points = _parse_points(value, "a polygon is a list of corners, [[x1, y1], [x2, y2], ...]")
    corners = [corner for corner, _ in groupby(points)]
    polygon = Polygon(corners[:-1] if corners[:1] == corners[-1:] else corners)
    if not 3 <= len(polygon) <= MAX_CORNERS:
        raise ValueError(f"a polygon has 3 to {MAX_CORNERS} corners, and this has {len(polygon)}")
    if all(abs(Line(*polygon[:2]).offset(corner)) < 1e-9 for corner in polygon):
        raise ValueError("these corners lie on one line, so nothing can be between them")
    _require_pixels("a zone", min(polygon.box[2:]))
    for one, other in combinations(polygon.edges(), 2):
        if not {*one} & {*other} and (point := one.intersection(*other)):
            raise ValueError(
                f"two edges cross at [{point.x:g}, {point.y:g}]; "
                "list the corners in their order around the zone"
            )
    return polygon


def _parse_line(value: object) -> Line:
    form = "a line is its two ends, [[x1, y1], [x2, y2]]"
    if len(ends := _parse_points(value, form)) != 2:
        raise ValueError(form)
    if ends[0] == ends[1]:
        raise ValueError("the two ends of this line are the same point")
    _require_pixels("a line", max(abs(a - b) for a, b in zip(*ends, strict=True)))
    return Line(*ends)


def _parse_points(value: object, form: str) -> list[Point]:
    try:
        return [Point(*point) for point in _POINTS.validate_python(value)]
    except ValidationError as error:
        raise ValueError(f"{form}, in pixels up to {MAX_COORDINATE}") from error


def _require_pixels(subject: str, extent: float) -> None:
    if extent <= 1:
        raise ValueError(f"{subject} is given in pixels, and not in fractions of the picture")


BoxInPixels = Annotated[Sides, AfterValidator(_parse_box)]
PolygonInPixels = Annotated[Polygon, PlainValidator(_parse_polygon, json_schema_input_type=Any)]
LineInPixels = Annotated[Line, PlainValidator(_parse_line, json_schema_input_type=Any)]
