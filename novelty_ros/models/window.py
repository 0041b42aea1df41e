"""One window of a frame, with the networks' results for it. Each is computed when first needed."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import cv2
import numpy as np
from numpy.typing import NDArray

from novelty_ros.config.settings import DEFAULT_BACKBONE, PerceptionSettings
from novelty_ros.config.tuning.search import SearchTuning
from novelty_ros.detection.heat import HeatMap
from novelty_ros.detection.patch_grid import grid_shape, stand_ins
from novelty_ros.detection.zoom import closer_windows, focus_on
from novelty_ros.learning.patch_bank import PatchBank
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.cutouts import CutoutEmbedder
from novelty_ros.models.patch_network import PatchNetwork
from novelty_ros.models.radius import DINOV2_SMALL_HASH
from novelty_ros.models.segmenter import Encoding, Outline, Segmenter
from novelty_ros.types.arrays import Flags, Floats, Pixels
from novelty_ros.types.box import Box, Point
from novelty_ros.types.mask import Mask


@dataclass(frozen=True)
class SearchNetworks:
    """The networks that find objects and describe them, with their tuning values."""

    patches: PatchNetwork
    segmenter: Segmenter
    embedder: CutoutEmbedder
    tuning: SearchTuning

    @classmethod
    def load(
        cls, settings: PerceptionSettings, backbone: Backbone, tuning: SearchTuning = SearchTuning()
    ) -> "SearchNetworks":
        """Load the networks on the backbone's device. Cutouts are embedded with its weights."""
        is_dinov2 = backbone.space.weights_hash == DINOV2_SMALL_HASH
        name = backbone.space.backbone if is_dinov2 else DEFAULT_BACKBONE
        patches = PatchNetwork(name, backbone.device, backbone.precision)
        embedder = (
            CutoutEmbedder(patches.class_tokens, tuning.cutout.side_px, tuning.cutout)
            if is_dinov2
            else CutoutEmbedder(backbone.features, backbone.space.input_size, tuning.cutout)
        )
        segmenter = Segmenter(settings.segmenter, str(backbone.device), backbone.precision)
        return cls(patches, segmenter, embedder, tuning)


class Window:
    """A rectangle of a frame, by default all of it. Boxes, points and masks are the frame's.

    `changed` is a mask of the frame. If it is given, the networks look closely only there. With
    `exact_features`, the patch network still computes every patch of this window.
    """

    def __init__(
        self,
        networks: SearchNetworks,
        image: Pixels,
        box: Box | None = None,
        patch_count: int = 0,
        changed: Mask | None = None,
        *,
        exact_features: bool = False,
    ) -> None:
        self._exact_features = exact_features
        self._patch_count = patch_count or networks.tuning.cutout.window_patches
        self.networks, self.image, self.frame = networks, image, Box.around(image)
        self.box, self._changed = box or self.frame, changed
        left, top, width, height = map(int, self.box)
        self._pixels = image[top : top + height, left : left + width]
        self._shape = grid_shape(self._pixels, self._patch_count)
        self.focus = self.box
        """The part that the segmenter sees."""
        self._parts: dict[Box, Window] = {}
        self._expected: Iterator[Point | Box] = iter(())
        self._decoded: dict[Point | Box, list[Outline]] = {}

    @cached_property
    def changed_patches(self) -> Flags:
        """Which patches have changed, (rows, columns)."""
        return self.coverage(self._changed) > 0 if self._changed else np.ones(self._shape, bool)

    @cached_property
    def features(self) -> Floats:
        """The patch map, (rows, columns, PATCH_DIMENSIONS)."""
        grid = self.networks.tuning.grid
        chosen = None if self._exact_features else stand_ins(self.changed_patches, grid)
        return self.networks.patches.patch_map(self._pixels, self._patch_count, chosen)

    @cached_property
    def _encoding(self) -> Encoding:
        return self.networks.segmenter.encode(self.image, self.focus, self.box)

    def has_changed_in(self, box: Box) -> bool:
        """Return whether any part of a box has changed."""
        return not self._changed or bool(self._changed.clipped_to(box).area)

    def narrow_focus(self, heat: HeatMap) -> bool:
        """Have the segmenter see only the things that have changed. Return whether any have."""
        if not self._changed:
            return True
        wanted = self.changed_patches & heat.is_occupied()
        if not wanted.any():
            return False
        around = self.box_in_pixels(Box(*cv2.boundingRect(wanted.astype(np.uint8))))
        self.focus = focus_on(around, self.box, self.networks.tuning.zoom)
        return True

    def heat(self, bank: PatchBank) -> HeatMap:
        """Compare the patches with those of the lessons."""
        return HeatMap(self._pixels, self.features, bank, self.networks.tuning.heat)

    def closer(self, object_side: float) -> list["Window"]:
        """Return the window's four parts if it cannot resolve an object of this side, in pixels."""
        boxes = closer_windows(self.box, self.frame, object_side, self.networks.tuning)
        for box in set(boxes) - self._parts.keys():
            self._parts[box] = Window(self.networks, self.image, box, changed=self._changed)
        return [self._parts[box] for box in boxes]

    def expect(self, prompts: Iterable[Point | Box]) -> None:
        """Say which prompts may come next, the likeliest first. A GPU decodes them in batches."""
        self._expected = iter(prompts)

    def outlines(self, prompt: Point | Box) -> list[Outline]:
        """Return the segmenter's coarse masks for a point or a box, without the empty ones."""
        if prompt not in self._decoded:
            segmenter = self.networks.segmenter
            batch = [prompt, *islice(self._expected, segmenter.batch_size - 1)]
            self._decoded.update(segmenter.outlines(self._encoding, batch))
        return [outline for outline in self._decoded.pop(prompt) if outline.logits.max() > 0]

    def masks(self, prompt: Point | Box, min_quality: float = 0) -> list[tuple[Mask, float]]:
        """Return the masks for a point or a box, each with its quality, and the best first."""
        margin = self.networks.tuning.max_quality_over_stability
        outlines = [
            outline._replace(quality=min(outline.quality, outline.stability + margin))
            for outline in self.outlines(prompt)
        ]
        outlines.sort(key=lambda outline: -outline.quality)
        return [(self.mask(o), o.quality) for o in outlines if o.quality >= min_quality]

    def mask(self, outline: Outline) -> Mask:
        """Return an outline at the frame's resolution, without small fragments and tiny holes."""
        tuning, logits = self.networks.tuning, outline.logits
        pieces, areas = _connected_areas(logits > 0)
        largest = areas[1:].max()
        logits = np.where(
            (areas < tuning.min_fragment_share * largest)[pieces] & (logits > 0), -1, logits
        )
        holes, areas = _connected_areas(logits <= 0)
        logits = np.where(
            (areas < tuning.max_hole_share * largest)[holes] & (logits <= 0), 1, logits
        )
        # Only the cells around the object are enlarged, which is much faster for a small one.
        x, y, width, height = cv2.boundingRect((logits > 0).astype(np.uint8))
        cell = np.divide(self.focus[2:], logits.shape[::-1])
        start = np.maximum(np.floor(cell * (x - 1, y - 1)), 0)
        end = np.minimum(np.ceil(cell * (x + width + 1, y + height + 1)), self.focus[2:])
        to_cells = np.column_stack([np.diag(1 / cell), (start + 0.5) / cell - 0.5])
        enlarged = cv2.warpAffine(
            logits,
            to_cells,
            (end - start).astype(int).tolist(),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        left, top = (start + self.focus[:2]).astype(int).tolist()
        return Mask.trimmed(enlarged >= min(0, enlarged.max()), left, top, self.image.shape)

    def best_in_box(self, masks: Sequence[tuple[Mask, float]], box: Box) -> Mask:
        """Return the mask that best fills a box. If none of them does, it is all the box."""
        tuning = self.networks.tuning
        fits = [m.box.iou(box) + tuning.box_quality_weight * quality for m, quality in masks]
        best = masks[int(np.argmax(fits))][0].clipped_to(box) if masks else None
        if best and best.box.iou(box) >= tuning.min_box_fill:
            return best
        return Mask.filling(box, self.image.shape)

    def coverage(self, mask: Mask) -> Floats:
        """Return the share of each patch that lies in a mask, (rows, columns)."""
        # A patch's share is its rows' weights times the bitmap times its columns' weights.
        rows, columns = self._shape
        height, width = mask.bitmap.shape
        down = _cell_weights(mask.top - self.box.top, height, self.box.height, rows)
        across = _cell_weights(mask.left - self.box.left, width, self.box.width, columns)
        return down @ mask.bitmap.astype(np.float32) @ across.T

    def patches_in(self, mask: Mask) -> Floats:
        """Return the features of the patches that are mostly in a mask, or else of the nearest."""
        coverage = self.coverage(mask)
        return self.features[(coverage >= min(0.5, 0.8 * coverage.max())) & (coverage > 0)]

    def to_pixels(self, x: float, y: float) -> Point:
        """Convert a position in the patch map to one in the frame."""
        rows, columns = self._shape
        return Point(
            self.box.left + x * self.box.width / columns, self.box.top + y * self.box.height / rows
        )

    def box_in_pixels(self, box: Box) -> Box:
        """Convert a box in the patch map to one in the frame."""
        near, far = self.to_pixels(box.left, box.top), self.to_pixels(box.right, box.bottom)
        return Box(*near, far.x - near.x, far.y - near.y)

    def size_of(self, mask: Mask) -> float:
        """Return a mask's `Cutout.size`."""
        return math.sqrt(mask.box.area / self.frame.area)


def _cell_weights(start: float, pixels: int, length: float, cells: int) -> Floats:
    """Return each pixel's share of each cell, (cells, pixels), along one side of a window."""
    edges, positions = np.linspace(0, length, cells + 1)[:, None], start + np.arange(pixels)
    shared = np.minimum(edges[1:], positions + 1) - np.maximum(edges[:-1], positions)
    return np.asarray(np.maximum(shared, 0) * cells / length, np.float32)


def _connected_areas(flags: Flags) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Number the connected true areas from 1. Return each cell's number, and each number's area."""
    _, numbers, measures, _ = cv2.connectedComponentsWithStats(flags.astype(np.uint8))
    return np.asarray(numbers, np.int32), np.asarray(measures[:, cv2.CC_STAT_AREA], np.int32)
