"""Embeds pictures once, and keeps the embeddings in a cache."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.arrays import Array
from benchmarks.suite import Run
from novelty_ros.io.decoding import decode_file
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.crops import Crop
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.embeddings import View

load_backbone = cache(Backbone)
"""Return the backbone of a name. It is loaded only once in a process."""


def as_view(embedding: Floats) -> View:
    """Return a view with no real crop. Bytes that differ between pictures stand in for it."""
    return View(embedding, embedding[:8].tobytes())


def cache_file(folder: Path, suffix: str, *key: object) -> Path:
    """Return the path under which the data for a key is cached, and make its folder."""
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()}{suffix}"


class Embedder:
    """Embeds whole pictures as `novelty learn` does. By default it uses the run's backbone."""

    def __init__(self, run: Run, backbone: str | None = None) -> None:
        self.backbone = load_backbone(backbone or run.backbone)
        self.space, self._cache = self.backbone.space, run.cache

    def embed(self, pictures: Sequence[Any], read: Callable[[Any], Pixels] = decode_file) -> Array:
        """Return the embeddings, (pictures, dimensions), of the images that `read` gives."""
        key = self.space, self.backbone.precision, read.__name__, list(map(str, pictures))
        if not (file := cache_file(self._cache, ".npy", *key)).exists():
            np.save(file, [self.backbone.embed_whole(read(picture)) for picture in pictures])
        return np.asarray(np.load(file))

    def embed_classes(self, classes: Sequence[Sequence[Path]]) -> list[Array]:
        """Return the embeddings of each class's picture files."""
        return [self.embed(pictures) for pictures in classes]


class CachingBackbone(Backbone):
    """A backbone that embeds each distinct crop once. Leaving its context saves the cache."""

    def __init__(self, name: str, folder: Path, dataset: str) -> None:
        super().__init__(name)
        self._file = cache_file(folder, ".npz", dataset, self.space, self.precision)
        self._embeddings: dict[str, Floats] = {}
        if self._file.exists():
            with np.load(self._file) as saved:
                self._embeddings = dict(zip(saved["keys"], saved["embeddings"], strict=True))

    def embed_crops(self, crops: Sequence[Crop]) -> list[View]:
        """Return a view of each crop, and run the network only on those that are new."""
        keys = [
            hashlib.sha256(b"%d" % len(crop.pixels) + crop.pixels.tobytes()).hexdigest()
            for crop in crops
        ]
        new = {key: c for key, c in zip(keys, crops, strict=True) if key not in self._embeddings}
        views = super().embed_crops(list(new.values()))
        self._embeddings.update(zip(new, (view.embedding for view in views), strict=True))
        return [as_view(self._embeddings[key]) for key in keys]

    def __enter__(self) -> "CachingBackbone":
        return self

    def __exit__(self, *_: object) -> None:
        keys, embeddings = list(self._embeddings), list(self._embeddings.values())
        np.savez(self._file, keys=keys, embeddings=embeddings)
