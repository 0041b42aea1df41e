"""The learner: keeps the model in step with the store."""

from collections.abc import Sequence

from novelty_ros.labels import checked_label
from novelty_ros.learning.model import Model
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.learning.store import Example, Lesson, Store
from novelty_ros.scene import EmbeddingSpace, View

RIVAL = 0.4
"""The probability from which another label is in the way of a lesson."""


class Learner:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._lda = StreamingLDA()
        self._last: Example | None = None
        self.changes = 0
        """Rises whenever the model changes."""
        self.catch_up()

    def teach(
        self, label: str, views: Sequence[View], space: EmbeddingSpace, time: float
    ) -> Lesson:
        """Learn the views. `time` is the lesson's date, in seconds since 1970."""
        lesson = self.store.add(checked_label(label), views, space, time)
        self.catch_up()
        return lesson

    def catch_up(self) -> None:
        """Stream in the examples that are new in the store, whichever process put them there."""
        if self._last and not self.store.holds(self._last):  # A backup was copied over it.
            self._lda, self._last = StreamingLDA(), None
            self.changes += 1
        for example in self.store.examples(after=self._last.id if self._last else 0):
            self._lda.learn(example.label, example.embedding)
            self._last = example
            self.changes += 1

    def rival(self, lesson: Lesson, view: View) -> str | None:
        """Another label that fits a view of the lesson about as well as its own does."""
        model = self.model()
        candidates = model.recognise(view.embedding).candidates if model else ()
        rivals = (c for c in candidates if c.label != lesson.label and c.probability > RIVAL)
        return next((candidate.label for candidate in rivals), None)

    @property
    def examples(self) -> int:
        return sum(self._lda.counts.values())

    def model(self) -> Model | None:
        """None until something has been taught."""
        space = self.store.space()
        return self._lda.model(space) if space and self.examples else None
