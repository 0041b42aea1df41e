"""Decides from the masks of a scene whether enough of an object can be seen to inspect it."""

import math

from novelty_ros.config.tuning.damage import VisibilityTuning
from novelty_ros.types.box import EDGE_MARGIN, Box
from novelty_ros.types.mask import Mask
from novelty_ros.types.scene import Scene, SceneObject

HIDDEN = "it is partly hidden by another object"
UNCLEAR = "its outline is unclear where it may have a flaw"
CUT_OFF = "it is cut off by the picture's edge"


class Visibility:
    """An object's mask, with what may hide a part of it: other objects and the picture's edge."""

    def __init__(
        self, found: SceneObject, mask: Mask, scene: Scene, tuning: VisibilityTuning
    ) -> None:
        self._mask, self._hull, self._tuning = mask, mask.convex_hull(), tuning
        self._side = math.sqrt(mask.area)
        around = self._hull.dilated(math.ceil(tuning.touching_distance * self._side))
        self._neighbours = [
            other.mask
            for other in scene.objects
            if other.id != found.id
            and other.mask
            and other.mask.overlap(around)
            and self._may_hide(other, other.mask)
        ]
        self._edges = _parts_at_the_edge(mask)

    @property
    def obstacle(self) -> str | None:
        """Why the object cannot be inspected, as far as the masks tell. None if it can be."""
        tuning = self._tuning
        if self._side < tuning.min_side_px:
            return f"it is too small, with fewer than {tuning.min_side_px**2:.0f} pixels"
        if sum(edge.area for edge in self._edges) > tuning.max_edge_length * self._side:
            return CUT_OFF
        covered = sum(other.overlap(self._hull) for other in self._neighbours)
        return HIDDEN if covered > tuning.max_covered * self._hull.area else None

    @property
    def touches_another(self) -> bool:
        """Whether another object touches it, so that a part of it may be behind that one."""
        return bool(self._neighbours)

    def obstacle_at(self, place: Box) -> str | None:
        """Return why the object may look odd in a place without being damaged, or None."""
        reach = math.ceil(self._tuning.reach * self._side)
        around = Mask.filling(place, self._mask.image_shape).dilated(reach)
        if any(edge.overlap(around) for edge in self._edges):
            return CUT_OFF
        return HIDDEN if any(other.overlap(around) for other in self._neighbours) else None

    def _may_hide(self, other: SceneObject, mask: Mask) -> bool:
        """Leave out what the object lies on, and untaught things such as its flaws or crumbs."""
        own, tuning = self._mask.box, self._tuning
        if mask.box.area > own.area and mask.box.ios(own) > tuning.min_support_ios:
            return False
        is_inside = mask.overlap(self._hull) > tuning.min_inside * mask.area
        is_crumb = mask.area < tuning.max_crumb_area * self._mask.area
        return bool(other.recognition.label) or not (is_inside or is_crumb)


def _parts_at_the_edge(mask: Mask) -> list[Mask]:
    """Return the mask's pixels on each of four lines just inside the picture's edges."""
    height, width = mask.image_shape
    inset = math.floor(EDGE_MARGIN * max(height, width))
    columns = [Box(x, 0, 1, height) for x in (inset, width - 1 - inset)]
    rows = [Box(0, y, width, 1) for y in (inset, height - 1 - inset)]
    return [mask.clipped_to(line) for line in (*columns, *rows) if mask.box.iou(line)]
