"""Pictures embedded once, into a cache, and taught to the product from there."""

import hashlib
from contextlib import AbstractContextManager, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from novelty_ros.io.decoding import decode_file
from novelty_ros.learning.learner import Learner
from novelty_ros.models.crops import Crop, Picture
from novelty_ros.store.lessons import Store
from novelty_ros.types.embeddings import View

CACHE = Path("~/.cache/novelty_ros/bench").expanduser()


def embeddings(backbone, pictures, read=decode_file):
    """Each whole, as `novelty learn` and `novelty classify` embed them."""
    key = f"{backbone.space} {read.__name__} {[str(picture) for picture in pictures]}"
    if not (cached := CACHE / f"{hashlib.sha256(key.encode()).hexdigest()}.npy").exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(cached, [backbone.embed_whole(read(picture)) for picture in pictures])
    return np.load(cached)


def as_view(embedding):
    """The cache keeps no crops. Any bytes that differ from picture to picture stand in for one."""
    return View(embedding, embedding[:8].tobytes())


def teach(store, labels, examples, space):
    """A lesson for each example."""
    with store.transaction(writes=True):
        for label, embedding in zip(labels, examples, strict=True):
            store.add(str(label), [as_view(embedding)], space, time=0)


def model_of(labels, examples, space, settings=None):
    with TemporaryDirectory() as folder, closing(Store(Path(folder, "store.db"))) as store:
        teach(store, labels, examples, space)
        return Learner(store, settings).model


def judged(model, views):
    """For each view: the likeliest label, its probability, and the novelty."""
    results = [model.recognise(view) for view in views]
    columns = [(r.candidates[0].label, r.candidates[0].probability, r.novelty) for r in results]
    return map(np.array, zip(*columns, strict=True))


class Remembering(AbstractContextManager):
    """A backbone that embeds each distinct crop once. What is new is cached as it is left."""

    def __init__(self, backbone, name):
        self.space, self._backbone = backbone.space, backbone
        self._file = CACHE / f"{name}-{hashlib.sha256(str(self.space).encode()).hexdigest()}.npz"
        saved = np.load(self._file) if self._file.exists() else {"keys": (), "embeddings": ()}
        self._known = dict(zip(saved["keys"], saved["embeddings"], strict=True))

    def views(self, image, boxes):
        return self.views_of([Crop(Picture(image), box) for box in boxes])

    def views_of(self, crops):
        keys = [
            hashlib.sha256(b"%d" % len(c.pixels) + c.pixels.tobytes()).hexdigest() for c in crops
        ]
        new = {key: crop for key, crop in zip(keys, crops, strict=True) if key not in self._known}
        embedded = (view.embedding for view in self._backbone.views_of(list(new.values())))
        self._known |= zip(new, embedded, strict=True)
        return [as_view(self._known[key]) for key in keys]

    def __exit__(self, *_):
        CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(self._file, keys=list(self._known), embeddings=list(self._known.values()))
