"""The nodes on a store of 1,000 labels, with 10,000 examples and with 100,000."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.datasets import coco128
from benchmarks.embedding import load_backbone
from benchmarks.resources import memory_mib
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from demo.rig import Rig
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.target import Target
from novelty_ros.models.backbone import Backbone
from novelty_ros.ros import topics
from novelty_ros.ros.teach_client import teach_request
from novelty_ros.store.lessons import Store
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.embeddings import View

CROP_BYTES = 25_000
FRAME_PERIOD_S = 0.1

COSTS = Table(
    "costs",
    Column("examples", "{examples:,d}"),
    Column("file", "{file_gib:.1f} GiB"),
    Column("start-up", "{start_up_s:.3g} s"),
    Column("learner's peak memory", "{peak_mib:,.0f} MiB"),
    Column("a lesson", "{lesson_s:.2f} s"),
    Column(
        "from `teach` to a scene with the label", "{effect_s:.2f} s, at most {max_effect_s:.2f}"
    ),
    Column("undo", "{undo_s:.1f} s"),
)


def measure(run: Run) -> Measurements:
    """Fill each store, and teach 20 photos to the nodes that use it."""
    photos = [photo for photo, _ in islice(coco128.load(run.data), run.size(20, 1))]
    labels = run.size(1000, 10)
    rows: list[Row] = []
    for examples_per_label in run.size((10, 100), (2,)):
        store = run.new_folder() / "store.db"
        fill(store, labels, examples_per_label, load_backbone(run.backbone))
        size_gib = store.stat().st_size / 2**30
        rows.append((labels * examples_per_label, size_gib, *_costs(run, store, photos)))
        store.unlink()
    return {COSTS: rows}


def fill(path: Path, labels: int, examples_per_label: int, backbone: Backbone) -> None:
    """Add one lesson for each example, with a random embedding and crop of the real sizes."""
    random = np.random.default_rng(0)
    means = random.normal(size=(labels, backbone.dimensions))
    with closing(Store(path)) as store:
        for _ in range(examples_per_label):
            embeddings = (means + 0.5 * random.normal(size=means.shape)).astype(np.float32)
            embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
            with store.transaction(writes=True):
                for label, embedding in enumerate(embeddings):
                    view = View(embedding, random.bytes(CROP_BYTES))
                    store.add(f"part {label}", [view], backbone.space, 0)


def _costs(run: Run, store: Path, photos: list[Pixels]) -> Row:
    with closing(Rig(store.parent)) as rig:
        models, began = rig.listen(topics.MODEL, keep=1), time.monotonic()
        rig.start("learner", store=str(store))
        rig.until(lambda: models, "the model", timeout=300)
        start_up_s = time.monotonic() - began
        rig.start("perception", regions="frame", backbone=run.backbone)
        scenes = rig.listen(topics.SCENE, keep=1)
        rig.plug_in_camera()
        _show_until(rig, photos[0], lambda: scenes and scenes[-1].taught)
        times = [_lesson(rig, scenes, photo, f"photo {n}") for n, photo in enumerate(photos)]
        peak_mib, began = memory_mib(rig.processes["learner"].pid, peak=True), time.monotonic()
        reply = rig.call(rig.node.create_client(*topics.UNDO), topics.UNDO.type.Request(lesson=1))
        undo_s = time.monotonic() - began
    assert reply.success, reply.message
    replied, shown = np.transpose(times)
    return start_up_s, peak_mib, np.median(replied), np.median(shown), shown.max(), undo_s


def _lesson(rig: Rig, scenes: Sequence[Any], photo: Pixels, label: str) -> tuple[float, float]:
    """Return the seconds from the call to its reply, and to the first scene with the label."""
    settled = time.monotonic() + 1.5
    began = _show_until(rig, photo, lambda: time.monotonic() > settled)
    reply = rig.teacher.call_async(teach_request(label, Target(scenes[-1].objects[0].id)))
    # The caller and the camera share this process. A frame that is sent at once can overwrite the
    # request in Fast DDS's shared memory, and the request is then sent again up to 3 s later.
    rig.spin(FRAME_PERIOD_S / 2)
    replied = _show_until(rig, photo, reply.done)
    assert reply.result().success, reply.result().message
    shown = _show_until(rig, photo, lambda: scenes[-1].objects[0].label == label)
    return replied - began, shown - began


def _show_until(rig: Rig, photo: Pixels, happened: Callable[[], object]) -> float:
    """Send a photo at 10 Hz until something has happened, and return the time then."""
    deadline = time.monotonic() + 30
    while not happened():
        if time.monotonic() > deadline:
            raise NoveltyError(f"gave up waiting. The learner said:\n{rig.log('learner')}")
        rig.show(photo)
        next_frame = time.monotonic() + FRAME_PERIOD_S
        while time.monotonic() < next_frame and not happened():
            rig.spin(0.002)
    return time.monotonic()


SUITE = Suite(measure, (COSTS,), datasets=("coco128",), tuned=coco128.TUNING)
