"""Give a scenario's lessons when their time comes, as `novelty/teach` would."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.recent_views import RecentViews, Target
from novelty_ros.learning.validation import validate_views
from novelty_ros.replay.scenario.outcome import Outcome
from novelty_ros.replay.scenario.schema import Lesson
from novelty_ros.replay.scene_json import FrameResult
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import Sighting
from novelty_ros.types.scene import Scene
from novelty_ros.viz.images import to_jpeg

if TYPE_CHECKING:
    from novelty_ros.pipeline.stream import Player


class ScriptedTeacher:
    """The learner's store must be a copy of the user's."""

    def __init__(self, lessons: Sequence[Lesson], learner: Learner, player: "Player") -> None:
        self._waiting = sorted(lessons, key=lambda lesson: lesson.at)
        self._learner, self._player = learner, player
        self._recent = RecentViews(learner.settings.teachable_for)
        self._seen: Sighting | None = None
        self._given: list[Outcome] = []

    def is_due(self, time: float) -> bool:
        return bool(self._waiting) and self._waiting[0].at <= time + 1e-6

    def see(self, time: float, played: FrameResult) -> None:
        """A lesson is about the first frame at or after its time, and counts from the next."""
        if self._waiting and (sighting := self._player.sighting) and sighting is not self._seen:
            self._recent.add(sighting, played.arrival)
            self._seen = sighting
        while self.is_due(time):
            lesson = self._waiting.pop(0)
            try:
                outcome = Outcome(_name(lesson), True, self._teach(lesson, played))
            except NoveltyError as refusal:
                outcome = Outcome(_name(lesson), False, str(refusal), to_jpeg(played.overlay))
            self._given.append(outcome)

    def outcomes(self, end: float) -> list[Outcome]:
        late = f"the recording ends before that, at {end:.1f} s"
        return self._given + [Outcome(_name(lesson), False, late) for lesson in self._waiting]

    def _teach(self, lesson: Lesson, played: FrameResult) -> str:
        target = Target(id=_object_id(lesson, played.scene), everything=lesson.all)
        views, space = self._recent.find(target, played.arrival, self._learner.model)
        vetted = validate_views(lesson.label, views, space, self._learner, force=lesson.force)
        added = self._learner.teach(lesson.label, vetted.views, space, time=0).added
        self._learner.calibrate()
        self._player.pipeline.model = self._learner.model
        return f"learned from {added} new view{'s' * (added != 1)}{vetted.remark}"


def _name(lesson: Lesson) -> str:
    return f"at {lesson.at:g} s, teach {lesson.label}"


def _object_id(lesson: Lesson, scene: Scene) -> int | None:
    if lesson.id or lesson.all or (not lesson.point and len(scene.objects) < 2):
        return lesson.id
    under = [o for o in scene.objects if lesson.point and o.box.holds(Box(*lesson.point, 0, 0))]
    if under:
        return min(under, key=lambda found: found.box.area).id
    places = [f"{o.name} at {[round(value) for value in o.box.centre]}" for o in scene.objects]
    problem = "no object is at that point" if lesson.point else "give the `point` of one object"
    raise NoveltyError(f"{problem}; the frame has {', '.join(places) or 'none'}")
