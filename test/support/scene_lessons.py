"""Made-up lessons with cutouts and background pictures, which need no network."""

from dataclasses import replace

import numpy as np
from samples import SPACE, encoded, view

from novelty_ros.store.pictures import crop_hash
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import (
    PATCH_DIMENSIONS,
    BackgroundScene,
    Cutout,
    Length,
    unit_length,
)


def patches(seed):
    return unit_length(np.random.default_rng(seed).normal(size=(2, PATCH_DIMENSIONS)))


def noise(seed, shape=(64, 160)):
    return np.random.default_rng(seed).integers(0, 256, (*shape, 3), np.uint8)


def cutout(thing):
    mask = np.zeros((20, 20, 3), np.uint8)
    mask[2:18, 3 : 4 + thing % 14] = 255
    embedding, length = view(thing % 64, 0.3, thing).embedding, Length(0.3, 0.1 + thing, thing)
    return Cutout(embedding, patches(thing), encoded(mask), 0.25, length)


def outlined(thing):
    """A view with a real JPEG and a cutout."""
    jpeg = encoded(noise(thing, (20, 20)), ".jpg")
    return replace(view(thing % 64, 0.1, thing), jpeg=jpeg, cutout=cutout(thing))


def place(index):
    """The box of the first, second, third or fourth thing of a scene."""
    return Box(8.0 + 40 * index, 16.0, 24.0, 32.0)


def teach_scene(store, seed, things=(), ignored=(), boxes=None, space=SPACE):
    """Teach as an import does. `things` are (label, number), and `ignored` are labels or None."""
    views = [outlined(thing) for _, thing in things]
    for (label, _), seen in zip(things, views, strict=True):
        store.add(label, [seen], space, 0)
    labels = (*(label for label, _ in things), *ignored)
    scene = BackgroundScene(
        encoded(noise(1000 + seed), ".jpg"),
        boxes or tuple(map(place, range(len(labels)))),
        patches(1000 + seed),
        labels,
        tuple(crop_hash(seen.jpeg) for seen in views),
    )
    return store.add_background([scene], space, 0), scene
