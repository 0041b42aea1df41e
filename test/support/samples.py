"""Small made-up values for the tests."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pytest
import yaml

from novelty_ros.config.settings import LearnerSettings
from novelty_ros.learning.learner import Learner
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import parse_rules
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Box
from novelty_ros.types.embeddings import EmbeddingSpace, View
from novelty_ros.types.scene import Candidate, Recognition, Regions, Scene, SceneObject, State
from novelty_ros.types.time import SECOND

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
    assert one.attribute_labels == other.attribute_labels
    for name in ("in_frame", "metres"):
        mine, theirs = (getattr(model.sizes, name) for model in (one, other))
        assert mine.labels == {label: pytest.approx(size) for label, size in theirs.labels.items()}
        assert (mine.scale_std, mine.doubt) == pytest.approx((theirs.scale_std, theirs.doubt))
    assert_same_model(one.cutouts, other.cutouts)
    heads = [filter(None, [model.classifier, *model.attributes.values()]) for model in (one, other)]
    for pair in zip(*heads, strict=True):
        probes = np.eye(len(pair[0].metric.global_mean), dtype=np.float32)
        arrays = [
            vars(head) | vars(head.metric) | {"scores": ood_score(head, probes)} for head in pair
        ]
        for name in arrays[0].keys() - {"labels", "metric", "scorer", "tuning"}:
            np.testing.assert_allclose(arrays[0][name], arrays[1][name], rtol=1e-4, atol=1e-6)


def ood_score(classifier, views):
    return classifier.scorer.ood_score(views, classifier.metric.distances(views))


def seen_as(novelty=0.0, **probabilities):
    """A recognition with these candidates, the likeliest first."""
    candidates = tuple(Candidate(*candidate) for candidate in probabilities.items())
    if novelty > 0.5:
        return Recognition(State.UNKNOWN, None, novelty, candidates)
    return Recognition(State.KNOWN, candidates[0].label, novelty, candidates)


def scene(*things, taught=("mug", "bolt"), stamp=0.0, camera="front", **more):
    """Each thing is a label, state or recognition, or a dict of fields with that as `name`."""
    objects = []
    for number, thing in enumerate(things, start=1):
        fields = {"box": Box(0, 0, 10, 10)} | (
            thing if isinstance(thing, dict) else {"name": thing}
        )
        if (seen := fields.pop("name")) in ("unknown", "pending", "untrained"):
            seen = Recognition(State(seen))
        seen = Recognition(State.KNOWN, seen) if isinstance(seen, str) else seen
        seen = replace(seen, attributes=fields.pop("has", {}))
        objects.append(SceneObject(number, recognition=seen, **fields))
    more = {
        "regions": Regions.DETECTIONS,
        "objects": tuple(objects),
        "taught": tuple(taught),
    } | more
    return Scene(ns(stamp), camera, **more)


def monitor_of(*rules, **settings):
    """Each rule is YAML, and is called "it" unless it has a name."""
    parsed = parse_rules([{"name": "it", **yaml.safe_load(rule)} for rule in rules])
    return Monitor(parsed, timeout=2, **settings)


def encoded(image, suffix=".png"):
    return cv2.imencode(suffix, image[..., ::-1])[1].tobytes()


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(image, path.suffix.lower()))
    return path
