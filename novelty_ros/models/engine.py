"""The inference engine, which runs the networks for all cameras."""

from collections.abc import Sequence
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
        try:
            plans, refusals = self._plan_all(requests, pictures, searches)
        except torch.cuda.OutOfMemoryError as error:
            raise BrokenFrameError("the GPU has no memory for the search") from error
        for index, (request, search) in enumerate(zip(requests, searches, strict=True)):
            if search and not request.needs_crops:
                plans[index] = [_without_crop(planned, search) for planned in plans[index]]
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
            request = requests[index]
            found = [
                (p.detection, p.view or self._with_cutout(view, p.detection, request, search))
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
        unsettled = [tracked.detection for tracked in request.tracked if not tracked.is_settled]
        # Stand-ins shift all features, so a background picture would no longer match closely.
        exact = bool(request.model and len(request.model.patches.background))
        image, changed = request.frame.image, _to_examine(request)
        frame = Window(self.networks, image, changed=changed, exact_features=exact)
        return Search(frame, request.model, settled, unsettled)

    def _plan_all(
        self,
        requests: Sequence[InferenceRequest],
        pictures: Sequence[Picture],
        searches: Sequence[Search | None],
    ) -> tuple[list[list[PlannedBox]], dict[int, str]]:
        """Return each frame's boxes, and by its index the reason why a frame has none."""
        due = {n: search for n, search in enumerate(searches) if search and requests[n].searches}
        parts = {n: Crop(pictures[n], s.focus, margin=0) for n, s in due.items() if s.focus}
        batch = self.detector.detect_batch([*parts.values()]) if self.detector and parts else []
        detected, refusals = dict(zip(parts, batch, strict=True)), {}
        plans = [[PlannedBox(t.detection, t.view) for t in request.tracked] for request in requests]
        for index, search in due.items():
            request, proposals = requests[index], detected.get(index, [])
            found = search.run([box for box in proposals if not box.low_confidence])
            found += [box for box in proposals if box.low_confidence]
            # Merging keeps tracks that the search missed, so leave out those on taught background.
            tracked = [
                t
                for t in request.tracked
                if t.is_settled or not search.shows_background(t.detection)
            ]
            try:
                plans[index] = merge_tracked(
                    found, tracked, request.region_filter, request.frame, self.tuning.merge
                )
            except TooManyBoxesError as error:
                plans[index], refusals[index] = [], str(error)
        return plans, refusals

    def _with_cutout(
        self, view: View, detection: Detection, request: InferenceRequest, search: Search | None
    ) -> View:
        if not (self.networks and search and (mask := detection.current_mask)):
            return view
        image, margin = request.frame.image, self.backbone.crop_margin
        if earlier := request.settled_cutouts.get(detection.mask):
            cutout = replace(earlier, embedding=self.networks.embedder.embed(image, mask))
        else:
            cutout = search.cutout(mask)
        return replace(view, cutout=with_stored_mask(cutout, mask, image, detection.box, margin))

    def _is_present(self, planned: PlannedBox, view: View) -> bool:
        """Keep an object that the search missed only if its box still looks the same."""
        if planned.expected_embedding is None:
            return True
        distance = np.linalg.norm(view.embedding - planned.expected_embedding)
        return bool(distance < self.tuning.max_missed_distance * self.backbone.space.radius)


def _without_crop(planned: PlannedBox, search: Search) -> PlannedBox:
    """Give a box a view that is only its cutout, which saves a pass of the backbone."""
    assert planned.detection.mask
    cutout = search.cutout(planned.detection.mask)
    return planned._replace(view=View(cutout.embedding, b"", cutout))


def _to_examine(request: InferenceRequest) -> Mask | None:
    """Return the part of a request's frame that has changed. None means all of it."""
    if request.changed is None or not request.changed.any():
        return None
    shape = request.frame.image.shape
    cells = request.changed.astype(np.uint8)
    return Mask.trimmed(
        cv2.resize(cells, shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0, 0, 0, shape
    )
