"""The slow work on a frame: find its objects, and embed them. All cameras share one examiner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from novelty_ros.perception.backbone import Backbone
from novelty_ros.perception.cut_out import on_plain_grey
from novelty_ros.perception.frame import Frame
from novelty_ros.perception.regions.detector import Detector
from novelty_ros.perception.regions.given import check_count
from novelty_ros.perception.regions.outlook import Outlook
from novelty_ros.perception.regions.sifting import prominence
from novelty_ros.perception.tracking.tracker import Moment
from novelty_ros.scene import Box, Detection, Floats, Pixels, Regions, View
from novelty_ros.settings import PerceptionSettings

CONTINUES = 0.5
"""The overlap with a followed object from which a doubtful box is worth embedding."""
OVERLOOKED = 0.25
"""The overlap with every box found below which a followed object was not found."""
UNCHANGED = 0.35
"""In radii. An overlooked object whose box looks as it did is still there."""


@dataclass(frozen=True)
class Followed:
    """An object that is in view, as far as the tracker knows."""

    detection: Detection
    embedding: Floats | None
    """Its latest, if the finder has seen it lately."""


@dataclass(frozen=True)
class Job:
    frame: Frame
    moment: Moment
    outlook: Outlook
    followed: Sequence[Followed]


Examination = list[tuple[Detection, View]]


@dataclass(frozen=True)
class Examiner:
    backbone: Backbone
    detector: Detector | None = None
    """Needed for `regions: objects` alone."""

    @classmethod
    def load(cls, settings: PerceptionSettings) -> "Examiner":
        backbone = Backbone(settings.backbone, settings.device)
        searches = settings.regions is Regions.OBJECTS
        return cls(backbone, Detector(settings.detector, settings.device) if searches else None)

    def examine(self, job: Job) -> Examination:
        """Safe on another thread."""
        if job.moment.sights is not None:
            return self._embedded([sight.detection for sight in job.moment.sights], job)
        found = self._search(job)
        return self._embedded(found, job) + self._overlooked(found, job)

    def examples(self, photo: Pixels) -> list[View]:
        """What a photograph teaches: its main object, if objects are searched for, or all of it."""
        whole = Box.around(photo)
        if self.detector is None:
            return self.backbone.views(photo, [whole])
        if not (boxes := [found.box for found in self.detector.find(photo) if not found.doubtful]):
            return []
        subject = max(boxes, key=lambda box: prominence(box, whole))
        views = self.backbone.views(photo, [subject])
        if (alone := on_plain_grey(photo, subject)) is not None:
            views += self.backbone.views(alone, [Box.around(alone)])
        return views

    def _search(self, job: Job) -> list[Detection]:
        assert self.detector is not None
        worthwhile = [
            found
            for found in self.detector.find(job.frame.image)
            if not found.doubtful
            or any(found.box.overlap(f.detection.box) > CONTINUES for f in job.followed)
        ]
        detections = job.outlook.within_limits(worthwhile, job.frame)
        check_count(detections)
        return detections

    def _overlooked(self, found: list[Detection], job: Job) -> Examination:
        """A finder misses a plain object now and then, which must not change a count."""
        earlier, missed = {}, []
        for followed in job.followed:
            box = followed.detection.box
            if followed.embedding is not None and all(
                box.overlap(o.box) < OVERLOOKED for o in found
            ):
                earlier[box] = followed.embedding
                missed.append(replace(followed.detection, score=0, doubtful=True))
        reach = UNCHANGED * self.backbone.space.radius
        return [
            (detection, view)
            for detection, view in self._embedded(job.outlook.within_limits(missed, job.frame), job)
            if np.linalg.norm(view.embedding - earlier[detection.box]) < reach
        ]

    def _embedded(self, detections: list[Detection], job: Job) -> Examination:
        views = self.backbone.views(job.frame.image, [found.box for found in detections])
        return list(zip(detections, views, strict=True))
