"""All that is kept in memory of the examples. It grows with the labels, not with the lessons."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from novelty_ros.learning.model import like_background
from novelty_ros.learning.scorers.base import Fitter
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import EmbeddingSpace
from novelty_ros.types.labels import BACKGROUND, label_key, split_attribute

FOLDS = 10
SAMPLE = 4096
SAMPLE_A_LABEL = (8, 256)
"""The least and the most. Between them, the labels share `SAMPLE` equally."""


def fold_of(example: Example) -> int:
    return int.from_bytes(example.lesson[-4:], "big") % FOLDS


@dataclass(frozen=True, eq=False)
class ClassStatistics:
    """Never changed in place, so another thread may calibrate on it while lessons go on."""

    space: EmbeddingSpace
    fitter: Fitter
    folds: tuple[StreamingLDA, ...] = (StreamingLDA(),) * FOLDS
    """Each lesson is in one, so that it can be held out."""
    sample: dict[str, list[Example]] = field(default_factory=dict)
    """Each label's examples with the least hashes: a random choice, yet the same in any order."""
    background: tuple[Floats, ...] = ()
    attributes: dict[str, "ClassStatistics"] = field(default_factory=dict)
    """Each is learned apart, by its name's key. Its labels are whole, as in colour=red."""
    lda: StreamingLDA = field(default_factory=StreamingLDA)
    """Of all the folds."""
    guesses: Sequence[Example] = ()
    """Self-taught. They move their labels, but have no say in any limit."""

    @property
    def examples(self) -> int:
        of_attributes = sum(attribute.examples for attribute in self.attributes.values())
        return self.lda.counts.total() + len(self.background) + of_attributes

    def learn(self, examples: Sequence[Example]) -> "ClassStatistics":
        heads = {label: split_attribute(label) for label in {e.label for e in examples}}
        by_head = defaultdict(list)
        for example in examples:
            by_head[label_key((heads[example.label] or [""])[0])].append(example)
        learned = self._learn(by_head.pop("")) if "" in by_head else self
        blank = ClassStatistics(self.space, self.fitter.keeping({}))
        attributes = {
            name: self.attributes.get(name, blank)._learn(ours) for name, ours in by_head.items()
        }
        return replace(learned, attributes=self.attributes | attributes)

    def _learn(self, examples: Sequence[Example]) -> "ClassStatistics":
        named = [example for example in examples if example.label != BACKGROUND]
        folds, lda = list(self.folds), self.lda
        for number in set(map(fold_of, named)):
            ours = [example for example in named if fold_of(example) == number]
            labels, embeddings = [e.label for e in ours], np.stack([e.embedding for e in ours])
            more = StreamingLDA.of(labels, embeddings)
            folds[number], lda = folds[number] + more, lda + more
        sample, background = self._sample(named), self._background(examples)
        fitter = self.fitter.keeping(sample)
        return ClassStatistics(self.space, fitter, tuple(folds), sample, background, lda=lda)

    def _sample(self, named: list[Example]) -> dict[str, list[Example]]:
        new = defaultdict(list)
        for example in named:
            new[example.label].append(example)
        sample = self.sample | {
            label: sorted(self.sample.get(label, []) + new[label], key=lambda e: e.picture)
            for label in new
        }
        room = int(np.clip(SAMPLE // max(len(sample), 1), *SAMPLE_A_LABEL))
        return {label: examples[:room] for label, examples in sample.items()}

    def _background(self, examples: Sequence[Example]) -> tuple[Floats, ...]:
        """What is later given a name is background no more."""
        views = [*self.background, *(e.embedding for e in examples if e.label == BACKGROUND)]
        if not views:
            return ()
        is_background = np.array([example.label == BACKGROUND for example in examples])
        views_before = len(self.background) + np.cumsum(is_background)
        names = ~is_background[:, None] & (np.arange(len(views)) < views_before[:, None])
        embeddings = np.stack([example.embedding for example in examples])
        alike = like_background(embeddings, np.stack(views), self.space)
        return tuple(compress(views, ~(names & alike).any(axis=0)))
