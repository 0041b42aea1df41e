"""The slow work on a frame: find its objects, and embed them. All cameras share one examiner."""

from collections.abc import Sequence
from dataclasses import dataclass

from novelty_ros.perception.backbone import Backbone
from novelty_ros.perception.frame import Frame
from novelty_ros.perception.regions.detector import Detector
from novelty_ros.perception.regions.given import check_count
from novelty_ros.perception.regions.outlook import Outlook
from novelty_ros.perception.regions.sifting import main_object
from novelty_ros.perception.tracking.tracker import Moment
from novelty_ros.scene import Box, Detection, Pixels, Regions, View
from novelty_ros.settings import PerceptionSettings

CONTINUES = 0.5
"""The overlap with a followed object from which a doubtful box is worth embedding."""


@dataclass(frozen=True)
class Job:
    frame: Frame
    moment: Moment
    outlook: Outlook
    followed: Sequence[Box]


@dataclass(frozen=True)
class Examination:
    detections: list[Detection]
    views: list[View]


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
            detections = self._search(job)
        else:
            detections = [sight.detection for sight in job.moment.sights]
        views = self.backbone.views(job.frame.image, [found.box for found in detections])
        return Examination(detections, views)

    def example(self, photo: Pixels) -> View | None:
        """What a photograph teaches: its main object if objects are searched for, or all of it."""
        subject: Detection | None = Detection(Box.around(photo))
        if self.detector:
            subject = main_object(self.detector.find(photo), photo)
        return self.backbone.views(photo, [subject.box])[0] if subject else None

    def _search(self, job: Job) -> list[Detection]:
        assert self.detector is not None
        worthwhile = [
            found
            for found in self.detector.find(job.frame.image)
            if not found.doubtful or any(found.box.overlap(b) > CONTINUES for b in job.followed)
        ]
        detections = job.outlook.within_limits(worthwhile, job.frame)
        check_count(detections)
        return detections
