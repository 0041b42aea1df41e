"""Chooses how an object is located: from depth, or from where it meets the ground."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.config.tuning.geometry import PositionTuning
from novelty_ros.errors import CannotLocateError
from novelty_ros.geometry.box_fit import box_from_depth, box_on_ground
from novelty_ros.geometry.viewpoint import Measurement, Missing, Viewpoint
from novelty_ros.tracking.track import Track
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Box3D

EVERYTHING = "*"
"""The entry of `on_ground` that stands for every object, whether it has a name or not."""


class Locator:
    """Gives a track's latest box a position in metres, and a 3D box."""

    def __init__(
        self,
        settings: PerceptionSettings,
        label_of: Callable[[Track], str | None],
        tuning: PositionTuning = PositionTuning(),
    ) -> None:
        """`label_of` is needed because the setting `on_ground` may name taught labels."""
        self._settings, self._label_of, self._tuning = settings, label_of, tuning
        self._on_ground = set(map(label_key, settings.on_ground))

    def locate(self, track: Track, viewpoint: Viewpoint) -> Measurement | Missing:
        """Return the track's position, or the reason why it has none."""
        if not self._settings.regions.has_object_boxes:
            return Missing("a zone or a whole frame has no position")
        detection, image, tuning = track.last.detection, track.last.image_box, self._tuning
        try:
            if self._stands_on_ground(track):
                ground_height = self._settings.ground_height
                measured = viewpoint.locate_on_ground(detection.box, image, ground_height, tuning)
            else:
                measured = viewpoint.locate_from_depth(detection.box, image, tuning, detection.mask)
        except CannotLocateError as error:
            return Missing(str(error))
        with suppress(CannotLocateError):  # The upright box around the position remains.
            return replace(measured, fitted=self._fitted_box(track, viewpoint, measured))
        return measured

    def _fitted_box(self, track: Track, viewpoint: Viewpoint, now: Measurement) -> Box3D | None:
        """Fit a box to a new mask. Until the next mask, the box moves with the position."""
        has_same_mask = track.last.detection.mask is track.previous.detection.mask
        before = track.measurements.get(track.previous) if has_same_mask else None
        if isinstance(before, Measurement) and before.fitted and before.on_ground == now.on_ground:
            centre = np.add(before.fitted.centre, now.position - before.position)
            return before.fitted._replace(centre=tuple(centre.tolist()))
        if not (mask := track.last.detection.current_mask):
            return None
        if now.on_ground:
            return box_on_ground(viewpoint, mask, self._settings.ground_height, self._tuning.box)
        return box_from_depth(viewpoint, mask, self._tuning)

    def _stands_on_ground(self, track: Track) -> bool:
        if not self._on_ground:
            return False
        names = EVERYTHING, track.last.detection.detected, self._label_of(track)
        return any(label_key(name) in self._on_ground for name in names if name)
