"""Replay's speed and memory on three clips, against the plain node."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.baselines.plain_node import PlainNode
from benchmarks.datasets import clips, pets09
from benchmarks.embedding import load_backbone
from benchmarks.lessons import teach
from benchmarks.replaying import Replayed, learn_folder
from benchmarks.resources import in_new_process, memory_mib
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.io.inputs import open_recording
from novelty_ros.learning.learner import Learner
from novelty_ros.replay.config import ReplayConfig
from novelty_ros.replay.session import ReplaySession
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Regions

TAUGHT_VIEWS = 5
PLAIN_NODE_STRIDE = 10
"""The plain node treats each frame alone, so every tenth frame is enough to time it."""

SPEED = Table(
    "speed",
    Column("", "{clip}"),
    Column("frames a second", "{fps:.1f}"),
    Column("plain node", "{plain_fps:.2f}"),
    Column("times", "{speed_up:.1f}"),
    Column("p50, p99 of a frame", "{p50_ms:.0f}, {p99_ms:.0f} ms"),
    Column("plain node", "{plain_p50_ms:.0f}, {plain_p99_ms:.0f} ms"),
    Column("peak memory", "{peak_mib:,.0f} MiB"),
    Column("plain node", "{plain_peak_mib:,.0f} MiB"),
)
NAMING = Table(
    "naming",
    Column("people's later boxes with the right name", "{right:.1%}"),
    Column("plain node", "{plain_right:.1%}"),
)


class Playback(NamedTuple):
    """The answers and the costs of one node on one clip."""

    labels: dict[int, dict[Box, str | None]]
    """The label of each box, by frame number from 1."""
    seconds: list[float]
    peak_mib: float


def measure(run: Run) -> Measurements:
    """Play each clip through each node, in a process of its own."""
    rows: list[Row] = []
    flask = in_new_process(learn_folder, run, clips.flask_photos(run), Regions.OBJECTS)
    people = in_new_process(_teach_people, run)
    for clip in (clips.PEOPLE, clips.FLASK, clips.BOX):
        store, boxes = (people, "labelled boxes") if clip == clips.PEOPLE else (flask, "the search")
        both = ours, plain = [in_new_process(play, run, clip, store) for play in (_ours, _plain)]
        fps, plain_fps = (1 / np.mean(playback.seconds) for playback in both)
        times_ms = 1000 * np.ravel([np.percentile(playback.seconds, [50, 99]) for playback in both])
        memory = ours.peak_mib, plain.peak_mib
        rows.append((f"{clip}, {boxes}", fps, plain_fps, fps / plain_fps, *times_ms, *memory))
        if clip == clips.PEOPLE:
            asked = [box for box in _people(run) if not box.taught and box.frame in plain.labels]
            right = [np.mean([p.labels[b.frame].get(b.box) == b.name for b in asked]) for p in both]
    return {SPEED: rows, NAMING: [right]}


class _PersonBox(NamedTuple):
    frame: int
    box: Box
    name: str
    taught: bool


def _people(run: Run) -> Iterator[_PersonBox]:
    seen: Counter[float] = Counter()
    for frame, person, *box in sorted(pets09.labels(run.data)[:, :6].tolist()):
        seen[person] += 1
        yield _PersonBox(int(frame), Box(*box), f"person {person:g}", seen[person] <= TAUGHT_VIEWS)


def _teach_people(run: Run) -> Path:
    backbone, path = load_backbone(run.backbone), run.new_folder() / "store.db"
    taught = [person for person in _people(run) if person.taught]
    examples = [
        backbone.embed(image, [person.box])[0]
        for frame, image in enumerate(clips.images_of(run, clips.PEOPLE), start=1)
        for person in taught
        if person.frame == frame
    ]
    with closing(Store(path)) as store:
        teach(store, [person.name for person in taught], examples, backbone.space)
    return path


def _frames(run: Run, clip: str) -> Iterator[tuple[int, RecordedFrame]]:
    if clip == clips.PEOPLE:
        recording = clips.labelled_people(run)
    else:
        recording = open_recording(clips.path_of(run, clip))
    return enumerate(recording.frames, start=1)


def _ours(run: Run, clip: str, store: Path) -> Playback:
    boxes = str(run.data / pets09.LABELS) if clip == clips.PEOPLE else None
    config = ReplayConfig(clips.path_of(run, clip), store, detections=boxes, backbone=run.backbone)
    labels, seconds = {}, []
    with ReplaySession(config) as session:
        for number, frame in _frames(run, clip):
            began = time.perf_counter()
            scene = Replayed.of(session.stream.process(frame)).scene
            seconds.append(time.perf_counter() - began)
            labels[number] = {found.box: found.recognition.label for found in scene.objects}
    return Playback(labels, seconds, memory_mib(os.getpid(), peak=True))


def _plain(run: Run, clip: str, store: Path) -> Playback:
    with closing(Store(store)) as opened:
        node = PlainNode(Learner(opened).model, detects=clip != clips.PEOPLE, backbone=run.backbone)
    labels, seconds = {}, []
    for number, frame in islice(_frames(run, clip), 0, None, PLAIN_NODE_STRIDE):
        began = time.perf_counter()
        labels[number] = node.process(frame)
        seconds.append(time.perf_counter() - began)
    return Playback(labels, seconds, memory_mib(os.getpid(), peak=True))


SUITE = Suite(measure, (SPEED, NAMING), datasets=("pets09",), tuned=clips.CLIP_TUNING)
