"""Chooses the taught crops with which objects are compared when they are inspected for damage."""

from collections.abc import Mapping, Sequence
from sqlite3 import Connection

import numpy as np

from novelty_ros.config.tuning.damage import GoodExampleTuning
from novelty_ros.learning.sampling import farthest_point_sample, medoid
from novelty_ros.store import pictures
from novelty_ros.store.lessons import Example
from novelty_ros.types.inspection import GoodExample


class GoodExampleReader:
    """Reads a few varied crops of each label, and keeps them while the label's sample is the same.

    It recognises an example by its picture. So use a new reader when stored examples have changed.
    """

    def __init__(self, tuning: GoodExampleTuning) -> None:
        self._tuning = tuning
        self._kept: dict[tuple[int, tuple[bytes, ...]], tuple[GoodExample, ...]] = {}
        """The crops, by their number and the hashes of the pictures that they were chosen from."""

    def read(
        self, db: Connection, sample: Mapping[str, Sequence[Example]]
    ) -> dict[str, tuple[GoodExample, ...]]:
        """Return the crops of each label. `sample` has the examples of the cutouts."""
        share = self._tuning.max_total // max(len(sample), 1)
        quota = int(np.clip(share, 1, self._tuning.max_per_label))
        kept, by_label = {}, {}
        for label, examples in sample.items():
            key = min(quota, len(examples)), tuple(example.picture for example in examples)
            kept[key] = by_label[label] = self._kept.get(key) or tuple(
                GoodExample(pictures.crop_with_hash(db, example.picture), example.cutout.mask)
                for example in _varied(examples, quota)
                if example.cutout and example.cutout.mask
            )
        self._kept = kept
        return by_label


def _varied(examples: Sequence[Example], count: int) -> Sequence[Example]:
    """Return the most typical example, and then each time the farthest from those chosen."""
    if len(examples) <= count:
        return examples
    embeddings = np.stack([example.embedding for example in examples])
    return [examples[row] for row in farthest_point_sample(embeddings, [medoid(embeddings)], count)]
