"""Decides which objects of a stream are inspected for damage, and keeps their results."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np

from novelty_ros.config.tuning.damage import WatchTuning
from novelty_ros.learning.model import Model
from novelty_ros.models.steps import Steps
from novelty_ros.pipeline.inspecting import DamageInspector, good_examples_for, nothing_to_compare
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.inspection import MOVING, WAITING, GoodExample, Inspection
from novelty_ros.types.mask import Mask, whole_pixels
from novelty_ros.types.scene import Scene, SceneObject


class Demand(IntEnum):
    """Who needs the damage of a camera's objects."""

    NOBODY = 0
    VIEWER = 1
    """Inspections use only time in which the networks would be idle, and delay no scene."""
    RULE = 2
    """Inspections take turns with the other work, and a slow camera's scene waits for them."""


class PendingInspection(NamedTuple):
    """The steps of one object's inspection, and the function that takes its result."""

    steps: Steps[Inspection]
    complete: Callable[[Inspection], None]
    is_needed: Callable[[], bool]
    """Returns False once the object has moved, changed or gone."""


class MaskChangeDetector:
    """Tells whether the pixels in a mask are still those of an earlier frame.

    A cell of the thumbnail has changed if it is outside the earlier range of the cells around it.
    So a small mark counts, but a camera that shakes a little or changes its exposure does not.
    """

    def __init__(self, mask: Mask, image: Pixels, tuning: WatchTuning) -> None:
        cell = max(max(mask.bitmap.shape) / tuning.max_cells, tuning.min_cell_px)
        self._mask, self._min_iou = mask, tuning.min_mask_iou
        self._window = window = whole_pixels(mask.dilated(math.ceil(cell)).box, mask.image_shape)
        self._size = math.ceil(window.width / cell), math.ceil(window.height / cell)
        self._inside = self._shrunk(255 * mask.within(window).astype(np.uint8)) > 0
        cells, around = self._thumbnail(image), np.ones((3, 3), np.uint8)
        self._low = cv2.erode(cells, around)[self._inside] - tuning.min_change
        self._high = cv2.dilate(cells, around)[self._inside] + tuning.min_change
        self._brightness = cells[self._inside].mean() + 1

    def is_unchanged(self, mask: Mask, image: Pixels) -> bool:
        """Return whether a later frame shows the same in this place, with much the same mask."""
        if mask.image_shape != self._mask.image_shape or mask.iou(self._mask) < self._min_iou:
            return False
        cells = self._thumbnail(image)[self._inside]
        cells *= self._brightness / (cells.mean() + 1)
        return bool(((self._low <= cells) & (cells <= self._high)).all())

    def _thumbnail(self, image: Pixels) -> Floats:
        left, top, width, height = map(int, self._window)
        return self._shrunk(image[top : top + height, left : left + width])

    def _shrunk(self, pixels: Pixels) -> Floats:
        return np.asarray(cv2.resize(pixels, self._size, interpolation=cv2.INTER_AREA), np.float32)


@dataclass(eq=False)
class _StillPeriod:
    """A period in which one object has looked the same. Its times are stamps."""

    changes: MaskChangeDetector
    examples: tuple[GoodExample, ...]
    start: int
    due: float = math.inf
    """When the next inspection may start."""
    inspection: Inspection = MOVING
    is_running: bool = False


class DamageWatch:
    """Schedules the inspections of one camera's objects. It runs no network itself.

    An object is inspected once it is at rest, and its result holds until its pixels change.
    """

    def __init__(self, tuning: WatchTuning = WatchTuning()) -> None:
        self._tuning = tuning
        self._periods: dict[int, _StillPeriod] = {}
        self._latest: tuple[Scene, Pixels, Model | None] | None = None
        self._stamp: int | None = None
        self._is_single_picture = True
        """True for a photo or a slow camera's frame, whose objects count as at rest."""

    def skip(self, scene: Scene) -> None:
        """Take in a scene whose damage nobody needs, and drop all results."""
        self._periods, self._latest, self._stamp = {}, None, scene.stamp

    def update(self, scene: Scene, image: Pixels, model: Model | None, *, is_photo: bool) -> None:
        """Take in the next frame's scene."""
        interval = math.inf if self._stamp is None else scene.stamp - self._stamp
        self._is_single_picture = is_photo or not 0 < interval < self._tuning.snapshot_interval_ns
        self._periods = {
            found.id: self._follow(found, found.mask, examples, image, scene.stamp)
            for found in scene.objects
            if found.mask and (examples := good_examples_for(found, model))
        }
        self._latest, self._stamp = (scene, image, model), scene.stamp

    @property
    def delays_scene(self) -> bool:
        """Whether the latest scene must wait for a result, because no other frame follows soon."""
        return self._is_single_picture and any(
            period.is_running or self._is_due(period) for period in self._periods.values()
        )

    def take_inspection(self, inspector: DamageInspector) -> PendingInspection | None:
        """Return the inspection that has been due for longest, or None if none is due."""
        if not (
            due := {key: period for key, period in self._periods.items() if self._is_due(period)}
        ):
            return None
        assert self._latest
        scene, image, model = self._latest
        found = min((one for one in scene.objects if one.id in due), key=lambda o: due[o.id].due)
        period = due[found.id]
        period.is_running, period.due = True, scene.stamp + self._tuning.refresh_ns

        def complete(inspection: Inspection) -> None:
            period.inspection, period.is_running = inspection, False

        steps = _with_error_as_reason(inspector.inspect(found, scene, image, model))
        return PendingInspection(steps, complete, lambda: self._periods.get(found.id) is period)

    def scene(self) -> Scene:
        """Return the scene of the latest `update`, with the results that there are by now."""
        assert self._latest
        scene, _, model = self._latest

        def inspected(found: SceneObject) -> SceneObject:
            result = nothing_to_compare(found, model) or self._periods[found.id].inspection
            return replace(found, inspection=result)

        return replace(scene, objects=tuple(map(inspected, scene.objects)))

    def _follow(
        self,
        found: SceneObject,
        mask: Mask,
        examples: tuple[GoodExample, ...],
        image: Pixels,
        now: int,
    ) -> _StillPeriod:
        period = self._periods.get(found.id)
        if not (
            period and period.examples == examples and period.changes.is_unchanged(mask, image)
        ):
            period = _StillPeriod(MaskChangeDetector(mask, image, self._tuning), examples, now)
        # Until the networks have seen the object at rest, its mask is that of an earlier pose.
        is_examined = found.examined is not None and found.examined >= period.start
        has_settled = is_examined and now - period.start >= self._tuning.rest_ns
        if period.inspection is MOVING and (has_settled or self._is_single_picture):
            period.inspection, period.due = WAITING, now
        elif self._is_single_picture:
            period.due = now
        return period

    def _is_due(self, period: _StillPeriod) -> bool:
        return not period.is_running and self._stamp is not None and self._stamp >= period.due


def _with_error_as_reason(steps: Steps[Inspection]) -> Steps[Inspection]:
    """Run the steps. If they fail, the damage is unknown and the error is the reason."""
    try:
        return (yield from steps)
    except Exception as error:
        return Inspection(why_not=f"its inspection failed: {error!r}"[:200])
