"""The slow work on a frame: find its objects, and embed them. All cameras share one examiner."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from novelty_ros.perception.backbone import Backbone
from novelty_ros.perception.cut_out import on_plain_grey, without
from novelty_ros.perception.frame import Frame
from novelty_ros.perception.regions.detector import Detector
from novelty_ros.perception.regions.given import check_count
from novelty_ros.perception.regions.outlook import Outlook
from novelty_ros.perception.regions.sifting import INSIDE, SAME, prominence
from novelty_ros.perception.tracking.tracker import Moment
from novelty_ros.scene import Box, Detection, Floats, Pixels, Regions, View
from novelty_ros.settings import PerceptionSettings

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
        if job.moment.sights is None:
            return self._search(job)
        given = [sight.detection for sight in job.moment.sights]
        return list(zip(given, self.backbone.views(job.frame.image, _boxes(given)), strict=True))

    def examples(self, photo: Pixels) -> list[View]:
        """What a photograph teaches: its main object, if objects are searched for, or all of it."""
        whole = Box.around(photo)
        if self.detector is None:
            return self.backbone.views(photo, [whole])
        if not (boxes := [found.box for found in self.detector.find(photo) if not found.doubtful]):
            return []
        subject = max(boxes, key=lambda box: prominence(box, whole))
        views = self._each_alone(photo, [subject], boxes)
        if (alone := on_plain_grey(photo, subject)) is not None:
            views += self.backbone.views(alone, [Box.around(alone)])
        return views

    def _search(self, job: Job) -> Examination:
        assert self.detector is not None
        proposed = self.detector.find(job.frame.image)
        sure = [found for found in proposed if not found.doubtful]
        missing = [f for f in job.followed if not any(_accounts_for(s, f.detection) for s in sure)]
        continuing = [
            found
            for found in proposed
            if found.doubtful and any(found.box.overlap(f.detection.box) > SAME for f in missing)
        ]
        found = job.outlook.within_limits(sure + continuing, job.frame)
        check_count(found)
        overlooked = self._overlooked(missing, _boxes(found), job)
        others = _boxes(found) + [detection.box for detection, _ in overlooked]
        views = self._each_alone(job.frame.image, _boxes(found), others)
        return [*zip(found, views, strict=True), *overlooked]

    def _overlooked(self, missing: list[Followed], found: list[Box], job: Job) -> Examination:
        """A finder misses a plain object now and then, which must not change a count."""
        earlier, missed = {}, []
        for followed in missing:
            box = followed.detection.box
            if followed.embedding is not None and all(box.overlap(b) < OVERLOOKED for b in found):
                earlier[box] = followed.embedding
                missed.append(replace(followed.detection, score=0, doubtful=True))
        missed = job.outlook.within_limits(missed, job.frame)
        views = self._each_alone(job.frame.image, _boxes(missed), found)
        reach = UNCHANGED * self.backbone.space.radius
        return [
            (detection, view)
            for detection, view in zip(missed, views, strict=True)
            if np.linalg.norm(view.embedding - earlier[detection.box]) < reach
        ]

    def _each_alone(self, image: Pixels, boxes: list[Box], others: list[Box]) -> list[View]:
        """Views of the boxes, without the other objects in them."""
        blanked = {box: without(image, box, others) for box in boxes}
        plain = [box for box in boxes if blanked[box] is image]
        views = dict(zip(plain, self.backbone.views(image, plain), strict=True))
        return [views.get(box) or self.backbone.views(blanked[box], [box])[0] for box in boxes]


def _boxes(detections: Iterable[Detection]) -> list[Box]:
    return [detection.box for detection in detections]


def _accounts_for(found: Detection, followed: Detection) -> bool:
    """Whether it is the followed object, though its box may now take in more of it, or less."""
    alike = found.detected is not None and found.detected == followed.detected
    return found.box.overlap(followed.box) > SAME or (
        alike and found.box.cover(followed.box) > INSIDE
    )
