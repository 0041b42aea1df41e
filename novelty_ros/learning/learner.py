"""The learner: keeps the model in step with the store."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from novelty_ros.labels import BACKGROUND, checked_label
from novelty_ros.learning.model import Model, like_background, recognise
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.learning.store import Example, Lesson, Store
from novelty_ros.scene import EmbeddingSpace, Floats, View

RIVAL = 0.4
"""The probability from which another label is in the way of a lesson."""


class Learner:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._lda = StreamingLDA()
        self._background: list[Floats] = []
        self._last: Example | None = None
        self._model: tuple[int, Model | None] = 0, None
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
            self._lda, self._background, self._last = StreamingLDA(), [], None
            self.changes += 1
        for example in self.store.examples(after=self._last.id if self._last else 0):
            self._learn(example)
            self._last = example
            self.changes += 1

    def rival(self, lesson: Lesson, view: View) -> str | None:
        """Another label that fits a view of the lesson about as well as its own does."""
        candidates = recognise(self.model(), view.embedding).candidates
        rivals = (c for c in candidates if c.label != lesson.label and c.probability > RIVAL)
        return next((candidate.label for candidate in rivals), None)

    @property
    def examples(self) -> int:
        return sum(self._lda.counts.values()) + len(self._background)

    def model(self) -> Model | None:
        """None until something has been taught."""
        if self._model[0] != self.changes:
            self._model = self.changes, self._derived()
        return self._model[1]

    def _derived(self) -> Model | None:
        space = self.store.space()
        if not (space and self._last):
            return None
        nothing = np.zeros((0, len(self._last.embedding)), np.float32)
        background = np.vstack([nothing, *self._background])
        if not self._lda.counts:
            return Model(space, (), nothing, nothing, np.zeros(0, np.float32), background)
        return replace(self._lda.model(space), background=background)

    def _learn(self, example: Example) -> None:
        if example.label == BACKGROUND:
            self._background.append(example.embedding)
            return
        self._lda.learn(example.label, example.embedding)
        if self._background and (space := self.store.space()):
            # What is given a name is background no more.
            (named,) = like_background(example.embedding[None], np.stack(self._background), space)
            self._background = list(compress(self._background, ~named))
