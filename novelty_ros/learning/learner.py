"""The learner: keeps the model in step with the store."""

from collections.abc import Sequence

from novelty_ros.labels import checked_label
from novelty_ros.learning.model import Model
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.learning.store import Lesson, Store
from novelty_ros.scene import EmbeddingSpace, View


class Learner:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._lda = StreamingLDA()
        self._last_example = 0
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
        for example, label, embedding in self.store.examples(after=self._last_example):
            self._lda.learn(label, embedding)
            self._last_example = example

    @property
    def examples(self) -> int:
        return sum(self._lda.counts.values())

    def model(self) -> Model | None:
        """None until something has been taught."""
        space = self.store.space()
        return self._lda.model(space) if space and self.examples else None
