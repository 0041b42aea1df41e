"""Give a scenario's lessons when their time comes, as calls of `novelty/teach` would."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.target import Target
from novelty_ros.pipeline.queries import Answer, SeenFrame, answer_now, describe_objects
from novelty_ros.pipeline.stream import FrameResult
from novelty_ros.pipeline.teaching import TeachingService, TimedQuery
from novelty_ros.replay.scenario.outcome import Outcome
from novelty_ros.replay.scenario.schema import Lesson, has_come
from novelty_ros.viz.images import to_jpeg

if TYPE_CHECKING:
    from novelty_ros.models.engine import InferenceEngine


@dataclass(eq=False)
class _LessonInProgress:
    """A lesson whose time has come, and which may need later frames."""

    lesson: Lesson
    queries: list[TimedQuery]
    """The queries that have not been answered yet."""
    answers: list[Answer] = field(default_factory=list)


class ScriptedTeacher:
    """Gives a scenario's lessons during a replay.

    A lesson is about the first frame at or after its time, and takes effect from the next frame.
    A lesson with `seconds` takes effect after that time.
    """

    def __init__(
        self, lessons: Sequence[Lesson], teaching: TeachingService, engine: "InferenceEngine"
    ) -> None:
        self._waiting = sorted(lessons, key=lambda lesson: lesson.at)
        self._teaching, self._engine = teaching, engine
        self._in_progress: list[_LessonInProgress] = []
        self._outcomes: list[Outcome] = []

    def is_due(self, time: float) -> bool:
        """Whether a lesson is waiting for the frame at `time`, in seconds."""
        return bool(self._waiting) and has_come(self._waiting[0].at, time)

    def teach_due(self, time: float, result: FrameResult) -> None:
        """Give the lessons that are due. A refusal becomes a failed outcome."""
        self._in_progress = [
            started for started in self._in_progress if not self._finish(started, time, result)
        ]
        while self.is_due(time):
            lesson = self._waiting.pop(0)
            started = _LessonInProgress(lesson, self._teaching.queries(lesson.label, lesson.target))
            if not self._finish(started, time, result):
                self._in_progress.append(started)

    def outcomes(self, end: float) -> list[Outcome]:
        """Return an outcome for each lesson. It fails if the recording's `end` comes first."""
        late = f"the recording ends before that, at {end:.1f} s"
        unfinished = [started.lesson for started in self._in_progress] + self._waiting
        return self._outcomes + [Outcome(_name(lesson), False, late) for lesson in unfinished]

    def _finish(self, started: _LessonInProgress, time: float, result: FrameResult) -> bool:
        """Answer the lesson's queries that are due. Return whether it has its outcome now."""
        lesson, frame = started.lesson, SeenFrame(result.image, result.scene)
        try:
            while started.queries and has_come(lesson.at + started.queries[0].delay_s, time):
                started.answers.append(
                    answer_now(started.queries.pop(0).query, frame, self._engine)
                )
            if started.queries:
                return False
            outcome = Outcome(_name(lesson), True, self._teach(lesson, started.answers, result))
        except NoveltyError as refusal:
            outcome = Outcome(_name(lesson), False, str(refusal), to_jpeg(result.overlay))
        self._outcomes.append(outcome)
        return True

    def _teach(self, lesson: Lesson, answers: list[Answer], result: FrameResult) -> str:
        target, objects = lesson.target, result.scene.objects
        if target == Target(negative=lesson.negative) and len(objects) > 1:
            raise NoveltyError(f"give the `point` of one object; {describe_objects(objects)}")
        taught = self._teaching.teach(
            lesson.label, target, result.arrival, force=lesson.force, answers=answers
        )
        self._teaching.calibrate()
        added = taught.lesson.added
        return f"learned from {added} new {taught.unit}{'s' * (added != 1)}{taught.remarks}"


def _name(lesson: Lesson) -> str:
    return f"at {lesson.at:g} s, teach {'not ' * lesson.negative}{lesson.label}"
