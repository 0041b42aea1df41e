"""Whether any lesson is lost when the learner or the panel is killed while it writes."""

import signal
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPException
from itertools import count
from pathlib import Path
from random import Random
from threading import Timer
from typing import Any
from urllib.error import HTTPError
from uuid import uuid4

import numpy as np

from benchmarks.panel_clients import call
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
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
MAX_LIFE_S = 0.15
"""The longest time for which a node writes before it is killed."""

KILLS = Table(
    "kills",
    Column("killed", "{victim}"),
    Column("kills", "{kills:,d}"),
    Column("in the middle of a write", "{during_write:d}"),
    Column("acknowledged changes lost", "{lost:,d} of {acknowledged:,d}"),
)


def measure(run: Run) -> Measurements:
    """Kill each node again and again, and then look for every acknowledged change in the store."""
    random = Random(0)
    with closing(Rig(run.new_folder())) as rig:
        store = rig.folder / "store.db"
        learner = _kill_the_learner(rig, store, run.size(run.options.kills, 2), random)
    with closing(Rig(run.new_folder())) as rig:
        panel = _kill_the_panel(rig, store, run.size(run.options.kills // 10, 2), random)
    return {KILLS: [learner, panel]}


def _kill_the_learner(rig: Rig, store: Path, kills: int, random: Random) -> Row:
    views, numbers, during_write = rig.node.create_publisher(*topics.VIEWS), count(1), 0
    acknowledged: set[str] = set()
    for _ in range(kills):
        rig.start("learner", store=str(store))
        acknowledged.update(_teach_for(random.uniform(0, MAX_LIFE_S), rig, views, numbers))
        rig.stop("learner", signal.SIGKILL)
        during_write += _is_being_written(store)
    with closing(Store(store)) as opened:
        lost = acknowledged - set(opened.labels())
    return "The learner, while it is taught", kills, during_write, len(lost), len(acknowledged)


def _kill_the_panel(rig: Rig, store: Path, kills: int, random: Random) -> Row:
    rig.start("learner", store=str(store))
    acknowledged, during_write = set[int](), 0
    for _ in range(kills):
        address = rig.start_panel()
        label = rig.until(partial(_first_label, address), "the panel to open the store")
        (killer := Timer(random.uniform(0, MAX_LIFE_S), rig.processes["panel"].kill)).start()
        acknowledged.update(_rename_until_killed(address, label))
        killer.join()
        rig.stop("panel", signal.SIGKILL)
        during_write += _is_being_written(store)
    with closing(Store(store)) as opened:
        lost = acknowledged - {entry.id for entry in opened.latest(10**6)}
    return "The panel, while it renames", kills, during_write, len(lost), len(acknowledged)


def _first_label(address: str) -> str | None:
    try:
        return str(call(address, "labels")[0]["label"])
    except HTTPError:  # The learner has not named its store yet.
        return None


def _rename_until_killed(address: str, label: str) -> Iterator[int]:
    """Yield the number of each acknowledged change."""
    while True:
        old_label, label = label, uuid4().hex
        try:
            reply = call(address, "labels/rename", label=old_label, new_label=label)
        except HTTPError:  # The panel has refused, so it is still alive.
            raise
        except (OSError, HTTPException):
            return
        yield reply["undo"]["body"]["lesson"]


def _is_being_written(store: Path) -> bool:
    return Path(f"{store}-journal").exists()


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


def _add_options(parser: ArgumentParser) -> None:
    meaning = "kills of the learner; the panel gets a tenth as many"
    parser.add_argument("--kills", type=int, default=1000, metavar="N", help=meaning)


SUITE = Suite(measure, (KILLS,), add_options=_add_options)
