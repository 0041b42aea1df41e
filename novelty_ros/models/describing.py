"""Turns what a teacher shows into what a lesson stores: cutouts, and the background's patches."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from novelty_ros.detection.cropping import crop_box
from novelty_ros.detection.selection import is_surface
from novelty_ros.detection.zoom import is_cut_off
from novelty_ros.learning.patch_bank import NO_PATCHES, prototypes, with_outliers
from novelty_ros.models.window import Window
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box, Point
from novelty_ros.types.embeddings import Cutout
from novelty_ros.types.mask import Mask
from novelty_ros.viz.images import shrink_to_fit

MAX_STORED_MASK_PX = 256
"""The longest side of a `Cutout.mask`."""


def mask_in_box(frame: Window, box: Box) -> Mask:
    """Return the mask of the object that fills a box. A small one is segmented from close by."""
    box = box.intersection(frame.frame)
    side = math.sqrt(box.area) / frame.networks.tuning.zoom.outline_factor
    whole = [w for w in _windows_for(frame, box, side) if not is_cut_off(box, w.box, w.frame)]
    closest = min(whole, key=lambda window: window.box.area)
    return closest.best_in_box(closest.masks(box), box)


def mask_at_point(frame: Window, point: Point) -> Mask | None:
    """Return the mask of the whole object at a point, or None if there is only a surface."""
    tuning = frame.networks.tuning
    window, best = frame, None
    while True:
        masks = [
            (mask, quality)
            for mask, quality in window.masks(point)
            if not is_surface(mask, tuning.selection)
            and not is_cut_off(mask.box, window.box, window.frame)
        ]
        if masks:
            top = max(quality for _, quality in masks)
            good = [mask for mask, quality in masks if quality >= tuning.min_pointed_quality * top]
            best = max(good, key=lambda mask: mask.area)
        if not (parts := window.closer(math.sqrt(best.box.area) if best else 0)):
            return best
        window = min(parts, key=lambda part: math.dist(part.box.centre, point))


def cutout_in_scene(frame: Window, mask: Mask) -> Cutout:
    """Return an object's cutout, with its patches from every window that would search for it."""
    networks, side = frame.networks, math.sqrt(mask.box.area)
    windows = _windows_for(frame, mask.box, side)
    patches = np.vstack([window.patches_in(mask) for window in windows])
    return Cutout(
        networks.embedder.embed(frame.image, mask),
        prototypes(patches, networks.tuning.cutout.object_prototypes),
        size=frame.size_of(mask),
    )


def cutout_of_photo(photo: Window, mask: Mask, margin: float) -> Cutout:
    """Return the cutout of an object in a close-up, which says nothing about its size in scenes."""
    box = crop_box(mask.box, photo.image, margin)
    networks, tuning = photo.networks, photo.networks.tuning.cutout
    crop = Window(networks, photo.image, box, tuning.crop_patches)
    patches = prototypes(crop.patches_in(mask), tuning.object_prototypes)
    return Cutout(networks.embedder.embed(photo.image, mask), patches)


def background_patches(
    frame: Window, boxes: Sequence[Box], object_side: float, max_outliers: int = 0
) -> Floats:
    """Return typical patches outside the boxes, from close enough for objects of that side.

    Up to `max_outliers` of the frame's patches that those describe worst are added.
    """
    tuning, outside = frame.networks.tuning.cutout, [NO_PATCHES]
    for window in _windows_for(frame, frame.frame, object_side):
        is_free = np.ones(window.features.shape[:2], bool)
        for box in boxes:
            is_free &= window.coverage(Mask.filling(box, frame.image.shape)) == 0
        count = (
            tuning.background_prototypes if window is frame else tuning.zoomed_background_prototypes
        )
        patches, outliers = window.features[is_free], max_outliers if window is frame else 0
        outside.append(with_outliers(prototypes(patches, count), patches, outliers))
    return np.vstack(outside)


def with_stored_mask(cutout: Cutout, mask: Mask, image: Pixels, box: Box, margin: float) -> Cutout:
    """Return the cutout with its mask as a PNG that covers the crop of a box."""
    crop = crop_box(box, image, margin)
    small = shrink_to_fit(255 * mask.within(crop).astype(np.uint8), MAX_STORED_MASK_PX)
    png = cv2.imencode(".png", (small > 127).astype(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1]
    return replace(cutout, mask=png.tobytes())


def _windows_for(window: Window, box: Box, object_side: float) -> Iterator[Window]:
    """Yield the window, and the closer ones that touch a box, until they resolve that side."""
    yield window
    for part in window.closer(object_side):
        if part.box.intersection(box).area:
            yield from _windows_for(part, box, object_side)
