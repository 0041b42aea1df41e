"""Chooses how an object is located: from depth, or from where it meets the ground."""

from collections.abc import Callable

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.config.tuning.geometry import PositionTuning
from novelty_ros.errors import CannotLocateError
from novelty_ros.geometry.viewpoint import Measurement, Missing, Viewpoint
from novelty_ros.tracking.track import Track
from novelty_ros.types.labels import label_key


class Locator:
    """Gives a track's latest box a position in metres."""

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
        box, image = track.last.detection.box, track.last.image_box
        try:
            if self._stands_on_ground(track):
                ground_height = self._settings.ground_height
                return viewpoint.locate_on_ground(box, image, ground_height, self._tuning)
            return viewpoint.locate_from_depth(box, image, self._tuning)
        except CannotLocateError as error:
            return Missing(str(error))

    def _stands_on_ground(self, track: Track) -> bool:
        if not self._on_ground:
            return False
        names = track.last.detection.detected, self._label_of(track)
        return any(label_key(name) in self._on_ground for name in names if name)
