"""The slow work on a frame: find its objects, and embed them. All cameras share one examiner."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from novelty_ros.perception.backbone import Backbone
from novelty_ros.perception.cut_out import in_the_way, on_plain_grey
from novelty_ros.perception.job import Examination, Followed, Job
from novelty_ros.perception.regions.detector import Detector
from novelty_ros.perception.regions.given import check_count
from novelty_ros.perception.regions.sifting import INSIDE, SAME, prominence
from novelty_ros.scene import Box, Detection, Pixels, Regions, View
from novelty_ros.settings import PerceptionSettings

OVERLOOKED = 0.25
"""The overlap with every box found below which a followed object was not found."""
UNCHANGED = 0.35
"""In radii. An overlooked object whose box looks as it did is still there."""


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
        if job.searches:
            return self._search(job)
        due = _boxes(followed.detection for followed in job.followed if not followed.view)
        others = _boxes(followed.detection for followed in job.followed) if self.detector else []
        fresh = iter(self._each_alone(job.frame.image, due, others))
        return [(followed.detection, followed.view or next(fresh)) for followed in job.followed]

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
        doubtful = [found for found in proposed if found.doubtful]
        nearest = (_nearest(followed.detection.box, doubtful) for followed in missing)
        continuing = list(dict.fromkeys(filter(None, nearest)))
        found = job.outlook.within_limits(sure + continuing, job.frame)
        check_count(found)
        overlooked = self._overlooked(missing, _boxes(found), job)
        others = _boxes(found) + [detection.box for detection, _ in overlooked]
        kept = _kept_views(found, job.followed)
        due = [box for box, view in zip(_boxes(found), kept, strict=True) if not view]
        fresh = iter(self._each_alone(job.frame.image, due, others))
        return [*zip(found, [view or next(fresh) for view in kept], strict=True), *overlooked]

    def _overlooked(self, missing: list[Followed], found: list[Box], job: Job) -> Examination:
        """A finder misses a plain object now and then, which must not change a count."""
        embeddings, kept, missed = {}, {}, []
        for followed in missing:
            box = followed.detection.box
            if followed.embedding is not None and all(box.overlap(b) < OVERLOOKED for b in found):
                embeddings[box], kept[box] = followed.embedding, followed.view
                missed.append(replace(followed.detection, score=0, doubtful=True))
        missed = job.outlook.within_limits(missed, job.frame)
        due = [box for box in _boxes(missed) if not kept[box]]
        fresh = iter(self._each_alone(job.frame.image, due, found))
        views = [kept[box] or next(fresh) for box in _boxes(missed)]
        reach = UNCHANGED * self.backbone.space.radius
        return [
            (detection, view)
            for detection, view in zip(missed, views, strict=True)
            if np.linalg.norm(view.embedding - embeddings[detection.box]) < reach
        ]

    def _each_alone(self, image: Pixels, boxes: list[Box], others: list[Box]) -> list[View]:
        """Views of the boxes, without the other objects in them."""
        return self.backbone.views(image, boxes, [in_the_way(box, others, image) for box in boxes])


def _kept_views(found: list[Detection], followed: Sequence[Followed]) -> list[View | None]:
    """For each, the view of the object that it continues, if that will still do."""
    free, views = {other.detection: other.view for other in followed}, []
    for detection in found:
        same = _nearest(detection.box, free)
        views.append(free.pop(same) if same else None)
    return views


def _nearest(box: Box, others: Iterable[Detection]) -> Detection | None:
    """The one that shows the same, if any does."""
    best = max(others, key=lambda other: box.overlap(other.box), default=None)
    return best if best and box.overlap(best.box) > SAME else None


def _boxes(detections: Iterable[Detection]) -> list[Box]:
    return [detection.box for detection in detections]


def _accounts_for(found: Detection, followed: Detection) -> bool:
    """Whether it is the followed object, though its box may now take in more of it, or less."""
    alike = found.detected is not None and found.detected == followed.detected
    return found.box.overlap(followed.box) > SAME or (
        alike and found.box.cover(followed.box) > INSIDE
    )
