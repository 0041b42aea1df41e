"""Inspects the known objects of a scene for damage."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from novelty_ros.config.tuning.damage import DamageTuning
from novelty_ros.detection.cropping import crop_box, crop_jpeg, crop_window
from novelty_ros.detection.mask_leaks import has_leaked
from novelty_ros.detection.visibility import HIDDEN, UNCLEAR, Visibility
from novelty_ros.io.decoding import decode_compressed
from novelty_ros.learning.damage_threshold import Deviation, contrast_threshold
from novelty_ros.learning.model import Model
from novelty_ros.models.steps import Steps
from novelty_ros.models.surfaces import Surface, describe_surface, distance_map
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.inspection import NO_OUTLINE, GoodExample, Inspection
from novelty_ros.types.mask import Mask
from novelty_ros.types.scene import Scene, SceneObject

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine


class _Flaw(NamedTuple):
    ratio: float
    """Its contrast over the threshold."""
    peak: Box
    """The patch that has that contrast."""
    box: Box


class DamageInspector:
    """Compares objects with their labels' good examples. Only one thread may run its steps.

    A label's examples go through the network when it is first needed, and are then kept for as
    long as the model has them.
    """

    def __init__(self, engine: "InferenceEngine", tuning: DamageTuning = DamageTuning()) -> None:
        self._engine, self._tuning = engine, tuning
        self._examples: Mapping[str, tuple[GoodExample, ...]] = {}
        self._surfaces: dict[GoodExample, Surface] = {}
        self._held_out: dict[tuple[GoodExample, ...], list[Deviation]] = {}

    def inspect_scene(self, scene: Scene, image: Pixels, model: Model | None) -> Steps[Scene]:
        """Return the scene with an inspection for each of its objects."""
        objects = []
        for found in scene.objects:
            inspection = yield from self.inspect(found, scene, image, model)
            objects.append(replace(found, inspection=inspection))
        return replace(scene, objects=tuple(objects))

    def inspect(
        self, found: SceneObject, scene: Scene, image: Pixels, model: Model | None
    ) -> Steps[Inspection]:
        """Return how damaged one object of a scene is, or why that cannot be told."""
        if refusal := nothing_to_compare(found, model):
            return refusal
        assert found.mask
        assert model
        visibility = Visibility(found, found.mask, scene, self._tuning.visibility)
        if obstacle := visibility.obstacle:
            return Inspection(why_not=obstacle)
        self._forget_all_but(model.good_examples)
        good, held_out = yield from self._prepare(good_examples_for(found, model))
        surface, window = yield from self._describe_object(found.mask, image)
        inspection = self._judge(surface, window, good, held_out, visibility)
        leaks = [
            has_leaked(found.mask, image, flaw, self._tuning.visibility.leaks)
            for flaw in inspection.flaws
        ]
        return Inspection(why_not=UNCLEAR) if leaks and all(leaks) else inspection

    def _judge(
        self,
        surface: Surface,
        window: Box,
        good: Sequence[Surface],
        held_out: Sequence[Deviation],
        visibility: Visibility,
    ) -> Inspection:
        tuning = self._tuning
        distances = distance_map(surface, good, tuning.surface)
        median = _deviation(surface, distances).median
        shape_change = min(abs(math.log(surface.elongation / one.elongation)) for one in good)
        is_odd_shape = shape_change > math.log(tuning.visibility.max_shape_change)
        if is_odd_shape and visibility.touches_another:
            return Inspection(why_not=HIDDEN)
        if median > tuning.visibility.max_median_distance:
            return Inspection(why_not="no lesson shows it from this side, or in this light")
        threshold = contrast_threshold(median, held_out, tuning.threshold)
        ratios = (distances - median) / threshold
        suspects = _flaws(ratios, surface, window, tuning.flaw_extent)
        flaws = [flaw for flaw in suspects if not visibility.obstacle_at(flaw.peak)]
        if suspects and not flaws:
            return Inspection(why_not=visibility.obstacle_at(suspects[0].peak))
        odds = (flaws[0].ratio if flaws else float(np.nanmax(ratios))) ** tuning.steepness
        return Inspection(odds / (1 + odds), tuple(flaw.box for flaw in flaws))

    def _forget_all_but(self, examples: Mapping[str, tuple[GoodExample, ...]]) -> None:
        if examples is not self._examples:
            self._examples, labels = examples, set(examples.values())
            kept = {example for label in labels for example in label}
            self._surfaces = {key: one for key, one in self._surfaces.items() if key in kept}
            self._held_out = {key: one for key, one in self._held_out.items() if key in labels}

    def _prepare(
        self, examples: tuple[GoodExample, ...]
    ) -> Steps[tuple[list[Surface], list[Deviation]]]:
        """Return the surfaces of one label's examples, and each one's deviation from the others."""
        good = []
        for example in examples:
            if not (surface := self._surfaces.get(example)):
                crop = decode_compressed(example.jpeg)
                mask = Mask.from_png(example.mask, crop.shape)
                surface = yield from self._describe(crop, mask)
                self._surfaces[example] = surface
            good.append(surface)
        if (held_out := self._held_out.get(examples)) is None:
            held_out = []
            for surface in good:
                if others := [other for other in good if other is not surface]:
                    distances = distance_map(surface, others, self._tuning.surface)
                    held_out.append(_deviation(surface, distances))
                    yield
            self._held_out[examples] = held_out
        return good, held_out

    def _describe_object(self, mask: Mask, image: Pixels) -> Steps[tuple[Surface, Box]]:
        """Return an object's surface, and the box of the crop that it was taken from.

        The crop is scaled and compressed as a lesson's is, or its finer detail would be unusual.
        """
        backbone = self._engine.backbone
        window = crop_box(mask.box, image, backbone.crop_margin)
        pixels = image[crop_window(mask.box, image, backbone.crop_margin)]
        crop = decode_compressed(crop_jpeg(pixels, backbone.space.input_size))
        scaled = cv2.resize(255 * mask.within(window).astype(np.uint8), crop.shape[1::-1]) > 127
        surface = yield from self._describe(crop, Mask.trimmed(scaled, 0, 0, crop.shape))
        return surface, window

    def _describe(self, crop: Pixels, mask: Mask | None) -> Steps[Surface]:
        """Return the surface in a mask, or in the whole crop if scaling has left no mask."""
        assert self._engine.networks
        mask = mask if mask and mask.area else Mask.filling(Box.around(crop), crop.shape)
        patch_map = self._engine.networks.patches.patch_map
        return describe_surface(crop, mask, patch_map, self._tuning.surface)


def good_examples_for(found: SceneObject, model: Model | None) -> tuple[GoodExample, ...]:
    """Return the examples with which an object is compared."""
    return model.good_examples.get(found.recognition.label or "", ()) if model else ()


def nothing_to_compare(found: SceneObject, model: Model | None) -> Inspection | None:
    """Return the inspection of an object that lacks an outline, a label or examples, else None."""
    if not found.mask:
        return NO_OUTLINE
    if not found.recognition.label:
        return Inspection(why_not="it has no label")
    if not good_examples_for(found, model):
        return Inspection(why_not="no lesson of its label has an outline")
    return None


def _deviation(surface: Surface, distances: Floats) -> Deviation:
    median = float(np.median(distances[surface.on_object]))
    return Deviation(median, float(np.nanmax(distances)) - median)


def _flaws(ratios: Floats, surface: Surface, window: Box, extent: float) -> list[_Flaw]:
    """Return the areas in which a cell's ratio to the threshold is over 1, the worst first."""
    areas, count = ndimage.label(ratios > extent, np.ones((3, 3)))
    flaws = []
    for area in (areas == number for number in range(1, count + 1)):
        if (ratio := float(ratios[area].max())) > 1:
            peak = surface.box_around(area & (ratios == ratio), window)
            flaws.append(_Flaw(ratio, peak, surface.box_around(area, window)))
    return sorted(flaws, reverse=True)
