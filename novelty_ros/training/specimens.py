"""The labelled pictures to train on. They are read when they are needed, not kept."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from novelty_ros.perception.decoding import decode_compressed, decode_file
from novelty_ros.scene import Pixels
from novelty_ros.store.lessons import Store


class Specimen(NamedTuple):
    label: str
    picture: bytes
    """A hash of it."""
    lesson: bytes
    read: Callable[[], Pixels]


def of_file(path: Path, label: str) -> Specimen:
    """Raises BrokenFrameError now, and not in the middle of the work."""
    digest = hashlib.sha256(decode_file(path).tobytes()).digest()
    return Specimen(label, digest, digest, partial(decode_file, path))


def in_store(store: Store) -> list[Specimen]:
    def read(picture: bytes) -> Pixels:
        return decode_compressed(store.crop(picture))

    return [
        Specimen(example.label, example.picture, example.lesson, partial(read, example.picture))
        for batch in store.examples()
        for example in batch
    ]
