"""The labelled pictures to train on. They are read when they are needed, not kept."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from novelty_ros.io.decoding import decode_compressed, decode_file
from novelty_ros.store.lessons import Store
from novelty_ros.types.arrays import Pixels


class Sample(NamedTuple):
    label: str
    picture: bytes
    """A hash of it."""
    lesson: bytes
    read: Callable[[], Pixels]


def of_file(path: Path, label: str) -> Sample:
    """Raises BrokenFrameError now, and not in the middle of the work."""
    digest = hashlib.sha256(decode_file(path).tobytes()).digest()
    return Sample(label, digest, digest, partial(decode_file, path))


def in_store(store: Store) -> list[Sample]:
    def read(picture: bytes) -> Pixels:
        return decode_compressed(store.crop(picture))

    return [
        Sample(example.label, example.picture, example.lesson, partial(read, example.picture))
        for batch in store.examples()
        for example in batch
    ]
