"""Boxes and detections, in the pixels of the original image."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from novelty_ros.types.arrays import Pixels

if TYPE_CHECKING:
    from novelty_ros.types.mask import Mask

EDGE_MARGIN = 0.006
"""A detector's box for a cut-off object ends this close to the image's edge.

The unit is the image's longer side.
"""


class Point(NamedTuple):
    """A position in an image, in pixels from its top left corner."""

    x: float
    y: float


class Box(NamedTuple):
    """An axis-aligned rectangle, in pixels."""

    left: float
    top: float
    width: float
    height: float

    @classmethod
    def around(cls, image: Pixels) -> "Box":
        """Return the box that covers a whole image."""
        return cls(0.0, 0.0, float(image.shape[1]), float(image.shape[0]))

    @property
    def centre(self) -> tuple[float, float]:
        """The x and y of the centre."""
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def right(self) -> float:
        """The x of the right edge."""
        return self.left + self.width

    @property
    def bottom(self) -> float:
        """The y of the bottom edge."""
        return self.top + self.height

    @property
    def area(self) -> float:
        """The area, in square pixels."""
        return self.width * self.height

    def intersection(self, other: "Box") -> "Box":
        """Return the intersection with another box. Its area is 0 if they do not overlap."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(left, top, max(right - left, 0.0), max(bottom - top, 0.0))

    def union(self, other: "Box") -> "Box":
        """Return the smallest box that contains this one and another."""
        left, top = min(self.left, other.left), min(self.top, other.top)
        right, bottom = max(self.right, other.right), max(self.bottom, other.bottom)
        return Box(left, top, right - left, bottom - top)

    def contains_centre_of(self, other: "Box") -> bool:
        """Return whether this box contains the centre of the other box."""
        x, y = other.centre
        return self.left <= x < self.right and self.top <= y < self.bottom

    def iou(self, other: "Box") -> float:
        """Return the intersection over union (IoU)."""
        intersection = self._intersection_area(other)
        if not intersection:
            return 0.0
        return intersection / (self[2] * self[3] + other[2] * other[3] - intersection)

    def ios(self, other: "Box") -> float:
        """Return the intersection over the area of the smaller box (IoS)."""
        return self._intersection_area(other) / min(self.area, other.area)

    def _intersection_area(self, other: "Box") -> float:
        (left, top, width, height), (x, y, w, h) = self, other
        overlap_x = min(left + width, x + w) - max(left, x)
        overlap_y = min(top + height, y + h) - max(top, y)
        return overlap_x * overlap_y if overlap_x > 0 and overlap_y > 0 else 0.0

    def edges_touching(self, image: "Box") -> list[bool]:
        """Return whether the left, top, right and bottom side each touch the image's edge.

        On such a side, the object may continue outside the image.
        """
        gaps = [self.left, self.top, image.right - self.right, image.bottom - self.bottom]
        return [gap <= EDGE_MARGIN * max(image[2:]) for gap in gaps]

    def count_edges_touching(self, image: "Box") -> int:
        """Return how many sides touch the image's edge."""
        return sum(self.edges_touching(image))


@dataclass(frozen=True)
class Detection:
    """A region to track and classify: a detector's box, a zone or the whole frame."""

    box: Box
    detected: str | None = None
    """The class that the detector gave, if any."""
    score: float = 0.0
    """The detector's confidence, on its own scale. Zero if it gave none."""
    low_confidence: bool = False
    """True for a weak detection. A track of only these is reported once it has persisted."""
    zone: str | None = None
    """The name of the zone that it belongs to, if any."""
    mask: "Mask | None" = field(default=None, compare=False)
    """The object's pixels when the search found it. The box may have moved on since."""
    in_background: bool = False
    """True for a thing that the detector has named, but that is a surface or taught background."""

    @property
    def current_mask(self) -> "Mask | None":
        """The mask, moved and scaled to where the box is now."""
        return self.mask and self.mask.stretched_to(self.box)


class ExternalDetection(NamedTuple):
    """A detection from another node, which the monitor judges without perception."""

    box: Box
    scores: Sequence[tuple[str, float]]
    """Each possible class with its score, on any scale."""
    id: str = ""
    """The sender's id for the object. Empty if it gave none."""
