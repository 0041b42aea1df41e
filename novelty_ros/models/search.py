"""The search for the objects of one frame, guided by the lessons.

Patch features say where to prompt the segmenter. Its masks are embedded and compared with the
lessons, and one mask is chosen for each object. docs/methods.md has the details.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from novelty_ros.detection.heat import HeatMap, mean_within
from novelty_ros.detection.selection import is_surface, select, with_classes
from novelty_ros.detection.zoom import is_cut_off, patch_side
from novelty_ros.learning.model import Model
from novelty_ros.learning.patch_bank import PatchBank
from novelty_ros.models.proposals import Proposals
from novelty_ros.models.window import Window
from novelty_ros.types.arrays import Flags, Floats
from novelty_ros.types.box import Box, Detection, Point
from novelty_ros.types.embeddings import Cutout
from novelty_ros.types.mask import Mask


class Scope(NamedTuple):
    """What is left to search of a frame that is much like an earlier one."""

    changed: Flags | None = None
    """A coarse map of the frame, which is true where it has changed. None means everywhere."""
    settled: Sequence[Detection] = ()
    """The objects that have not changed, with their masks. They are not searched for again."""


class Search:
    """One search of one frame. `frame` is the window that covers all of it."""

    def __init__(self, frame: Window, model: Model | None, scope: Scope = Scope()) -> None:
        self._frame, self._scope, self._tuning = frame, scope, frame.networks.tuning
        self._bank = model.patches if model else PatchBank()
        self._smallest_side = self._bank.smallest_size * math.sqrt(frame.frame.area)
        self._settled = _masks_of_objects(scope.settled)
        self._proposals = Proposals(model, self._settled, self._tuning)

    def run(self, named: Sequence[Detection]) -> list[Detection]:
        """Return the frame's objects, each with a mask. `named` are the detector's confident boxes.

        Each of those is in the result once: as an object's class, as an object, or as background.
        """
        frame, tuning = self._frame, self._tuning.selection
        settled, named = with_classes(self._scope.settled, named, tuning)
        heat = HeatMap(frame.pixels, frame.features, self._bank, self._tuning.heat)
        self._find_small(frame, heat)
        outlined = [self._outline(detection, heat) for detection in named]
        self._find_taught(frame, heat)
        self._find_unknown(heat)
        self._refine(heat)

        chosen = select(self._proposals.all, self._settled, tuning)
        found = [Detection(p.mask.box, score=p.quality, mask=p.mask) for p in chosen]
        found, unused = with_classes(found, outlined, tuning)
        for detection in unused:
            assert detection.mask
            shared = sum(map(detection.mask.overlap, _masks_of_objects([*settled, *found])))
            is_hidden = detection.in_background or shared > detection.mask.area / 2
            found.append(replace(detection, in_background=is_hidden))
        return settled + found

    def cutout(self, mask: Mask) -> Cutout:
        """Return the cutout of any mask of the frame. Its `mask` field is left empty."""
        return self._proposals.cutout(mask, self._frame)

    def _find_small(self, window: Window, heat: HeatMap) -> None:
        """Search the parts of a window, if a label is too small for it. The closest come first."""
        for part in window.closer(self._smallest_side):
            inside = window.coverage(Mask.filling(part.box, window.image.shape)) > 0
            is_warm = heat.heat > self._tuning.heat.min_zoom_heat
            if (inside & is_warm & self._open_patches(window)).any():
                closer_heat = HeatMap(part.pixels, part.features, self._bank, self._tuning.heat)
                self._find_small(part, closer_heat)
                self._find_taught(part, closer_heat)

    def _find_taught(self, window: Window, heat: HeatMap) -> None:
        """Prompt with the box around each hot area, and then at the hottest uncovered patches."""
        tuning = self._tuning
        priority = heat.label_priority() * self._open_patches(window)
        for box in heat.hot_boxes(priority > 0):
            corner, far = window.to_pixels(*box[:2]), window.to_pixels(box.right, box.bottom)
            self._prompt(window, heat, Box(*corner, far.x - corner.x, far.y - corner.y))
        priority *= self._open_patches(window)
        for row, column in _highest(priority, tuning.max_label_prompts):
            point = window.to_pixels(*heat.points[row, column])
            for mask, quality in self._prompt(window, heat, point):
                coverage = window.coverage(mask)
                covered = coverage > tuning.covered_share
                if quality < tuning.covering_quality or mean_within(heat.heat, coverage) <= 0:
                    continue
                if quality < tuning.selection.decisive_quality:  # It may hold a second object.
                    covered &= heat.best_label == heat.best_label[row, column]
                priority[covered] = 0

    def _find_unknown(self, heat: HeatMap) -> None:
        """Prompt at the patches that stand out, and that no object covers yet."""
        frame, tuning = self._frame, self._tuning
        priority, points = heat.unknown_priority(), heat.points
        objects = [p.mask for p in self._proposals.all if p.label or p.stands_alone]
        priority *= self._open_patches(frame, objects)
        for row, column in _highest(priority, tuning.max_unknown_prompts):
            for mask, quality in self._prompt(frame, heat, frame.to_pixels(*points[row, column])):
                if quality > tuning.covering_quality and not is_surface(mask, tuning.selection):
                    priority[frame.coverage(mask) > tuning.covered_share] = 0

    def _refine(self, heat: HeatMap) -> None:
        """Prompt with the boxes of doubtful objects, alone and in pairs that may be one object.

        A point often gives a ragged mask or only a part, where a box gives the whole object.
        """
        tuning = self._tuning
        chosen = select(self._proposals.all, self._settled, tuning.selection)
        doubtful = [p for p in chosen if p.mask not in self._proposals.decisive]
        boxes = [
            one.mask.box.union(other.mask.box)
            for one, other in combinations(doubtful, 2)
            if not (one.label and other.label)
            and one.mask.box.ios(other.mask.box) > tuning.min_pair_ios
        ]
        boxes += [p.mask.box for p in doubtful if p.quality < tuning.selection.decisive_quality]
        for box in boxes[: tuning.max_refining_prompts]:
            if math.sqrt(box.area) > tuning.zoom.min_object_patches * patch_side(
                self._frame.box, tuning
            ):
                self._prompt(self._frame, heat, box)

    def _outline(self, named: Detection, heat: HeatMap) -> Detection:
        """Return a detector's box with a mask, and say whether it is background."""
        frame, tuning = self._frame, self._tuning.selection
        mask = frame.mask_in(named.box)
        is_table = is_surface(mask, tuning) and mask.box.count_edges_touching(frame.frame) > 2
        hidden = is_table or heat.is_familiar(frame.coverage(mask))
        self._proposals.add(mask, tuning.min_unknown_quality, frame, heat, is_named=not hidden)
        return replace(named, box=mask.box, mask=mask, in_background=hidden)

    def _prompt(
        self, window: Window, heat: HeatMap, prompt: Point | Box
    ) -> list[tuple[Mask, float]]:
        """Propose a prompt's masks. Return them with their qualities, even if they are not new."""
        outlines = sorted(window.outlines(prompt), key=lambda outline: -outline.quality)
        good = (o for o in outlines if o.quality >= self._tuning.selection.min_quality)
        masks = [(window.mask(outline), outline.quality) for outline in good]
        for mask, quality in masks:
            if not is_cut_off(mask.box, window.box, window.frame):
                self._proposals.add(mask, quality, window, heat)
        return masks

    def _open_patches(self, window: Window, found: Sequence[Mask] = ()) -> Flags:
        """Return which of a window's patches have changed, and lie on no object that is certain."""
        is_open = np.ones(window.features.shape[:2], bool)
        if (changed := self._scope.changed) is not None:
            size = window.image.shape[1::-1]
            enlarged = cv2.resize(changed.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST)
            is_open = window.coverage(Mask(enlarged > 0, 0, 0, size[::-1])) > 0
        for mask in [*self._settled, *self._proposals.decisive, *found]:
            coverage = window.coverage(mask)
            is_open &= coverage <= self._tuning.covered_share * coverage.max()
        return is_open


def _highest(priority: Floats, limit: int) -> Iterator[tuple[int, int]]:
    """Yield the row and column of the highest value, and set it to 0, until none is positive.

    The caller may set other values to 0 in between.
    """
    for _ in range(limit):
        row, column = divmod(int(priority.argmax()), priority.shape[1])
        if priority[row, column] <= 0:
            return
        priority[row, column] = 0
        yield row, column


def _masks_of_objects(detections: Sequence[Detection]) -> list[Mask]:
    return [found.mask for found in detections if found.mask and not found.in_background]
