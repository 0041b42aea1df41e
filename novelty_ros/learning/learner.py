"""The learner, which keeps the model up to date with the store."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.config.tuning.learning import LearningTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.cross_validation import HeldOutScores, cross_validate
from novelty_ros.learning.fit import empty_statistics, fit_model
from novelty_ros.learning.good_examples import GoodExampleReader
from novelty_ros.learning.model import Model, recognise_views
from novelty_ros.learning.statistics import ClassStatistics
from novelty_ros.store import counterexamples, history
from novelty_ros.store.lessons import Lesson, Store
from novelty_ros.types.embeddings import EmbeddingSpace, View
from novelty_ros.types.inspection import GoodExample
from novelty_ros.types.labels import BACKGROUND, label_key, split_attribute


class Learner:
    """An incremental learner that derives a model from the lessons in a store.

    A new lesson is in the model at once, but under the previous calibration. `calibrate` renews
    the calibration, which is slow. To do that on another thread, run `cross_validate` on
    `uncalibrated` there, and give the result to `apply_calibration`.
    """

    def __init__(
        self,
        store: Store,
        settings: LearnerSettings | None = None,
        tuning: LearningTuning = LearningTuning(),
    ) -> None:
        self.store, self.settings, self.tuning = store, settings or LearnerSettings(), tuning
        self.statistics: ClassStatistics | None = None
        self.model: Model | None = None
        """None until something has been taught. It is replaced, and never changed in place."""
        self.erasure_count = 0
        """A counter that rises whenever images in the store were erased or embedded again."""
        self._held_out = HeldOutScores()
        self._good_examples: dict[str, tuple[GoodExample, ...]] = {}
        self._good_example_reader = GoodExampleReader(tuning.good_examples)
        self._examples_at_full_fit = 0
        self._calibrated_on: ClassStatistics | None = None
        self._last_entry: history.Entry | None = None
        self.sync()

    def teach(
        self, label: str, views: Sequence[View], space: EmbeddingSpace, time: float
    ) -> Lesson:
        """Store the views as a lesson, and update the model.

        `time` is the lesson's date, in seconds since 1970.
        """
        lesson = self.store.add(label, views, space, time)
        if lesson.aside:
            raise NoveltyError("that view was set aside; `novelty store restore` brings it back")
        self.sync()
        hidden = recognise_views(self.model, views[:1]).label == BACKGROUND
        overruled = hidden != (lesson.label == BACKGROUND) and not split_attribute(lesson.label)
        if overruled and not lesson.added:
            raise NoveltyError(
                f"that view is {lesson.label!r} already, but a later lesson made it "
                f"{'background' if hidden else 'something else'}; undo that, or teach a new view"
            )
        if not lesson.added and self._is_ruled_out(lesson.label, views[0]):
            raise NoveltyError(
                f"that view is {lesson.label!r} already, but a later lesson said that it is not; "
                "undo that, or teach a new view"
            )
        return lesson

    def reject(
        self, label: str, views: Sequence[View], space: EmbeddingSpace, time: float
    ) -> Lesson:
        """Store the views as counterexamples of a label, and update the model."""
        lesson = counterexamples.add(self.store, label, views, space, time)
        self.sync()
        return lesson

    def sync(self) -> None:
        """Update the model with the store's latest changes, whichever process made them.

        New lessons are added incrementally. Any other change, such as an undo, rebuilds the model.
        """
        with self.store.transaction() as db:
            if (latest := history.latest(db)) == self._last_entry:
                return
            acts = history.acts_since(db, self._last_entry)
            only_lessons = acts <= set(history.LESSON_ACTS)
            statistics, after = (
                (self.statistics, self._last_entry) if only_lessons else (None, None)
            )
            if space := self.store.space():
                statistics = statistics or empty_statistics(space, self.settings, self.tuning.fit)
                first = after.id if after else 0
                statistics = statistics.learn((), counterexamples.read(self.store, first))
                for examples in self.store.examples(first):
                    statistics = statistics.learn(examples)
                for patches in self.store.background_patches(first):
                    statistics = statistics.learn_scene(patches)
                statistics = statistics.with_self_taught(self.store.self_taught_examples())
            sample = statistics.cutouts.sample if statistics and statistics.cutouts else {}
            if after is None:
                self._good_example_reader = GoodExampleReader(self.tuning.good_examples)
            self._good_examples = self._good_example_reader.read(db, sample)
        self.statistics, self._last_entry = statistics, latest
        self.erasure_count += bool(acts & {"erase", "reembed"})
        if after is None:
            self.calibrate()
        else:
            self._refit(incremental=True)

    def calibrate(self) -> None:
        """Cross-validate on this thread, and refit the model with the result."""
        statistics = self.statistics
        self.apply_calibration(
            statistics, cross_validate(statistics) if statistics else HeldOutScores()
        )

    @property
    def uncalibrated(self) -> ClassStatistics | None:
        """The statistics that still need cross-validation, or None if the model is calibrated."""
        return None if self._calibrated_on is self.statistics else self.statistics

    def apply_calibration(
        self, statistics: ClassStatistics | None, held_out: HeldOutScores
    ) -> None:
        """Refit the model with these held-out scores, unless `statistics` is out of date."""
        if statistics is self.statistics:
            self._calibrated_on, self._held_out = statistics, held_out
            self._refit()

    def rival(self, lesson: Lesson, view: View) -> str | None:
        """Return another label that fits a view about as well as the lesson's label, if any."""
        if lesson.label == BACKGROUND:
            return None
        label, recognition = lesson.label, recognise_views(self.model, [view])
        if self.model:
            (recognition,) = self.model.sizes.reweigh([recognition], [view.length])
        candidates = recognition.candidates
        if attribute := split_attribute(label):
            values = {label_key(name): value for name, value in recognition.attributes.items()}
            label, value = attribute[1], values.get(label_key(attribute[0]))
            candidates = value.candidates if value else ()
        threshold = self.tuning.learner.rival_probability
        rivals = (c.label for c in candidates if c.label != label and c.probability > threshold)
        return next(rivals, None)

    @property
    def examples(self) -> int:
        """The number of taught examples, including background and attributes."""
        return self.statistics.examples if self.statistics else 0

    def _is_ruled_out(self, label: str, view: View) -> bool:
        model, embedding = self.model.part_for(view) if self.model else (None, view.embedding)
        if not (classifier := model and model.classifier_for(label)):
            return False
        ruled_out = compress(classifier.labels, classifier.ruled_out(embedding[None])[0])
        return (split_attribute(label) or [label])[-1] in ruled_out

    def _refit(self, *, incremental: bool = False) -> None:
        """Fit the model to the current statistics.

        A few new examples hardly change a covariance that was estimated from many, so an
        incremental fit then reuses it.
        """
        statistics, fitted = self.statistics, self._examples_at_full_fit
        examples = statistics.lda.counts.total() if statistics else 0
        incremental &= examples - fitted < self.tuning.learner.refit_share * fitted
        previous = self.model if incremental else None
        self._examples_at_full_fit = fitted if previous else examples
        model = (
            fit_model(statistics, self.settings, self._held_out, previous) if statistics else None
        )
        self.model = model and replace(model, good_examples=self._good_examples)
