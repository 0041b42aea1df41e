"""Judges each mask of a search: is it a taught object, an untaught one, or no object at all?"""

import math
from collections.abc import Sequence

from novelty_ros.config.tuning.search import SearchTuning
from novelty_ros.detection.heat import HeatMap, mean_within
from novelty_ros.detection.selection import Proposal, is_surface, overlaps
from novelty_ros.learning.model import Model
from novelty_ros.learning.patch_bank import prototypes
from novelty_ros.models.window import Window
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import Cutout
from novelty_ros.types.mask import Mask


class Proposals:
    """The masks of one frame that may be objects. `settled` are objects that need no new mask."""

    def __init__(self, model: Model | None, settled: Sequence[Mask], tuning: SearchTuning) -> None:
        self.all: list[Proposal] = []
        self.decisive: list[Mask] = []
        """The masks that match a label so well that no other mask of their object is judged."""
        self._model, self._settled, self._tuning = model, settled, tuning
        self._windows: dict[Mask, Window] = {}
        self._cutouts: dict[Mask, Cutout] = {}

    def add(
        self, mask: Mask, quality: float, window: Window, heat: HeatMap, *, is_named: bool = False
    ) -> None:
        """Judge a mask that was found in a window. `is_named` says that the detector saw it."""
        tuning = self._tuning.selection
        if (
            mask.area < tuning.min_area_px
            or overlaps(mask, [*self._settled, *self.decisive], tuning)
            or any(self._repeats(mask, quality, other) for other in self.all)
        ):
            return
        self._windows[mask], coverage = window, window.coverage(mask)
        label, rank = self._match(mask, quality, heat, coverage)
        stands_alone = is_named or (
            quality >= tuning.min_unknown_quality
            and coverage.sum() >= tuning.min_unknown_patches
            and not is_surface(mask, tuning)
            and not heat.is_familiar(coverage)
            and heat.contrast(coverage) >= tuning.min_unknown_contrast
        )
        self.all.append(Proposal(mask, quality, label, rank, stands_alone))
        if label and rank >= tuning.decisive_rank:
            self.decisive.append(mask)

    def cutout(self, mask: Mask, frame: Window) -> Cutout:
        """Return a mask's cutout. Its patches are from the window that found it, if one did."""
        if mask not in self._cutouts:
            window = self._windows.get(mask, frame)
            self._cutouts[mask] = Cutout(
                window.networks.embedder.embed(window.image, mask),
                prototypes(window.patches_in(mask), self._tuning.cutout.object_prototypes),
                size=window.size_of(mask),
            )
        return self._cutouts[mask]

    def _match(
        self, mask: Mask, quality: float, heat: HeatMap, coverage: Floats
    ) -> tuple[str | None, float]:
        """Return the taught label of a mask, if it has one, and its rank as an object of that."""
        model, tuning = self._model, self._tuning.selection
        if not (model and model.cutouts and model.cutouts.labels):
            return None, 0
        mean_heat = mean_within(heat.heat, coverage)
        if mean_heat < tuning.min_mean_heat and heat.is_familiar(coverage):
            return None, 0
        if mean_heat < tuning.min_mean_heat and quality < tuning.min_unknown_quality:
            return None, 0
        recognition = model.recognise_cutouts([self.cutout(mask, self._windows[mask])])
        if recognition.label not in model.cutouts.labels:
            return None, 0
        assert recognition.novelty is not None
        novelty, index = (
            max(recognition.novelty, 1e-4),
            model.cutouts.labels.index(recognition.label),
        )
        log_ratio = math.log(novelty / (1 - novelty)) / model.cutouts.tuning.novelty_steepness
        rank = (
            tuning.quality_weight * quality
            + tuning.heat_weight * max(mean_within(heat.by_label[..., index], coverage), 0)
            + tuning.completeness_weight * heat.completeness(coverage, index)
            - log_ratio
        )
        return (recognition.label if rank >= tuning.min_rank else None), rank

    def _repeats(self, mask: Mask, quality: float, other: Proposal) -> bool:
        shared = mask.overlap(other.mask)
        iou = shared / (mask.area + other.mask.area - shared)
        is_better = quality > other.quality + self._tuning.min_quality_gain
        return iou > self._tuning.duplicate_iou and not is_better
