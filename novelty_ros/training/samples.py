"""The pictures to train on. Each is read when it is needed, and is not kept in memory."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from novelty_ros.errors import BrokenFrameError
from novelty_ros.io.decoding import decode_compressed, decode_file
from novelty_ros.progress import Reporter, SkippedItems
from novelty_ros.store.lessons import Store
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.labels import label_key


class Sample(NamedTuple):
    """One picture to train on, with its label."""

    label: str
    picture: bytes
    """A hash of the picture."""
    lesson: bytes
    """A key that the pictures of one lesson share, so that they can be held out together."""
    read: Callable[[], Pixels]


def sample_from_file(path: Path, label: str) -> Sample:
    """Return the sample for an image file.

    The file is decoded once here, so that a broken one raises BrokenFrameError before training.
    """
    digest = hashlib.sha256(decode_file(path).tobytes()).digest()
    return Sample(label, digest, digest, partial(decode_file, path))


def samples_from_store(store: Store) -> list[Sample]:
    """Return a sample for each example that people taught. The store must stay open."""

    def read(picture: bytes) -> Pixels:
        return decode_compressed(store.crop(picture))

    return [
        Sample(example.label, example.picture, example.lesson, partial(read, example.picture))
        for batch in store.examples()
        for example in batch
    ]


def samples_from_files(pictures: dict[Path, str], reporter: Reporter) -> list[Sample]:
    """Return samples for files, given the label of each. Skip duplicates and broken files."""
    skipped = SkippedItems(reporter)
    spellings = {label_key(label): label for label in pictures.values()}
    samples = {}
    for path, label in reporter.progress(pictures.items(), "Reading", len(pictures)):
        try:
            sample = sample_from_file(path, spellings[label_key(label)])
            samples[sample.label, sample.picture] = sample
        except BrokenFrameError as error:
            skipped.add(error)
    if skipped.count:
        reporter.say(f"pictures to train on: {len(samples)}{skipped}")
    return list(samples.values())
