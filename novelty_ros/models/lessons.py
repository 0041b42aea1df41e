"""Makes the material of lessons from pictures, with the search's networks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from novelty_ros.detection.heat import mean_within
from novelty_ros.detection.selection import prominence
from novelty_ros.geometry.lengths import with_length
from novelty_ros.io.decoding import decode_compressed
from novelty_ros.learning.patch_bank import NO_PATCHES, PatchBank
from novelty_ros.models import describing
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.detector import Detector
from novelty_ros.models.search import Search
from novelty_ros.models.window import SearchNetworks, Window
from novelty_ros.store.underived import Source
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box, Point
from novelty_ros.types.embeddings import BackgroundScene, Cutout, View
from novelty_ros.types.mask import Mask
from novelty_ros.viz.images import shrink_to_fit, to_jpeg

MAX_SCENE_SIDE_PX = 2048
"""The longest side at which a whole picture is stored."""
SCENE_JPEG_QUALITY = 90
MIN_CROP_FILL = 0.7
"""The IoU with a crop's box above which a mask is the object that the crop was cut around."""


@dataclass(frozen=True)
class LessonMaker:
    """Outlines and embeds what a teacher points at. It keeps no state."""

    backbone: Backbone
    detector: Detector
    networks: SearchNetworks

    def pointed(self, image: Pixels, place: Point | Box) -> tuple[Mask, View] | None:
        """Return the object at a point or in a box. None if a point is on a bare surface."""
        frame = Window(self.networks, image)
        mask = (
            describing.mask_in_box(frame, place)
            if isinstance(place, Box)
            else describing.mask_at_point(frame, place)
        )
        if not mask:
            return None
        return mask, self._view(image, mask.box, mask, describing.cutout_in_scene(frame, mask))

    def labelled(
        self, image: Pixels, boxes: Sequence[Box], ignored: Sequence[Box] = (), size: float = 1.0
    ) -> tuple[list[View], BackgroundScene]:
        """Return a view of each box, and the rest of the picture as background.

        The `ignored` boxes are neither. The background is seen from close enough for the smallest
        box, and for objects whose `Cutout.size` is `size`.
        """
        frame, views = Window(self.networks, image), []
        for box in boxes:
            mask = describing.mask_in_box(frame, box)
            views.append(self._view(image, box, mask, describing.cutout_in_scene(frame, mask)))
        side = math.sqrt(min([size**2 * frame.frame.area, *(box.area for box in boxes)]))
        # A data set's pictures complement each other. A place may have only one, which must then
        # describe even its small things.
        outliers = 0 if boxes else self.networks.tuning.max_background_outliers
        patches = describing.background_patches(frame, [*boxes, *ignored], side, outliers)
        stored = shrink_to_fit(image, MAX_SCENE_SIDE_PX)
        scale = max(stored.shape[:2]) / max(image.shape[:2])
        scaled = tuple(Box(*(scale * side for side in box)) for box in [*boxes, *ignored])
        return views, BackgroundScene(to_jpeg(stored, SCENE_JPEG_QUALITY), scaled, patches)

    def subject(self, photo: Pixels, *, whole: bool = False) -> View | None:
        """Return the view of a photo's main object, or None if it has none.

        With `whole`, the view's crop is all of the photo, which is the object if none is found.
        """
        window = Window(self.networks, photo)
        mask = self._subject_mask(window)
        if not (mask := mask or (Mask.filling(window.frame, photo.shape) if whole else None)):
            return None
        cutout = describing.cutout_of_photo(window, mask, self.backbone.crop_margin)
        return self._view(photo, window.frame if whole else mask.box, mask, cutout)

    def derive(self, source: Source) -> tuple[list[Cutout], Floats]:
        """Return what `underived.complete` needs for a stored crop or scene."""
        image = decode_compressed(source.jpeg)
        if source.boxes is not None:
            views, scene = self.labelled(image, source.boxes, source.ignored)
            return [view.cutout for view in views if view.cutout], scene.patches
        if mask := Mask.from_png(source.mask, image.shape):
            window, margin = Window(self.networks, image), self.backbone.crop_margin
            cutout = describing.cutout_of_photo(window, mask, margin)
            return [replace(cutout, mask=source.mask)], NO_PATCHES
        view = self.subject(image, whole=True)
        assert view
        assert view.cutout
        return [view.cutout], NO_PATCHES

    def _subject_mask(self, photo: Window) -> Mask | None:
        """Return the object that fills a crop, or else the most prominent one of a wider photo."""
        whole, margin = photo.frame, self.backbone.crop_margin
        width, height = (side / (1 + 2 * margin) for side in whole[2:])
        inner = Box(margin * width, margin * height, width, height)
        tuning = self.networks.tuning
        heat = photo.heat(PatchBank())
        for mask, _ in photo.masks(inner, tuning.selection.min_unknown_quality):
            fills = mask.box.iou(inner) > MIN_CROP_FILL and mask.box.count_edges_touching(whole) < 2
            border_similarity = mean_within(heat.border_similarity, photo.coverage(mask))
            if fills and border_similarity <= tuning.heat.surface_similarity:
                return mask
        named = [found for found in self.detector.detect(photo.image) if not found.low_confidence]
        found = Search(photo, None).run(named)
        masks = [one.mask for one in found if one.mask and not one.in_background]
        return max(masks, key=lambda mask: prominence(mask.box, whole), default=None)

    def _view(self, image: Pixels, box: Box, mask: Mask, cutout: Cutout) -> View:
        (view,) = self.backbone.views(image, [box])
        stored = describing.with_stored_mask(cutout, mask, image, box, self.backbone.crop_margin)
        return with_length(replace(view, cutout=stored), mask, image)
