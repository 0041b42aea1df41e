"""The inference engine, which runs the networks for all cameras."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.config.tuning.pipeline import EngineTuning
from novelty_ros.detection.merge_tracked import PlannedBox, merge_tracked
from novelty_ros.errors import BrokenFrameError, TooManyBoxesError
from novelty_ros.io.decoding import decode_compressed
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.crops import Crop, Picture
from novelty_ros.models.describing import with_stored_mask
from novelty_ros.models.detector import Detector
from novelty_ros.models.lessons import LessonMaker
from novelty_ros.models.request import InferenceRequest, InferenceResult
from novelty_ros.models.search import Search
from novelty_ros.models.window import SearchNetworks, Window
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box, Detection
from novelty_ros.types.embeddings import View
from novelty_ros.types.mask import Mask
from novelty_ros.types.scene import Regions


@dataclass(frozen=True)
class InferenceEngine:
    """Finds and embeds the objects of frames. It keeps no state, so any one thread may run it."""

    backbone: Backbone
    detector: Detector | None = None
    networks: SearchNetworks | None = None
    """Only `regions: objects` needs these and the detector."""
    tuning: EngineTuning = EngineTuning()

    @classmethod
    def load(
        cls, settings: PerceptionSettings, tuning: EngineTuning = EngineTuning()
    ) -> "InferenceEngine":
        """Load the networks that the settings call for."""
        engine = cls(Backbone(settings.backbone, settings.device), tuning=tuning)
        return engine.with_search(settings) if settings.regions is Regions.OBJECTS else engine

    def with_search(self, settings: PerceptionSettings) -> "InferenceEngine":
        """Return an engine with the same backbone that can also find objects."""
        detector = Detector(settings.detector, settings.device)
        networks = SearchNetworks.load(settings, self.backbone, self.tuning.search)
        return replace(self, detector=detector, networks=networks)

    @property
    def lessons(self) -> LessonMaker | None:
        """What makes lessons with masks, or None if this engine does not find objects."""
        if not (self.detector and self.networks):
            return None
        return LessonMaker(self.backbone, self.detector, self.networks)

    def run(self, requests: Sequence[InferenceRequest]) -> list[InferenceResult]:
        """Return a result for each request. The detector and the backbone run on one batch."""
        pictures = [Picture(request.frame.image) for request in requests]
        searches = list(map(self.start_search, requests))
        to_detect = [
            Crop(picture, search.focus, margin=0)
            for request, picture, search in zip(requests, pictures, searches, strict=True)
            if search and request.searches
        ]
        proposals = iter(
            self.detector.detect_batch(to_detect) if self.detector and to_detect else ()
        )
        plans: list[list[PlannedBox]] = []
        refusals: dict[int, str] = {}
        for index, (request, search) in enumerate(zip(requests, searches, strict=True)):
            try:
                plans.append(self._plan(request, search, proposals))
            except TooManyBoxesError as error:
                plans.append([])
                refusals[index] = str(error)
            except torch.cuda.OutOfMemoryError as error:
                raise BrokenFrameError("the GPU has no memory for the search") from error
        crops = [
            Crop(picture, planned.detection.box)
            for picture, plan in zip(pictures, plans, strict=True)
            for planned in plan
            if not planned.view
        ]
        new_views = iter(self.backbone.embed_crops(crops))
        results, classes = [], self.detector.classes if self.detector else ()
        for index, (plan, search) in enumerate(zip(plans, searches, strict=True)):
            views = [(planned, planned.view or next(new_views)) for planned in plan]
            image = pictures[index].pixels
            found = [
                (p.detection, p.view or self._with_cutout(view, p.detection, image, search))
                for p, view in views
                if self._is_present(p, view)
            ]
            results.append(InferenceResult(found, refusals.get(index), classes))
        return results

    def example(self, photo: Pixels) -> View | None:
        """Return the view that a photo teaches: its main object, or with no search, all of it."""
        if self.lessons:
            return self.lessons.subject(photo)
        return self.backbone.views(photo, [Box.around(photo)])[0]

    def committee(self, view: View) -> Floats:
        """Return the embeddings of a view's augmented copies, (members, dimensions)."""
        return self.backbone.committee(decode_compressed(view.jpeg))

    def start_search(self, request: InferenceRequest) -> Search | None:
        """Return the search of a request's frame, which has run no network yet, if there is one."""
        if not self.networks:
            return None
        settled = [tracked.detection for tracked in request.tracked if tracked.is_settled]
        frame = Window(self.networks, request.frame.image, changed=_to_examine(request))
        return Search(frame, request.model, settled)

    def _plan(
        self, request: InferenceRequest, search: Search | None, detected: Iterator[list[Detection]]
    ) -> list[PlannedBox]:
        """Return the frame's boxes. A search takes the next of the detector's results."""
        if not (search and request.searches):
            return [PlannedBox(one.detection, one.view) for one in request.tracked]
        proposals = next(detected)
        found = search.run([box for box in proposals if not box.low_confidence])
        found += [box for box in proposals if box.low_confidence]
        region_filter, tuning = request.region_filter, self.tuning.merge
        return merge_tracked(found, request.tracked, region_filter, request.frame, tuning)

    def _with_cutout(
        self, view: View, detection: Detection, image: Pixels, search: Search | None
    ) -> View:
        if not (search and detection.mask):
            return view
        mask, margin = detection.mask.stretched_to(detection.box), self.backbone.crop_margin
        cutout = with_stored_mask(search.cutout(mask), mask, image, detection.box, margin)
        return replace(view, cutout=cutout)

    def _is_present(self, planned: PlannedBox, view: View) -> bool:
        """Keep an object that the search missed only if its box still looks the same."""
        if planned.expected_embedding is None:
            return True
        distance = np.linalg.norm(view.embedding - planned.expected_embedding)
        return bool(distance < self.tuning.max_missed_distance * self.backbone.space.radius)


def _to_examine(request: InferenceRequest) -> Mask | None:
    """Return the part of a request's frame that has changed. None means all of it."""
    if request.changed is None or not request.changed.any():
        return None
    shape = request.frame.image.shape
    cells = request.changed.astype(np.uint8)
    return Mask.trimmed(
        cv2.resize(cells, shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0, 0, 0, shape
    )
