"""Boxes, in the pixels of the original image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from novelty_ros.types.arrays import Pixels

EDGE = 0.006
"""A detector's box for a cut-off object ends within this share of the image from its edge."""


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def around(cls, image: Pixels) -> "Box":
        return cls(0.0, 0.0, float(image.shape[1]), float(image.shape[0]))

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def area(self) -> float:
        return self.width * self.height

    def within(self, other: "Box") -> "Box":
        """The part that lies in the other box. It has no area if there is none."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(left, top, max(right - left, 0.0), max(bottom - top, 0.0))

    def holds(self, other: "Box") -> bool:
        """Whether the other's centre lies in it."""
        x, y = other.centre
        return self.left <= x < self.right and self.top <= y < self.bottom

    def iou(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self._shared(other)
        return shared / (self[2] * self[3] + other[2] * other[3] - shared) if shared else 0.0

    def ios(self, other: "Box") -> float:
        """The share of the smaller of the two that lies in the other."""
        return self._shared(other) / min(self.area, other.area)

    def _shared(self, other: "Box") -> float:
        (left, top, width, height), (x, y, w, h) = self, other
        across, down = (
            min(left + width, x + w) - max(left, x),
            min(top + height, y + h) - max(top, y),
        )
        return across * down if across > 0 and down > 0 else 0.0

    def on_edge_of(self, image: "Box") -> list[bool]:
        """For left, top, right and bottom: whether the object may go on beyond the picture."""
        gaps = [self.left, self.top, image.right - self.right, image.bottom - self.bottom]
        return [gap <= EDGE * max(image[2:]) for gap in gaps]

    def sides_on_edge_of(self, image: "Box") -> int:
        return sum(self.on_edge_of(image))


@dataclass(frozen=True)
class Detection:
    """A place to look, with the class that a detector gave it."""

    box: Box
    detected: str | None = None
    score: float = 0.0
    """The detector's confidence, on its own scale. Zero if it gave none."""
    doubtful: bool = False
    """Enough to continue an object, but not to begin one."""
    zone: str | None = None


class ExternalDetection(NamedTuple):
    """One detection."""

    box: Box
    scores: Sequence[tuple[str, float]]
    """Each class that it may be, on any scale."""
    id: str = ""
