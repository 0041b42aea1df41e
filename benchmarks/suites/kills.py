"""Whether any lesson is lost when the learner node is killed while it is being taught."""

import signal
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table
from demo.rig import Rig
from novelty_ros.errors import NoveltyError
from novelty_ros.learning.target import Target
from novelty_ros.ros import topics
from novelty_ros.ros.support.learner_messages import sighting_message
from novelty_ros.ros.teach_client import teach_request
from novelty_ros.store.lessons import Store
from novelty_ros.types.embeddings import EmbeddingSpace, Sighting, View

SPACE = EmbeddingSpace("00", 224, "made up", "none", 1.0)
CROP_BYTES = 25_000

KILLS = Table(
    "kills",
    Column("kills", "{kills:d}"),
    Column("in the middle of a write", "{during_write:d}"),
    Column("acknowledged lessons lost", "{lost:,d} of {acknowledged:,d}"),
)


def measure(run: Run) -> Measurements:
    """Kill the learner 200 times, and then look for every acknowledged lesson in its store."""
    kills, random, numbers, during_write = run.size(200, 2), Random(0), count(1), 0
    acknowledged: set[str] = set()
    with closing(Rig(run.new_folder())) as rig:
        store, views = rig.folder / "store.db", rig.node.create_publisher(*topics.VIEWS)
        for _ in range(kills):
            rig.start("learner", store=str(store))
            acknowledged.update(_teach_for(random.uniform(0, 0.15), rig, views, numbers))
            rig.stop("learner", signal.SIGKILL)
            during_write += Path(f"{store}-journal").exists()
    with closing(Store(store)) as opened:
        lost = acknowledged - set(opened.labels())
    return {KILLS: [(kills, during_write, len(lost), len(acknowledged))]}


def _teach_for(seconds: float, rig: Rig, views: Any, numbers: Iterator[int]) -> list[str]:
    """Teach until some time after the first acknowledgement. Return the acknowledged labels."""
    acknowledged: list[str] = []
    end = time.monotonic() + 60
    while time.monotonic() < end:
        number = next(numbers)
        views.publish(sighting_message(_sighting(number)))
        reply = rig.teacher.call_async(teach_request(str(number), Target(number), force=True))
        deadline = end if acknowledged else time.monotonic() + 0.3
        while not reply.done() and time.monotonic() < deadline:
            rig.spin(0.0005)
        if reply.done() and reply.result().success:
            end = end if acknowledged else time.monotonic() + seconds
            acknowledged.append(str(number))
    if not acknowledged:
        raise NoveltyError(f"the learner acknowledged nothing:\n{rig.log('learner')}")
    return acknowledged


def _sighting(number: int) -> Sighting:
    random = np.random.default_rng(number)
    embedding = random.normal(size=64).astype(np.float32)
    jpeg = b"\xff\xd8%b\xff\xd9" % random.bytes(CROP_BYTES)
    view = View(embedding / np.linalg.norm(embedding), jpeg)
    return Sighting(number, "camera", "run", SPACE, {number: view}, number)


SUITE = Suite(measure, (KILLS,))
