"""Which way an object gets its place in the world: by depth, or by where it meets the ground."""

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.errors import CannotLocateError
from novelty_ros.geometry.viewpoint import Missing, Place, Viewpoint
from novelty_ros.learning.model import Model
from novelty_ros.tracking.track import Track
from novelty_ros.types.labels import label_key


class Locator:
    def __init__(self, settings: PerceptionSettings) -> None:
        self.model: Model | None = None
        """For the labels of what stands on the ground."""
        self._settings, self._on_ground = settings, set(map(label_key, settings.on_ground))

    def locate(self, track: Track, viewpoint: Viewpoint) -> Place | Missing:
        if not self._settings.regions.move:
            return Missing("a zone or a whole frame has no position")
        box, image = track.last.detection.box, track.last.image
        try:
            if self._stands_on_ground(track):
                return viewpoint.from_ground(box, image, self._settings.ground_height)
            return viewpoint.from_depth(box, image)
        except CannotLocateError as error:
            return Missing(str(error))

    def _stands_on_ground(self, track: Track) -> bool:
        if not self._on_ground:
            return False
        names = track.last.detection.detected, track.gallery.recognition(self.model).label
        return any(label_key(name) in self._on_ground for name in names if name)
