"""Give a scenario's lessons when their time comes, as calls of `novelty/teach` would."""

from collections.abc import Sequence

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.recent_views import Target
from novelty_ros.pipeline.stream import FrameResult
from novelty_ros.pipeline.teaching import TeachingService
from novelty_ros.replay.scenario.outcome import Outcome
from novelty_ros.replay.scenario.schema import Lesson
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Scene
from novelty_ros.viz.images import to_jpeg


class ScriptedTeacher:
    """Plays the person who teaches.

    A lesson is about the first frame at or after its time, and takes effect from the next frame.
    """

    def __init__(self, lessons: Sequence[Lesson], teaching: TeachingService) -> None:
        self._waiting = sorted(lessons, key=lambda lesson: lesson.at)
        self._teaching = teaching
        self._outcomes: list[Outcome] = []

    def is_due(self, time: float) -> bool:
        """Whether a lesson is waiting for the frame at `time`, in seconds."""
        return bool(self._waiting) and self._waiting[0].at <= time + 1e-6

    def teach_due(self, time: float, result: FrameResult) -> None:
        """Give the lessons that are due. A refusal becomes a failed outcome."""
        while self.is_due(time):
            lesson = self._waiting.pop(0)
            try:
                outcome = Outcome(_name(lesson), True, self._teach(lesson, result))
            except NoveltyError as refusal:
                outcome = Outcome(_name(lesson), False, str(refusal), to_jpeg(result.overlay))
            self._outcomes.append(outcome)

    def outcomes(self, end: float) -> list[Outcome]:
        """Return an outcome for each lesson. Those after the recording's `end` have failed."""
        late = f"the recording ends before that, at {end:.1f} s"
        return self._outcomes + [Outcome(_name(lesson), False, late) for lesson in self._waiting]

    def _teach(self, lesson: Lesson, result: FrameResult) -> str:
        target = Target(_object_id(lesson, result.scene), everything=lesson.all, group=lesson.group)
        taught = self._teaching.teach(lesson.label, target, result.arrival, force=lesson.force)
        self._teaching.calibrate()
        added = taught.lesson.added
        return f"learned from {added} new view{'s' * (added != 1)}{taught.remarks}"


def _name(lesson: Lesson) -> str:
    return f"at {lesson.at:g} s, teach {lesson.label}"


def _object_id(lesson: Lesson, scene: Scene) -> int | None:
    """Return the id of the smallest object at the lesson's point, or the id that it names."""
    if lesson.id or lesson.all or lesson.group or (not lesson.point and len(scene.objects) < 2):
        return lesson.id
    under = [
        o
        for o in scene.objects
        if lesson.point and o.box.contains_centre_of(Box(*lesson.point, 0, 0))
    ]
    if under:
        return min(under, key=lambda found: found.box.area).id
    places = [f"{o.name} at {[round(value) for value in o.box.centre]}" for o in scene.objects]
    problem = "no object is at that point" if lesson.point else "give the `point` of one object"
    raise NoveltyError(f"{problem}; the frame has {', '.join(places) or 'none'}")
