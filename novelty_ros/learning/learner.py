"""The learner: keeps the model in step with the store."""

from collections.abc import Sequence
from dataclasses import replace

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.cross_validation import HeldOutScores, cross_validate
from novelty_ros.learning.fit import fit_model
from novelty_ros.learning.model import Model, recognise
from novelty_ros.learning.scorers import new_fitter
from novelty_ros.learning.statistics import ClassStatistics
from novelty_ros.store import history
from novelty_ros.store.lessons import Lesson, Store
from novelty_ros.types.embeddings import EmbeddingSpace, View
from novelty_ros.types.labels import BACKGROUND, split_attribute

RIVAL = 0.4
"""The probability from which another label is in the way of a lesson."""
LITTLE = 0.02
"""The share of new examples up to which the covariance waits for the next calibration."""


class Learner:
    """A lesson is in the model at once, under the calibration from before it.

    `calibrate` renews that. It is slow, so its two halves are there for use with a thread.
    """

    def __init__(self, store: Store, settings: LearnerSettings | None = None) -> None:
        self.store, self.settings = store, settings or LearnerSettings()
        self.statistics: ClassStatistics | None = None
        self.model: Model | None = None
        """None until something has been taught. It is replaced, never changed."""
        self.wipes = 0
        """Rises when the store's pictures have been erased, or embedded anew."""
        self._held_out = HeldOutScores()
        self._fitted_to = 0
        self._calibrated_on: ClassStatistics | None = None
        self._last: history.Entry | None = None
        self.catch_up()

    def teach(
        self, label: str, views: Sequence[View], space: EmbeddingSpace, time: float
    ) -> Lesson:
        """Learn the views. `time` is the lesson's date, in seconds since 1970."""
        lesson = self.store.add(label, views, space, time)
        if lesson.aside:
            raise NoveltyError("that view was set aside; `novelty store restore` brings it back")
        self.catch_up()
        hidden = recognise(self.model, views[0].embedding).label == BACKGROUND
        overruled = hidden != (lesson.label == BACKGROUND) and not split_attribute(lesson.label)
        if overruled and not lesson.added:
            raise NoveltyError(
                f"that view is {lesson.label!r} already, but a later lesson made it "
                f"{'background' if hidden else 'something else'}; undo that, or teach a new view"
            )
        return lesson

    def catch_up(self) -> None:
        """Follow what is new in the store, whichever process put it there."""
        with self.store.transaction() as db:
            if (last := history.latest(db)) == self._last:
                return
            acts = history.acts_since(db, self._last)
            statistics, after = (
                (self.statistics, self._last) if acts <= set(history.LESSONS) else (None, None)
            )
            if space := self.store.space():
                statistics = statistics or ClassStatistics(
                    space, new_fitter(self.settings, space.radius)
                )
                for examples in self.store.examples(after.id if after else 0):
                    statistics = statistics.learn(examples)
                guesses = [g for g in self.store.guesses() if g.label in statistics.sample]
                statistics = replace(statistics, guesses=guesses)
        self.statistics, self._last = statistics, last
        self.wipes += bool(acts & {"erase", "reembed"})
        if after is None:
            self.calibrate()
        else:
            self._derive(quickly=True)

    def calibrate(self) -> None:
        statistics = self.statistics
        self.adopt(statistics, cross_validate(statistics) if statistics else HeldOutScores())

    @property
    def uncalibrated(self) -> ClassStatistics | None:
        """What is yet to be held out."""
        return None if self._calibrated_on is self.statistics else self.statistics

    def adopt(self, statistics: ClassStatistics | None, held_out: HeldOutScores) -> None:
        """Take a calibration, unless the store has moved on since it began."""
        if statistics is self.statistics:
            self._calibrated_on, self._held_out = statistics, held_out
            self._derive()

    def rival(self, lesson: Lesson, view: View) -> str | None:
        """Another label that fits a view of the lesson about as well as its own does."""
        if lesson.label == BACKGROUND or not self.model:
            return None
        if not (classifier := self.model.classifier_for(lesson.label)):
            return None
        label = (split_attribute(lesson.label) or [lesson.label])[-1]
        seen = classifier.recognise(view.embedding[None])
        rivals = (c for c in seen.candidates if c.label != label and c.probability > RIVAL)
        return next((candidate.label for candidate in rivals), None)

    @property
    def examples(self) -> int:
        return self.statistics.examples if self.statistics else 0

    def _derive(self, *, quickly: bool = False) -> None:
        """A few examples hardly move a covariance that rests on many, so that may wait."""
        examples = self.statistics.lda.counts.total() if self.statistics else 0
        quickly &= examples - self._fitted_to < LITTLE * self._fitted_to
        before = self.model.classifier if quickly and self.model else None
        self._fitted_to = self._fitted_to if before else examples
        statistics = self.statistics
        self.model = (
            fit_model(statistics, self.settings, self._held_out, before) if statistics else None
        )
