"""The inference engine, which runs the detector and the backbone for all cameras."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.config.tuning.pipeline import EngineTuning
from novelty_ros.detection.cutout import find_occluders, on_plain_grey
from novelty_ros.detection.merge_tracked import PlannedBox, merge_tracked
from novelty_ros.detection.postprocess import prominence
from novelty_ros.errors import TooManyBoxesError
from novelty_ros.io.decoding import decode_compressed
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.crops import Crop, Picture
from novelty_ros.models.detector import Detector
from novelty_ros.models.request import InferenceRequest, InferenceResult
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import View
from novelty_ros.types.scene import Regions


@dataclass(frozen=True)
class InferenceEngine:
    """Finds and embeds the objects of frames. It keeps no state, so any one thread may run it."""

    backbone: Backbone
    detector: Detector | None = None
    """Only `regions: objects` needs one."""
    tuning: EngineTuning = EngineTuning()

    @classmethod
    def load(
        cls, settings: PerceptionSettings, tuning: EngineTuning = EngineTuning()
    ) -> "InferenceEngine":
        """Load the networks that the settings call for."""
        backbone = Backbone(settings.backbone, settings.device)
        detects = settings.regions is Regions.OBJECTS
        detector = Detector(settings.detector, settings.device) if detects else None
        return cls(backbone, detector, tuning)

    def run(self, requests: Sequence[InferenceRequest]) -> list[InferenceResult]:
        """Return a result for each request. Each network runs once, on a batch of all of them."""
        pictures = [Picture(request.frame.image) for request in requests]
        to_detect = [p for request, p in zip(requests, pictures, strict=True) if request.detect]
        proposals = iter(
            self.detector.detect_batch(to_detect) if self.detector and to_detect else ()
        )
        plans: list[list[PlannedBox]] = []
        refusals: dict[int, str] = {}
        for index, request in enumerate(requests):
            try:
                plans.append(self._plan(request, next(proposals) if request.detect else None))
            except TooManyBoxesError as error:
                plans.append([])
                refusals[index] = str(error)
        crops = [
            crop
            for picture, plan in zip(pictures, plans, strict=True)
            for crop in self._crops_to_embed(picture, plan)
        ]
        new_views = iter(self.backbone.embed_crops(crops))
        results = []
        for index, plan in enumerate(plans):
            views = [(planned, planned.view or next(new_views)) for planned in plan]
            found = [(p.detection, view) for p, view in views if self._is_present(p, view)]
            results.append(InferenceResult(found, refusals.get(index)))
        return results

    def examples(self, photo: Pixels) -> list[View]:
        """Return the views that a photo teaches.

        With a detector, those are of its main object, with and without the background. Otherwise
        the one view is the whole photo.
        """
        whole = Box.around(photo)
        if self.detector is None:
            return self.backbone.views(photo, [whole])
        if not (
            boxes := [
                found.box for found in self.detector.detect(photo) if not found.low_confidence
            ]
        ):
            return []
        subject = max(boxes, key=lambda box: prominence(box, whole))
        crop = self._crops(Picture(photo), boxes)[boxes.index(subject)]
        views = self.backbone.embed_crops([crop])
        cutout = on_plain_grey(photo, subject, self.backbone.crop_margin, self.tuning.cutout)
        if cutout is not None:
            views += self.backbone.views(cutout, [Box.around(cutout)])
        return views

    def committee(self, view: View) -> Floats:
        """Return the embeddings of a view's augmented copies, (members, dimensions)."""
        return self.backbone.committee(decode_compressed(view.jpeg))

    def _plan(
        self, request: InferenceRequest, proposals: list[Detection] | None
    ) -> list[PlannedBox]:
        """Return the frame's boxes. `proposals` is None if the detector has not run on it."""
        if proposals is None:
            return [PlannedBox(tracked.detection, tracked.view) for tracked in request.tracked]
        return merge_tracked(
            proposals, request.tracked, request.region_filter, request.frame, self.tuning.merge
        )

    def _crops_to_embed(self, picture: Picture, plan: list[PlannedBox]) -> list[Crop]:
        """Return the crops of the planned boxes that have no view to reuse."""
        if all(planned.view for planned in plan):
            return []
        crops = self._crops(picture, [planned.detection.box for planned in plan])
        return [crop for crop, planned in zip(crops, plan, strict=True) if not planned.view]

    def _crops(self, picture: Picture, boxes: list[Box]) -> list[Crop]:
        """Return a crop for each box. Our own detector's boxes are painted out of each other."""
        if not self.detector:
            return [Crop(picture, box) for box in boxes]
        margin = self.backbone.crop_margin
        occluders = find_occluders(boxes, picture.pixels, margin, self.tuning.occlusion)
        return [Crop(picture, box, without) for box, without in zip(boxes, occluders, strict=True)]

    def _is_present(self, planned: PlannedBox, view: View) -> bool:
        """Keep an object that the detector missed only if its box still looks the same."""
        if planned.expected_embedding is None:
            return True
        distance = np.linalg.norm(view.embedding - planned.expected_embedding)
        return bool(distance < self.tuning.max_missed_distance * self.backbone.space.radius)
