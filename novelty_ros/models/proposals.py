"""Judges each mask of a search: is it a taught object, an untaught one, or no object at all?"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from novelty_ros.config.tuning.search import SearchTuning
from novelty_ros.detection.heat import HeatMap, mean_within
from novelty_ros.detection.selection import Proposal, halves, is_surface, overlaps, select
from novelty_ros.learning.model import Model
from novelty_ros.learning.patch_bank import prototypes
from novelty_ros.models.window import Window
from novelty_ros.types.arrays import Doubles, Floats
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import Cutout
from novelty_ros.types.mask import Mask


class _Place(NamedTuple):
    """Where a mask was found."""

    window: Window
    heat: HeatMap
    coverage: Floats


class Proposals:
    """The masks of one frame that may be objects. `settled` are objects that need no new mask.

    Comparing a mask with the labels takes a network, and all else is nearly free. So masks wait
    until a result is needed. The best outlines are then compared first, and those that could no
    longer win are never compared, as in branch and bound.
    """

    def __init__(self, model: Model | None, settled: Sequence[Mask], tuning: SearchTuning) -> None:
        self._model, self._settled, self._tuning = model, settled, tuning
        self._labels = model.cutouts.labels if model and model.cutouts else ()
        self._judged: list[Proposal] = []
        self._waiting: list[Proposal] = []
        self._undivided: set[Proposal] = set()
        """The proposals that were found not to be two touching parts."""
        self._places: dict[Mask, _Place] = {}
        self._cutouts: dict[Mask, Cutout] = {}

    def chosen(self) -> list[Proposal]:
        """Return one proposal for each object so far."""
        self._judge_waiting()
        chosen = select(self._judged, self._settled, self._tuning.selection)
        for whole in chosen:
            if whole not in self._undivided and (parts := self._touching_parts(whole)):
                # The whole stays without a label, so that it is not proposed again.
                self._judged[self._judged.index(whole)] = Proposal(whole.mask, whole.quality)
                self._judged += parts
                self._undivided.update(parts)
                return self.chosen()
            self._undivided.add(whole)
        return chosen

    def decisive(self) -> list[Mask]:
        """Return the masks that match a label so well that no other of their object is judged."""
        self.chosen()
        return self._decisive_so_far()

    def __contains__(self, mask: Mask) -> bool:
        """Return whether a mask, or nearly the same one, is known to be an object."""
        known = [*self._judged, *self._waiting]
        return any(self._is_same(mask, p.mask) for p in known if p.label or p.salience)

    def add(
        self, mask: Mask, quality: float, window: Window, heat: HeatMap, *, is_named: bool = False
    ) -> None:
        """Take a mask that was found in a window. `is_named` says that the detector saw it."""
        tuning = self._tuning.selection
        if not (
            mask.area < tuning.min_area_px
            or overlaps(mask, [*self._settled, *self._decisive_so_far()], tuning)
            or any(
                quality <= other.quality + self._tuning.min_quality_gain
                and self._is_same(mask, other.mask)
                for other in [*self._judged, *self._waiting]
            )
        ):
            self._waiting.append(self._screen(mask, quality, window, heat, is_named=is_named))

    def cutout(self, mask: Mask, frame: Window) -> Cutout:
        """Return a mask's cutout. Its patches are from the window that found it, if one did."""
        if mask not in self._cutouts:
            window = self._places[mask].window if mask in self._places else frame
            self._cutouts[mask] = Cutout(
                window.networks.embedder.embed(window.image, mask),
                prototypes(window.patches_in(mask), self._tuning.cutout.object_prototypes),
                size=window.size_of(mask),
            )
        return self._cutouts[mask]

    def _decisive_so_far(self) -> list[Mask]:
        return [proposal.mask for proposal in self._judged if proposal.is_decisive]

    def _screen(
        self, mask: Mask, quality: float, window: Window, heat: HeatMap, *, is_named: bool = False
    ) -> Proposal:
        """Return all that can be said of a mask without a network."""
        self._places[mask] = _Place(window, heat, coverage := window.coverage(mask))
        proposal = self._as_untaught(Proposal(mask, quality), is_named=is_named)
        if not (labels := self._labels):
            return proposal
        heats = np.tensordot(coverage, heat.by_label, 2) / coverage.sum()
        hottest = int(heats.argmax())
        rank = float(self._prior_rank(proposal, self._completeness(mask, hottest)).max())
        is_hot = heats[hottest] > self._tuning.selection.min_part_heat
        return replace(proposal, rank=rank, resembles=labels[hottest] if is_hot else None)

    def _judge_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        for proposal in sorted(waiting, key=lambda p: -p.quality):
            if not overlaps(proposal.mask, self._decisive_so_far(), self._tuning.selection):
                judged = self._as_taught(proposal) if self._may_win(proposal) else proposal
                self._judged.append(judged)

    def _may_win(self, proposal: Proposal) -> bool:
        """Return whether a mask could be the best one of a taught object."""
        tuning, (_, heat, coverage) = self._tuning.selection, self._places[proposal.mask]
        if not (self._model and self._labels):
            return False
        # A label that was taught from crops is often not hot, so any salient mask is compared too.
        may_match_crops = proposal.salience and not all(self._model.patches.sizes)
        is_hot = proposal.salience or mean_within(heat.heat, coverage) >= tuning.min_mean_heat
        best = proposal.rank + tuning.max_match_gain
        rivals = (other.mask for other in self._judged if other.label and other.rank > best)
        is_candidate = may_match_crops or (is_hot and proposal.rank >= tuning.min_prior_rank)
        return bool(is_candidate) and not overlaps(proposal.mask, rivals, tuning)

    def _touching_parts(self, whole: Proposal) -> list[Proposal]:
        """Return two objects that a mask has joined, or none if it shows a single one.

        Two identical parts that touch look much like one large one, but each alone matches better.
        """
        tuning = self._tuning.touching_parts
        if whole.size_ratio < tuning.min_size_ratio:
            return []
        window, heat, _ = self._places[whole.mask]
        limit = max(whole.novelty, tuning.clear_novelty)

        def part_in(box: Box) -> Proposal | None:
            parts = (
                self._as_taught(self._screen(mask, quality, window, heat))
                for mask, quality in window.masks(box, tuning.min_quality)
                if tuning.min_share < mask.area / whole.mask.area < 1 - tuning.min_share
            )
            return next((p for p in parts if p.label == whole.label and p.novelty < limit), None)

        for first_box, second_box in halves(whole.mask):
            if (first := part_in(first_box)) and (second := part_in(second_box)):
                # Two such parts resemble each other more than the halves of one object do.
                one, other, both = (self._cutouts[p.mask].embedding for p in (first, second, whole))
                are_apart = first.mask.overlap(second.mask) < tuning.max_shared * whole.mask.area
                if are_apart and one @ other > max(one @ both, other @ both):
                    return [first, second]
        return []

    def _as_untaught(self, proposal: Proposal, *, is_named: bool) -> Proposal:
        """Return the proposal with its salience, if it is an object even without a label."""
        tuning, mask, quality = self._tuning.selection, proposal.mask, proposal.quality
        window, heat, coverage = self._places[mask]
        is_supported = is_named or heat.is_known_place
        min_quality = tuning.min_supported_quality if is_supported else tuning.min_unknown_quality
        if (
            quality < min_quality
            or coverage.sum() < tuning.min_unknown_patches
            or is_surface(mask, tuning, is_named=is_named)
            or not heat.stands_out(window.image, mask, coverage)
        ):
            return proposal
        # The detector helps to divide a scene, unless the background already does. At the frame's
        # edge, its box is only a guess at what lies outside.
        is_confirmed = (
            is_named
            and quality >= tuning.decisive_quality
            and not (heat.is_known_place or mask.box.count_edges_touching(window.frame))
        )
        salience = (
            heat.salience(coverage) * quality**tuning.salience_quality_power * window.box.area
        )
        factor = tuning.named_factor if is_confirmed else 1
        return replace(proposal, salience=salience * factor, is_confirmed=is_confirmed)

    def _as_taught(self, proposal: Proposal) -> Proposal:
        """Return the proposal with its label and its rank, if it matches a label."""
        model, tuning, mask = self._model, self._tuning.selection, proposal.mask
        if not (model and model.cutouts and (classifier := model.cutouts.classifier)):
            return proposal
        cutout = self.cutout(mask, self._places[mask].window)
        denied = compress(self._labels, classifier.ruled_out(cutout.embedding[None])[0])
        proposal = replace(proposal, ruled_out=frozenset(denied))
        recognition = model.recognise_cutouts([cutout])
        if recognition.novelty is None or recognition.novelty <= tuning.decisive_novelty:
            proposal = replace(proposal, resembles=None)
        if recognition.label not in self._labels or recognition.novelty is None:
            return proposal
        label, novelty = self._labels.index(recognition.label), recognition.novelty + 1e-9
        completeness = self._completeness(mask, label)
        match = -math.log(novelty / (1 - novelty)) / model.cutouts.tuning.novelty_steepness
        is_decisive = (
            proposal.quality >= tuning.decisive_quality
            and completeness > tuning.decisive_completeness
            and novelty < tuning.decisive_novelty
        )
        return replace(
            proposal,
            label=recognition.label,
            rank=float(self._prior_rank(proposal, completeness)[label]) + match,
            novelty=novelty,
            size_ratio=cutout.size / (model.patches.sizes[label] or cutout.size),
            is_decisive=is_decisive,
        )

    def _prior_rank(self, proposal: Proposal, completeness: float) -> Doubles:
        """Return a mask's rank for each label, apart from how well its cutout matches."""
        assert self._model
        tuning, (window, heat, coverage) = self._tuning.selection, self._places[proposal.mask]
        sizes = np.array(self._model.patches.sizes) / window.size_of(proposal.mask)
        smallness = np.log(np.maximum(sizes, 1)) * self._measurable_share(coverage) ** 2
        return np.asarray(
            tuning.quality_weight * proposal.quality
            + tuning.heat_weight * np.tensordot(coverage, heat.by_label, 2) / coverage.sum()
            + tuning.completeness_weight * completeness
            - tuning.smallness_weight * smallness
        )

    def _completeness(self, mask: Mask, label: int) -> float:
        _, heat, coverage = self._places[mask]
        share, typical = (
            self._measurable_share(coverage),
            self._tuning.selection.typical_completeness,
        )
        return share * heat.completeness(coverage, label) + (1 - share) * typical

    def _measurable_share(self, coverage: Floats) -> float:
        """Heat spreads beyond a small object, which makes it seem an incomplete part."""
        return min(float(coverage.sum()) / self._tuning.selection.completeness_patches, 1)

    def _is_same(self, mask: Mask, other: Mask) -> bool:
        limit = self._tuning.duplicate_iou
        return limit * other.area < mask.area < other.area / limit and mask.iou(other) > limit
