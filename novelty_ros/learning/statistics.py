"""The in-memory summary of the examples. Its size grows with the labels, not with the lessons."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from novelty_ros.config.tuning.fitting import FitTuning
from novelty_ros.learning.model import background_matches
from novelty_ros.learning.patch_bank import most_varied
from novelty_ros.learning.scorers.base import Fitter
from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.store.lessons import Example
from novelty_ros.types.arrays import Floats
from novelty_ros.types.embeddings import EmbeddingSpace
from novelty_ros.types.labels import BACKGROUND, label_key, split_attribute


def fold_of(example: Example, folds: int) -> int:
    """Return an example's cross-validation fold, which depends only on its lesson's hash."""
    return int.from_bytes(example.lesson[-4:], "big") % folds


@dataclass(frozen=True, eq=False)
class ClassStatistics:
    """Everything that is needed to fit and calibrate a model.

    It is never changed in place, so another thread may cross-validate it while teaching goes on.
    """

    space: EmbeddingSpace
    fitter: Fitter
    tuning: FitTuning = FitTuning()
    """It is kept here so that cross-validation and the final fit always use the same values."""
    lda: StreamingLDA = field(default_factory=StreamingLDA)
    """The statistics of all folds together."""
    folds: dict[int, StreamingLDA] = field(default_factory=dict)
    """The statistics of each fold that has examples. A lesson is in one, so it can be held out."""
    sample: dict[str, list[Example]] = field(default_factory=dict)
    """Each label's examples with the lowest hashes: a random sample that no order affects."""
    background: tuple[Floats, ...] = ()
    """The embeddings that were taught as background."""
    attributes: dict[str, "ClassStatistics"] = field(default_factory=dict)
    """Separate statistics for each attribute, by its name's key. Labels read `colour=red`."""
    self_taught: Sequence[Example] = ()
    """The pseudo-labelled examples. They move the class means, but affect no threshold."""
    counterexamples: tuple[Example, ...] = ()
    """The views that are not of their label, the oldest first."""
    cutouts: "ClassStatistics | None" = None
    """The same statistics for the examples' cutouts. Those statistics have None here."""
    scenes: tuple[Floats, ...] = ()
    """The patches of each picture that was taught as background, or of a varied sample of them."""

    @property
    def examples(self) -> int:
        """The number of taught examples, including background and attributes."""
        of_attributes = sum(attribute.examples for attribute in self.attributes.values())
        return self.lda.counts.total() + len(self.background) + of_attributes

    def learn(
        self, examples: Sequence[Example], counterexamples: Sequence[Example] = ()
    ) -> "ClassStatistics":
        """Return new statistics that include these, which are given in the order of teaching.

        A counterexample must be given no later than the examples that were taught after it.
        """
        positive, negative = _by_head(examples), _by_head(counterexamples)
        learned, attributes = self, dict(self.attributes)
        empty = ClassStatistics(self.space, self.fitter.with_sample({}), self.tuning)
        for key in positive.keys() | negative.keys():
            if key:
                head = attributes.get(key, empty)
                attributes[key] = head._learn_head(positive[key], negative[key])
            else:
                learned = self._learn_head(positive[key], negative[key])
        cutouts = self.cutouts and self.cutouts.learn(
            _as_cutouts(examples), _as_cutouts(counterexamples)
        )
        return replace(learned, attributes=attributes, cutouts=cutouts)

    def learn_scene(self, patches: Floats) -> "ClassStatistics":
        """Return new statistics that include the patches of a background picture."""
        assert self.tuning.cutouts
        limit = self.tuning.cutouts.patches.max_background_patches
        return replace(self, scenes=most_varied([*self.scenes, patches], limit))

    def with_self_taught(self, examples: Sequence[Example]) -> "ClassStatistics":
        """Return new statistics with these self-taught examples in place of the earlier ones."""
        return replace(
            self,
            self_taught=[example for example in examples if example.label in self.sample],
            cutouts=self.cutouts and self.cutouts.with_self_taught(_as_cutouts(examples)),
        )

    def _learn_head(
        self, examples: Sequence[Example], counterexamples: Sequence[Example]
    ) -> "ClassStatistics":
        """Add examples and counterexamples that all belong to one classifier."""
        standing = self._not_overridden([*self.counterexamples, *counterexamples], examples)
        if not examples:
            return replace(self, counterexamples=standing)
        labelled = [example for example in examples if example.label != BACKGROUND]
        folds, lda, fold_count = dict(self.folds), self.lda, self.tuning.statistics.folds
        for fold in {fold_of(example, fold_count) for example in labelled}:
            members = [example for example in labelled if fold_of(example, fold_count) == fold]
            embeddings = np.stack([example.embedding for example in members])
            added = StreamingLDA.from_examples([example.label for example in members], embeddings)
            folds[fold], lda = folds.get(fold, StreamingLDA()) + added, lda + added
        sample, background = self._updated_sample(labelled), self._updated_background(examples)
        return replace(
            self,
            fitter=self.fitter.with_sample(sample),
            lda=lda,
            folds=folds,
            sample=sample,
            background=background,
            counterexamples=standing,
        )

    def _not_overridden(
        self, counterexamples: Sequence[Example], examples: Sequence[Example]
    ) -> tuple[Example, ...]:
        """Return the counterexamples that no later example of the same label is close to."""
        standing, radius, tuning = [], self.space.radius, self.tuning.recognition
        for one in counterexamples:
            later = [
                e.embedding for e in examples if e.label == one.label and e.number > one.number
            ]
            rows = np.array(later, np.float32).reshape(-1, len(one.embedding))
            if not background_matches(rows, one.embedding[None], radius, tuning).any():
                standing.append(one)
        return tuple(standing)

    def _updated_sample(self, labelled: list[Example]) -> dict[str, list[Example]]:
        new, tuning = defaultdict(list), self.tuning.statistics
        for example in labelled:
            new[example.label].append(example)
        sample = self.sample | {
            label: sorted(self.sample.get(label, []) + new[label], key=lambda e: e.picture)
            for label in new
        }
        share = tuning.sample_size // max(len(sample), 1)
        quota = int(np.clip(share, tuning.min_sample_per_label, tuning.max_sample_per_label))
        return {label: examples[:quota] for label, examples in sample.items()}

    def _updated_background(self, examples: Sequence[Example]) -> tuple[Floats, ...]:
        """Add the new background views, and remove any that a later example gives a label."""
        views = [*self.background, *(e.embedding for e in examples if e.label == BACKGROUND)]
        if not views:
            return ()
        is_background = np.array([example.label == BACKGROUND for example in examples])
        views_before = len(self.background) + np.cumsum(is_background)
        labelled_later = ~is_background[:, None] & (np.arange(len(views)) < views_before[:, None])
        embeddings = np.stack([example.embedding for example in examples])
        matches = background_matches(
            embeddings, np.stack(views), self.space.radius, self.tuning.recognition
        )
        return tuple(compress(views, ~(labelled_later & matches).any(axis=0)))


def _by_head(examples: Sequence[Example]) -> defaultdict[str, list[Example]]:
    """Group examples by the key of their attribute's name, which is empty for plain labels."""
    parsed = {label: split_attribute(label) for label in {e.label for e in examples}}
    by_head = defaultdict(list)
    for example in examples:
        by_head[label_key((parsed[example.label] or [""])[0])].append(example)
    return by_head


def _as_cutouts(examples: Sequence[Example]) -> list[Example]:
    """Return the examples that have a cutout, each with the cutout's embedding as its own."""
    return [e._replace(embedding=e.cutout.embedding) for e in examples if e.cutout]
