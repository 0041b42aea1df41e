"""The slow work on frames: find their objects, and embed them. All cameras share one examiner."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.detection.cutout import occluding_boxes, on_plain_grey
from novelty_ros.detection.merge_tracked import PlannedBox, merge_tracked
from novelty_ros.detection.postprocess import prominence
from novelty_ros.errors import TooManyBoxesError
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.crops import Crop, Picture
from novelty_ros.models.detector import Detector
from novelty_ros.models.request import InferenceRequest, InferenceResult
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import View
from novelty_ros.types.scene import Regions

UNCHANGED = 0.35
"""In radii. An overlooked object whose box looks as it did is still there."""


@dataclass(frozen=True)
class InferenceEngine:
    backbone: Backbone
    detector: Detector | None = None
    """Needed for `regions: objects` alone."""

    @classmethod
    def load(cls, settings: PerceptionSettings) -> "InferenceEngine":
        backbone = Backbone(settings.backbone, settings.device)
        searches = settings.regions is Regions.OBJECTS
        return cls(backbone, Detector(settings.detector, settings.device) if searches else None)

    def run(self, requests: Sequence[InferenceRequest]) -> list[InferenceResult]:
        """In one batch for each network. Safe on another thread."""
        pictures = [Picture(request.frame.image) for request in requests]
        searched = [
            picture for request, picture in zip(requests, pictures, strict=True) if request.searches
        ]
        proposals = iter(self.detector.find_all(searched) if self.detector and searched else ())
        plans: list[list[PlannedBox]] = []
        refusals: dict[int, str] = {}
        for number, request in enumerate(requests):
            followed = [PlannedBox(one.detection, one.view) for one in request.followed]
            try:
                plans.append(
                    merge_tracked(request, next(proposals)) if request.searches else followed
                )
            except TooManyBoxesError as error:
                plans.append([])
                refusals[number] = str(error)

        crops = [
            self._crop(picture, one.detection.box, [other.detection.box for other in plan])
            for picture, plan in zip(pictures, plans, strict=True)
            for one in plan
            if not one.view
        ]
        fresh = iter(self.backbone.views_of(crops))
        seen = [[(one, one.view or next(fresh)) for one in plan] for plan in plans]
        return [
            InferenceResult(
                [(one.detection, view) for one, view in pairs if self._is_there(one, view)],
                refusals.get(number),
            )
            for number, pairs in enumerate(seen)
        ]

    def examples(self, photo: Pixels) -> list[View]:
        """What a photograph teaches: its main object, if objects are searched for, or all of it."""
        whole = Box.around(photo)
        if self.detector is None:
            return self.backbone.views(photo, [whole])
        if not (boxes := [found.box for found in self.detector.find(photo) if not found.doubtful]):
            return []
        subject = max(boxes, key=lambda box: prominence(box, whole))
        views = self.backbone.views_of([self._crop(Picture(photo), subject, boxes)])
        if (alone := on_plain_grey(photo, subject)) is not None:
            views += self.backbone.views(alone, [Box.around(alone)])
        return views

    def _crop(self, picture: Picture, box: Box, others: list[Box]) -> Crop:
        """The finder's boxes are painted out of each other."""
        return Crop(
            picture, box, occluding_boxes(box, others, picture.pixels) if self.detector else ()
        )

    def _is_there(self, wanted: PlannedBox, view: View) -> bool:
        if wanted.looked_like is None:
            return True
        distance = np.linalg.norm(view.embedding - wanted.looked_like)
        return bool(distance < UNCHANGED * self.backbone.space.radius)
