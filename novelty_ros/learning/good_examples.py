"""Chooses the taught crops with which objects are compared when they are inspected for damage."""

from collections.abc import Mapping, Sequence
from sqlite3 import Connection

import numpy as np

from novelty_ros.config.tuning.damage import GoodExampleTuning
from novelty_ros.learning.sampling import farthest_point_sample, medoid
from novelty_ros.store import pictures
from novelty_ros.store.lessons import Example
from novelty_ros.types.inspection import GoodExample


def read_good_examples(
    db: Connection, sample: Mapping[str, Sequence[Example]], tuning: GoodExampleTuning
) -> dict[str, tuple[GoodExample, ...]]:
    """Return a few varied crops of each label. `sample` has the examples of the cutouts."""
    quota = int(np.clip(tuning.max_total // max(len(sample), 1), 1, tuning.max_per_label))
    return {
        label: tuple(
            GoodExample(pictures.crop_with_hash(db, example.picture), example.cutout.mask)
            for example in _varied(examples, quota)
            if example.cutout and example.cutout.mask
        )
        for label, examples in sample.items()
    }


def _varied(examples: Sequence[Example], count: int) -> Sequence[Example]:
    """Return the most typical example, and then each time the farthest from those chosen."""
    if len(examples) <= count:
        return examples
    embeddings = np.stack([example.embedding for example in examples])
    return [examples[row] for row in farthest_point_sample(embeddings, medoid(embeddings), count)]
