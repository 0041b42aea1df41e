"""The lines and polygons that users draw into a picture, in its pixels."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from novelty_ros.types.arrays import Doubles, Flags
from novelty_ros.types.box import Box, Point


class Line(NamedTuple):
    """A straight line between two different points."""

    start: Point
    end: Point

    @property
    def normal(self) -> tuple[float, float]:
        """The unit vector that points to the right, as seen from `start` towards `end`."""
        length = math.dist(*self)
        return (self.start.y - self.end.y) / length, (self.end.x - self.start.x) / length

    def offset(self, point: tuple[float, float]) -> float:
        """Return a point's distance from the endless line. It is positive along `normal`."""
        (x, y), (normal_x, normal_y) = point, self.normal
        return (x - self.start.x) * normal_x + (y - self.start.y) * normal_y

    def intersection(self, one: tuple[float, float], other: tuple[float, float]) -> Point | None:
        """Return where the step from one point to another meets this line, if it does."""
        before, after = self.offset(one), self.offset(other)
        if before == after or before * after > 0:
            return None
        step = Line(Point(*one), Point(*other))
        if step.offset(self.start) * step.offset(self.end) > 0:
            return None
        share = before / (before - after)
        return Point(*(a + share * (b - a) for a, b in zip(one, other, strict=True)))


class Polygon(tuple[Point, ...]):
    """The corners of an area, in their order around it. The area need not be convex."""

    @cached_property
    def box(self) -> Box:
        """The smallest box around it."""
        x, y = zip(*self, strict=True)
        return Box(min(x), min(y), max(x) - min(x), max(y) - min(y))

    def edges(self) -> Iterator[Line]:
        """Yield the line from each corner to the next."""
        return map(Line, self, [*self[1:], self[0]])

    def contains_centre_of(self, box: Box) -> bool:
        """Return whether the centre of a box is in the polygon."""
        return self.box.contains_centre_of(box) and bool(contains(self, np.array([box.centre]))[0])

    @cached_property
    def _edge_table(self) -> Doubles:
        """The top, the bottom, the x at the top and dx/dy of the edges that are not level.

        The shape is (4, edges, 1). An edge that two polygons share has the same values in both.
        """
        edges = (sorted(edge, key=lambda corner: corner.y) for edge in self.edges())
        rows = [(a.y, b.y, a.x, (b.x - a.x) / (b.y - a.y)) for a, b in edges if a.y != b.y]
        return np.array(rows, np.float64).reshape(-1, 4).T[..., None]

    def contains(self, x: Doubles, y: Doubles) -> Flags:
        """Return which points are inside, by the even-odd rule."""
        top, bottom, top_x, slope = self._edge_table
        is_left_of_edge = (top <= y) & (y < bottom) & (x < top_x + slope * (y - top))
        return np.asarray(np.logical_xor.reduce(is_left_of_edge))


Shape = Box | Polygon
"""The area of a zone."""


def box_around(shape: Shape) -> Box:
    """Return the smallest box around a shape."""
    return shape.box if isinstance(shape, Polygon) else shape


def contains(shape: Shape, points: Doubles) -> Flags:
    """Return which of the points, (n, 2), are in a shape.

    The left and top edges belong to it, so a point between two adjoining zones is in exactly one.
    """
    x, y = points.T
    if isinstance(shape, Polygon):
        return shape.contains(x, y)
    return np.asarray((shape.left <= x) & (x < shape.right) & (shape.top <= y) & (y < shape.bottom))
