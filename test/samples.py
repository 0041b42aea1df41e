"""Small made-up values for the tests."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from novelty_ros.learning.learner import Learner
from novelty_ros.scene import (
    SECOND,
    Box,
    EmbeddingSpace,
    Recognition,
    Regions,
    Scene,
    SceneObject,
    State,
    View,
)
from novelty_ros.settings import LearnerSettings
from novelty_ros.store.lessons import Store

SPACE = EmbeddingSpace("ab" * 32, 224, "a crop", "a backbone", 1.0)
SMALL_BACKBONE = "resnet18.a1_in1k"


def ns(seconds):
    return round(seconds * SECOND)


def unit(vector):
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def view(thing, turned=0.0, seed=0):
    """Different things are at right angles, and `turned` is roughly the distance from head-on."""
    noise = unit(np.random.default_rng(seed).normal(size=64))
    return View(unit(np.eye(64)[thing] + turned * noise), f"{thing} {turned} {seed}".encode())


def learned(lessons, space=SPACE, **settings):
    """The model of a store with these lessons, each a label followed by its views."""
    with TemporaryDirectory() as folder, closing(Store(Path(folder, "store.db"))) as store:
        with store.transaction(writes=True):
            for label, *views in lessons:
                store.add(label, views, space, 0)
        return Learner(store, LearnerSettings(**settings)).model


def assert_same_model(one, other):
    if one is None or other is None:
        assert one is other
        return
    assert one.labels == other.labels
    assert sorted(one.background.tolist()) == sorted(other.background.tolist())
    if one.labels:
        arrays = [vars(m.classifier) | vars(m.classifier.scorer) for m in (one, other)]
        for name in arrays[0].keys() - {"labels", "scorer"}:
            np.testing.assert_allclose(arrays[0][name], arrays[1][name], rtol=1e-4, atol=1e-6)


def scene(*things, taught=("mug", "bolt"), stamp=0.0, camera="front", regions=Regions.DETECTIONS):
    """Each thing is a label or a state, or a dict with that as `name` and further fields."""
    objects = []
    for number, thing in enumerate(things, start=1):
        fields = dict(thing) if isinstance(thing, dict) else {"name": thing}
        name = fields.pop("name")
        is_state = name in ("unknown", "pending", "untrained")
        recognition = Recognition(State(name)) if is_state else Recognition(State.KNOWN, name)
        objects.append(SceneObject(number, Box(0, 0, 10, 10), recognition, **fields))
    return Scene(ns(stamp), camera, regions, tuple(objects), tuple(taught))


def encoded(image, suffix=".png"):
    return cv2.imencode(suffix, image[..., ::-1])[1].tobytes()


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(image, path.suffix.lower()))
    return path
