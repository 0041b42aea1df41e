"""The search for the objects of one frame, guided by the lessons.

Patch features say where to prompt the segmenter. Its masks are embedded and compared with the
lessons, and one mask is chosen for each object. docs/methods.md has the details.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, islice

from novelty_ros.detection.heat import HeatMap, mean_within
from novelty_ros.detection.selection import overlaps, with_classes
from novelty_ros.detection.zoom import is_cut_off, patch_side
from novelty_ros.learning.model import Model
from novelty_ros.learning.patch_bank import PatchBank
from novelty_ros.models.proposals import Proposals
from novelty_ros.models.window import Window
from novelty_ros.types.arrays import Flags, Floats
from novelty_ros.types.box import Box, Detection, Point
from novelty_ros.types.embeddings import Cutout
from novelty_ros.types.mask import Mask


class Search:
    """One search of one frame. `frame` is the window that covers all of it.

    `settled` are the objects that have not changed since an earlier search, with their masks.
    `unsettled` are the other objects that it found, where the tracker now has them.
    """

    def __init__(
        self,
        frame: Window,
        model: Model | None,
        settled: Sequence[Detection] = (),
        unsettled: Sequence[Detection] = (),
    ) -> None:
        self._unsettled = _masks_of_objects(unsettled)
        self._frame, self._unchanged, self._tuning = frame, settled, frame.networks.tuning
        self._bank = model.patches if model else PatchBank()
        self._smallest_side = self._bank.smallest_size * math.sqrt(frame.frame.area)
        self._settled = _masks_of_objects(settled)
        self._proposals = Proposals(model, self._settled, self._tuning)

    @cached_property
    def focus(self) -> Box | None:
        """The part of the frame in which objects are sought. None if all that is new is bare."""
        return self._frame.focus if self._frame.narrow_focus(self._heat) else None

    @cached_property
    def _heat(self) -> HeatMap:
        return self._frame.heat(self._bank)

    def run(self, named: Sequence[Detection]) -> list[Detection]:
        """Return the frame's objects, each with a mask. `named` are the detector's confident boxes.

        Each new one is in the result once: as an object's class, as an object, or as background.
        """
        frame, heat, tuning = self._frame, self._heat, self._tuning.selection
        settled, named = with_classes(self._unchanged, named, tuning)
        named = [detection for detection in named if frame.has_changed_in(detection.box)]
        self._find_again(heat)
        self._find_small(frame, heat)
        frame.expect(detection.box for detection in named)
        outlined = [self._outline(detection, heat) for detection in named]
        self._find_taught(frame, heat)
        self._find_unknown(heat)
        self._refine(heat)

        chosen = self._proposals.chosen()
        found = [Detection(p.mask.box, score=p.quality, mask=p.mask) for p in chosen]
        found, unused = with_classes(found, outlined, tuning)
        untaught = [p.mask for p in chosen if not p.label]
        for detection in unused:
            # A person is an object too, even if a taught helmet has displaced the person's mask.
            assert detection.mask
            shared = sum(map(detection.mask.overlap, _masks_of_objects([*settled, *found])))
            is_object = (
                detection.mask in self._proposals
                and shared < detection.mask.area / 2
                and not overlaps(detection.mask, untaught, tuning)
            )
            found.append(replace(detection, in_background=not is_object))
        return settled + found

    def shows_background(self, tracked: Detection) -> bool:
        """Return whether taught background is where the tracker has an object."""
        mask = tracked.current_mask
        return bool(mask and mask.area and self._heat.is_background(self._frame.coverage(mask)))

    def cutout(self, mask: Mask) -> Cutout:
        """Return the cutout of any mask of the frame. Its `mask` field is left empty."""
        return self._proposals.cutout(mask, self._frame)

    def _find_again(self, heat: HeatMap) -> None:
        """Prompt with the box of each earlier object whose place still resembles a label."""
        frame = self._frame
        masks = (mask for mask in self._unsettled if self._is_resolved(mask.box))
        hot = (mask.box for mask in masks if mean_within(heat.heat, frame.coverage(mask)) > 0)
        self._prompt_all(frame, heat, hot if self.focus else ())

    def _find_small(self, window: Window, heat: HeatMap) -> None:
        """Search the parts of a window, if a label is too small for it. The closest come first."""
        for part in window.closer(self._smallest_side):
            inside = window.coverage(Mask.filling(part.box, window.image.shape)) > 0
            is_warm = heat.heat > self._tuning.heat.min_zoom_heat
            if (inside & is_warm & self._open_patches(window)).any():
                closer_heat = part.heat(self._bank)
                self._find_small(part, closer_heat)
                if part.narrow_focus(closer_heat):
                    self._find_taught(part, closer_heat)

    def _find_taught(self, window: Window, heat: HeatMap) -> None:
        """Prompt with the box around each hot area, and then at the hottest uncovered patches."""
        tuning = self._tuning
        priority = heat.label_priority() * self._open_patches(window)
        self._prompt_all(window, heat, map(window.box_in_pixels, heat.hot_boxes(priority > 0)))
        well_outlined = [
            p.mask
            for p in self._proposals.chosen()
            if p.label and p.quality >= tuning.selection.decisive_quality
        ]
        priority *= self._open_patches(window, well_outlined)
        window.expect(window.to_pixels(*heat.spots.points[at]) for at in _highest(priority.copy()))
        spent = 0
        for row, column in _highest(priority):
            point = window.to_pixels(*heat.spots.points[row, column])
            label, is_new_object = heat.best_label[row, column], False
            for mask, quality in self._prompt(window, heat, point):
                coverage = window.coverage(mask)
                covered = coverage > tuning.covered_share
                is_group = (
                    0 < tuning.max_size_ratio * self._bank.sizes[label] < window.size_of(mask)
                )
                is_good = (
                    quality >= tuning.covering_quality and mean_within(heat.heat, coverage) > 0
                )
                if is_good and (not is_group or mask in self._proposals.decisive()):
                    if quality < tuning.selection.decisive_quality:  # It may hold a second object.
                        covered &= heat.best_label == label
                    else:
                        is_new_object = True
                    priority[covered] = 0
            # A prompt that finds an object is free, or a full tray would be counted too low.
            if (spent := spent + (not is_new_object)) == tuning.max_label_prompts:
                break

    def _find_unknown(self, heat: HeatMap) -> None:
        """Prompt at the patches that stand out, and that no object covers yet."""
        frame, tuning = self._frame, self._tuning
        found = [proposal.mask for proposal in self._proposals.chosen()]
        priority = heat.unknown_priority() * self._open_patches(frame, found)
        frame.expect(_prompt_at(frame, heat, *at) for at in _highest(priority.copy()))
        for row, column in islice(_highest(priority), tuning.max_unknown_prompts):
            near = slice(max(row - 1, 0), row + 2), slice(max(column - 1, 0), column + 2)
            priority[near] *= tuning.tried_neighbour_factor
            for mask, quality in self._prompt(frame, heat, _prompt_at(frame, heat, row, column)):
                if quality > tuning.covering_quality:
                    coverage = frame.coverage(mask)
                    covered = coverage > tuning.covered_share * coverage.max()
                    if mask not in self._proposals:  # Objects may lie on a surface.
                        covered &= heat.spots.contrast == 0
                    priority[covered] = 0

    def _refine(self, heat: HeatMap) -> None:
        """Prompt with the boxes of doubtful objects, alone and in pairs that may be one object.

        A point often gives a ragged mask or only a part, where a box gives the whole object.
        """
        tuning = self._tuning
        doubtful = [p for p in self._proposals.chosen() if not p.is_decisive]
        boxes = [
            one.mask.box.union(other.mask.box)
            for one, other in combinations(doubtful, 2)
            if not (one.label and other.label)
            and one.mask.box.ios(other.mask.box) > tuning.min_pair_ios
        ]
        boxes += [p.mask.box for p in doubtful if p.quality < tuning.selection.decisive_quality]
        large = filter(self._is_resolved, boxes[: tuning.max_refining_prompts])
        self._prompt_all(self._frame, heat, large)

    def _is_resolved(self, box: Box) -> bool:
        """Return whether a box is large enough to be outlined without a closer look."""
        side = self._tuning.zoom.min_object_patches * patch_side(self._frame.box, self._tuning)
        return box.area > side**2

    def _outline(self, named: Detection, heat: HeatMap) -> Detection:
        """Prompt with a detector's box, and return that detection with its mask."""
        masks = self._prompt(self._frame, heat, named.box, is_named=True)
        mask = self._frame.best_in_box(masks, named.box)
        return replace(named, box=mask.box, mask=mask)

    def _prompt_all(self, window: Window, heat: HeatMap, boxes: Iterable[Box]) -> None:
        window.expect(prompts := list(boxes))
        for box in prompts:
            self._prompt(window, heat, box)

    def _prompt(
        self, window: Window, heat: HeatMap, prompt: Point | Box, *, is_named: bool = False
    ) -> list[tuple[Mask, float]]:
        """Propose a prompt's masks. Return them with their qualities, even if they are not new."""
        tuning = self._tuning
        masks = window.masks(prompt, tuning.selection.min_quality)
        for mask, quality in masks:
            if not is_cut_off(mask.box, window.focus, window.frame):
                fits = is_named and mask.box.iou(Box(*prompt)) > tuning.min_named_iou
                self._proposals.add(mask, quality, window, heat, is_named=fits)
        return masks

    def _open_patches(self, window: Window, found: Sequence[Mask] = ()) -> Flags:
        """Return which of a window's patches have changed, and lie on no object that is certain."""
        is_open = window.changed_patches.copy()
        for mask in [*self._settled, *self._proposals.decisive(), *found]:
            coverage = window.coverage(mask)
            is_open &= coverage <= self._tuning.covered_share * coverage.max()
        return is_open


def _prompt_at(window: Window, heat: HeatMap, row: int, column: int) -> Point | Box:
    """Return the box around the small spot in a patch, if it has one, or else its best point."""
    box = Box(*heat.spots.boxes[row, column])
    return (
        window.box_in_pixels(box) if box.area else window.to_pixels(*heat.spots.points[row, column])
    )


def _highest(priority: Floats) -> Iterator[tuple[int, int]]:
    """Yield the row and column of the highest value, and set it to 0, until none is positive.

    The caller may set other values to 0 in between.
    """
    while True:
        row, column = divmod(int(priority.argmax()), priority.shape[1])
        if priority[row, column] <= 0:
            return
        priority[row, column] = 0
        yield row, column


def _masks_of_objects(detections: Sequence[Detection]) -> list[Mask]:
    """Return the masks where their objects are now. A settled one moves when the camera pans."""
    masks = (found.current_mask for found in detections if not found.in_background)
    return [mask for mask in masks if mask]
