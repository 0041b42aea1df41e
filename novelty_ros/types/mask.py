"""Masks, which say which pixels of an image belong to an object."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from novelty_ros.types.arrays import Flags
from novelty_ros.types.box import Box


@dataclass(frozen=True, eq=False)
class Mask:
    """The pixels of one object. Only the rectangle around them is kept in memory."""

    bitmap: Flags
    """True on the object, (rows, columns). Its first element is the pixel at `left` and `top`."""
    left: int
    top: int
    image_shape: tuple[int, int]
    """The height and the width of the whole image."""

    @classmethod
    def trimmed(cls, bitmap: Flags, left: int, top: int, image_shape: tuple[int, ...]) -> "Mask":
        """Return the mask of a bitmap, without the bitmap's empty margins."""
        x, y, width, height = cv2.boundingRect(bitmap.astype(np.uint8))
        shape = image_shape[0], image_shape[1]
        return cls(bitmap[y : y + height, x : x + width].copy(), left + x, top + y, shape)

    @classmethod
    def filling(cls, box: Box, image_shape: tuple[int, ...]) -> "Mask":
        """Return the mask of all the pixels in a box."""
        return cls(np.ones((1, 1), bool), 0, 0, (image_shape[0], image_shape[1])).stretched_to(box)

    @classmethod
    def from_png(cls, png: bytes, image_shape: tuple[int, ...]) -> "Mask | None":
        """Return the mask in a PNG that is stretched over an image, or None if it is empty."""
        small = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE) if png else None
        if small is None:
            return None
        bitmap = cv2.resize(small, image_shape[1::-1]) > 127
        return cls.trimmed(bitmap, 0, 0, image_shape) if bitmap.any() else None

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Mask)
            and (self.box, self.image_shape) == (other.box, other.image_shape)
            and np.array_equal(self.bitmap, other.bitmap)
        )

    def __hash__(self) -> int:
        return hash(self.box)

    def __repr__(self) -> str:
        return f"<Mask of {self.area} pixels>"

    @cached_property
    def box(self) -> Box:
        """The rectangle around the object."""
        height, width = self.bitmap.shape
        return Box(float(self.left), float(self.top), float(width), float(height))

    @cached_property
    def area(self) -> int:
        """The number of the object's pixels."""
        return int(np.count_nonzero(self.bitmap))

    def to_array(self) -> Flags:
        """Return the mask as a boolean array with the image's height and width."""
        return self.within(Box(0, 0, self.image_shape[1], self.image_shape[0]))

    def to_coco(self) -> dict[str, Any]:
        """Return the mask in COCO's compressed run-length encoding, as `size` and `counts`."""
        height, width = map(int, self.image_shape)
        columns, rows = np.nonzero(np.diff(self.bitmap.T, prepend=False, append=False))
        # COCO counts down each column of the image. A run that ends at the bottom of one column
        # and starts again at the top of the next is one run.
        places = (self.left + columns) * height + self.top + rows
        places, repeats = np.unique(places, return_counts=True)
        changes = places[(repeats == 1) & (places < height * width)]
        runs = np.diff(changes, prepend=0, append=height * width)
        return {"size": [height, width], "counts": _compress_runs(runs.tolist())}

    def within(self, window: Box) -> Flags:
        """Return the part of the mask that lies in a window of whole pixels, in its shape."""
        result = np.zeros((int(window.height), int(window.width)), bool)
        if (shared := self.box.intersection(window)).area:
            result[_slices(shared, window)] = self.bitmap[_slices(shared, self.box)]
        return result

    def overlap(self, other: "Mask") -> int:
        """Return the number of pixels that are in both masks."""
        (rows, columns), (other_rows, other_columns) = self.bitmap.shape, other.bitmap.shape
        down, across = other.top - self.top, other.left - self.left
        if not (-other_rows < down < rows and -other_columns < across < columns):
            return 0
        mine = self.bitmap[
            max(down, 0) : down + other_rows, max(across, 0) : across + other_columns
        ]
        theirs = other.bitmap[max(-down, 0) : rows - down, max(-across, 0) : columns - across]
        return int(np.count_nonzero(mine & theirs))

    def clipped_to(self, box: Box) -> "Mask":
        """Return the part of the mask that lies in a box."""
        window = whole_pixels(box, self.image_shape)
        return Mask.trimmed(
            self.within(window), int(window.left), int(window.top), self.image_shape
        )

    def convex_hull(self) -> "Mask":
        """Return the smallest convex mask that contains this one."""
        bitmap = self.bitmap.astype(np.uint8)
        contours, _ = cv2.findContours(bitmap, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.fillConvexPoly(bitmap, cv2.convexHull(np.vstack(contours)), 1)
        return Mask(bitmap > 0, self.left, self.top, self.image_shape)

    def closed(self, radius: int) -> "Mask":
        """Return the mask with the gaps and holes filled into which no disc of this radius fits."""
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
        padded = np.pad(self.bitmap, margin := radius + 1).astype(np.uint8)
        filled = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, disc)[margin:-margin, margin:-margin]
        return Mask(filled > 0, self.left, self.top, self.image_shape)

    def dilated(self, pixels: int) -> "Mask":
        """Return the mask grown by so many pixels on each side. It may reach out of the image."""
        square = np.ones((2 * pixels + 1, 2 * pixels + 1), np.uint8)
        grown = cv2.dilate(np.pad(self.bitmap, pixels).astype(np.uint8), square)
        return Mask(grown > 0, self.left - pixels, self.top - pixels, self.image_shape)

    def iou(self, other: "Mask") -> float:
        """Return the intersection over the union of two masks of one image."""
        shared = self.overlap(other)
        return shared / max(self.area + other.area - shared, 1)

    @cached_property
    def largest_piece(self) -> "Mask":
        """The largest connected area of the mask."""
        _, numbers, measures, _ = cv2.connectedComponentsWithStats(self.bitmap.astype(np.uint8))
        if len(measures) <= 2:
            return self
        largest = 1 + measures[1:, cv2.CC_STAT_AREA].argmax()
        return Mask.trimmed(numbers == largest, self.left, self.top, self.image_shape)

    def stretched_to(self, box: Box) -> "Mask":
        """Return the mask moved and scaled so that it fills another box of the image."""
        if (target := whole_pixels(box, self.image_shape)) == self.box:
            return self
        left, top, width, height = map(int, target)
        scaled = cv2.resize(255 * self.bitmap.astype(np.uint8), (width, height))
        return Mask(scaled >= (int(scaled.max()) + 1) // 2, left, top, self.image_shape)


def whole_pixels(box: Box, image_shape: tuple[int, ...]) -> Box:
    """Return the nearest box of whole pixels that lies in the image, and has at least one pixel."""
    height, width = image_shape[:2]
    left, top = min(max(round(box.left), 0), width - 1), min(max(round(box.top), 0), height - 1)
    right, bottom = min(round(box.right), width), min(round(box.bottom), height)
    return Box(left, top, max(right - left, 1), max(bottom - top, 1))


def _compress_runs(runs: list[int]) -> str:
    """Return run lengths as COCO's text.

    From the fourth on, a run is given as its difference from the run two before it. Each number is
    cut into signed groups of five bits, lowest first, and a sixth bit says that another follows.
    """
    characters = []
    for index, run in enumerate(runs):
        value = run - runs[index - 2] if index > 2 else run
        while not -16 <= value < 16:
            characters.append(ord("0") + 32 + value % 32)
            value //= 32
        characters.append(ord("0") + value % 32)
    return bytes(characters).decode()


def _slices(part: Box, whole: Box) -> tuple[slice, slice]:
    left, top = int(part.left - whole.left), int(part.top - whole.top)
    return slice(top, top + int(part.height)), slice(left, left + int(part.width))
