"""Whole replays, with given boxes and with the search, against the plain node."""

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
from benchmarks.commands import Cost, whole_replay
from benchmarks.datasets import clips, pets09
from benchmarks.embedding import load_backbone
from benchmarks.lessons import teach
from benchmarks.replaying import learn_folder
from benchmarks.resources import in_new_process, memory_mib
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.io.inputs import open_recording
from novelty_ros.learning.learner import Learner
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Regions

TAUGHT_VIEWS = 5
PLAIN_NODE_STRIDES = {clips.PEOPLE: 10, clips.FLASK: 40}
"""The plain node treats each frame alone, so it is timed on one frame in so many."""

SPEED = Table(
    "speed",
    Column("", "{clip}"),
    Column("frames", "{frames:d}"),
    Column("seconds", "{seconds:.1f}"),
    Column("plain node", "{plain_s:.0f}"),
    Column("times as fast", "{speed_up:.1f}"),
    Column("in processor time", "{processor_speed_up:.1f}"),
    Column("peak memory", "{peak_mib:,.0f} MiB"),
    Column("plain node", "{plain_peak_mib:,.0f} MiB"),
)
NAMING = Table(
    "naming",
    Column("people's later boxes with the right name", "{right:.1%}"),
    Column("plain node", "{plain_right:.1%}"),
)

Labels = dict[int, dict[Box, str | None]]
"""The label of each box, by frame number from 1."""


def measure(run: Run) -> Measurements:
    """Play each clip through each node, in a process of its own."""
    rows: list[Row] = []
    flask = in_new_process(learn_folder, run, clips.flask_photos(run), Regions.OBJECTS)
    people = in_new_process(_teach_people, run)
    for clip in PLAIN_NODE_STRIDES:
        store, boxes = (people, "labelled boxes") if clip == clips.PEOPLE else (flask, "the search")
        ours, labels = _ours(run, clip, store)
        plain, plain_labels = in_new_process(_plain, run, clip, store, len(labels))
        times = ours.seconds, plain.seconds, *np.divide(plain, ours)[:2]
        rows.append((f"{clip}, {boxes}", len(labels), *times, ours.peak_mib, plain.peak_mib))
        if clip == clips.PEOPLE:
            asked = [box for box in _people(run) if not box.taught and box.frame in plain_labels]
            right = [
                np.mean([given[box.frame].get(box.box) == box.name for box in asked])
                for given in (labels, plain_labels)
            ]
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


def _ours(run: Run, clip: str, store: Path) -> tuple[Cost, Labels]:
    given = ["--detections", run.data / pets09.LABELS, "--fps", pets09.FPS]
    options = ["--store", store, *(given if clip == clips.PEOPLE else [])]
    cost, frames = whole_replay(run, clips.path_of(run, clip), *options)
    return cost, {
        number: {Box(*found["box"]): found["label"] for found in frame["objects"]}
        for number, frame in enumerate(frames, start=1)
    }


def _plain(run: Run, clip: str, store: Path, frame_count: int) -> tuple[Cost, Labels]:
    """Return what all the frames would cost, without start-up and decoding, and some labels."""
    detects = clip != clips.PEOPLE
    with closing(Store(store)) as opened:
        node = PlainNode(Learner(opened).model, detects=detects, backbone=run.backbone)
    recording = open_recording(clips.path_of(run, clip)) if detects else clips.labelled_people(run)
    labels, times = {}, []
    for number, frame in islice(enumerate(recording.frames, 1), 0, None, PLAIN_NODE_STRIDES[clip]):
        began = time.perf_counter(), time.process_time()
        labels[number] = node.process(frame)
        times.append(np.subtract((time.perf_counter(), time.process_time()), began))
    seconds, processor_s = frame_count * np.mean(times, axis=0)
    return Cost(seconds, processor_s, memory_mib(os.getpid(), peak=True)), labels


SUITE = Suite(measure, (SPEED, NAMING), datasets=("pets09",), tuned=clips.CLIP_TUNING)
