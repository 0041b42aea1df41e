"""The monitor node's processor time for one large message, from DDS to DDS."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from benchmarks.resources import processor_seconds
from benchmarks.suite import Run, Suite
from benchmarks.suites.rule_cost import KINDS, random_rule, random_scene
from benchmarks.tables import Column, Measurements, Table
from demo.rig import Rig
from novelty_ros.io.messages import Fields, header_fields
from novelty_ros.io.messages.scenes import scene_fields
from novelty_ros.io.messages.vision import detections_fields
from novelty_ros.ros import topics
from novelty_ros.ros.support.messages import send
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Candidate, Recognition, Regions, Scene, SceneObject, State
from novelty_ros.types.time import SECOND, read_stamp

FPS = 30
LABELS = "person", "car", "cart"
DETECTOR = topics.DETECTIONS._replace(name="detector")

COST = Table(
    "cost",
    Column("one message", "{case}"),
    Column("processor time", "{time_ms:.1f} ms"),
    Column("release f2d250c", "{release_ms:.1f} ms"),
    Column("ratio", "{ratio:.2f}"),
)


class Case(NamedTuple):
    """A stream of messages, and the rules that judge it."""

    topic: topics.Topic
    fields: Callable[[Scene, Fields], Fields]
    scenes: Iterator[Scene]
    rules: list[dict[str, Any]]


def cases(boxes: int) -> dict[str, Case]:
    """Return the cases by name. The first has so many boxes."""
    crowd = [
        {"name": "few", "count": {"detected": "person", "max": 500}},
        {"name": "slow", "velocity": {"detected": "person", "max": 500, "unit": "px/s"}},
    ]
    detected = Case(DETECTOR, detections_fields, _crowd(boxes), crowd)
    return {
        "1,000 tracked boxes; a count and a speed limit": detected,
        "100 objects; 100 rules of seven kinds, with a zone each": _zoned(KINDS),
        "100 objects; 100 counts, with a zone each": _zoned(["count"]),
    }


def measure(run: Run) -> Measurements:
    """Time this monitor on each case, and the release's if its sources are given."""
    rows = []
    for name, case in cases(run.size(1000, 10)).items():
        ours, *theirs = _milliseconds(run, case)
        release = theirs[0] if theirs else np.nan
        rows.append((name, ours, release, ours / release))
    return {COST: rows}


def _zoned(kinds: Sequence[str]) -> Case:
    """Return rules whose zones hold about a quarter of the objects, whose labels are uncertain."""
    random = np.random.default_rng(0)
    rules = [
        random_rule(number, kind, random)
        | {"zone": [*random.integers(50, 400, 2).tolist(), 250, 250]}
        for number, kind in enumerate(islice(cycle(kinds), 100))
    ]
    scenes = (random_scene(number, random, 100) for number in count(1))
    return Case(topics.SCENE, scene_fields, scenes, rules)


def _milliseconds(run: Run, case: Case) -> list[float]:
    """Return the time of this monitor and of the release's, which get the same messages at once.

    Each message waits for the verdicts on the one before. The first second only fills the tracks.
    """
    monitors = {"ours": None} | ({"release": run.options.release} if run.options.release else {})
    with closing(Rig(run.new_folder())) as rig:
        (rules := rig.folder / "rules.yaml").write_text(yaml.safe_dump({"rules": case.rules}))
        publisher, readings = rig.node.create_publisher(*case.topic), []
        settings: dict[str, Any] = {"rules": str(rules), "timeout": 60.0}
        settings |= {"detections": DETECTOR.name} if case.topic is DETECTOR else {}
        remap = [f"{case.topic.name}:={publisher.topic_name}"]
        for name, sources in monitors.items():
            rig.start("monitor", before=_launcher(sources), below=name, remap=remap, **settings)
        heard = [rig.listen(topics.VERDICTS.under(name), keep=1) for name in monitors]
        rig.until(lambda: all(heard) and publisher.get_subscription_count() == len(heard), "nodes")
        rig.spin(1)
        warm_up, timed = run.size((FPS, 2 * FPS), (3, 1))
        for scene in islice(case.scenes, warm_up + timed):
            send(publisher, case.fields(scene, header_fields(scene.stamp)))
            rig.until(partial(_have_judged, heard, scene.stamp), "the verdicts")
            readings.append([processor_seconds(process.pid) for process in rig.processes.values()])
        scores = [verdict.score for (message,) in heard for verdict in message.verdicts]
        assert not np.isnan(scores).any(), "a rule could not be judged"
    return list(1000 * np.subtract(readings[-1], readings[warm_up - 1]) / timed)


def _have_judged(heard: Iterable[Sequence[Any]], stamp: int) -> bool:
    return all(read_stamp(messages[-1].header.stamp) == stamp for messages in heard)


def _launcher(release: Path | None) -> list[str]:
    """Return what goes before the node's command. The rig's check of every field is turned off."""
    command = ["env", "-u", "ROS_PYTHON_CHECK_FIELDS"]
    if not release:
        return command
    sources = f"PYTHONPATH={release.resolve()}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"
    return [*command, sources, sys.executable, str(release / "scripts/monitor")]


def _crowd(objects: int) -> Iterator[Scene]:
    """Yield the scenes of a 1080p camera, in which the objects move steadily with some noise."""
    random = np.random.default_rng(0)
    starts, speeds = (
        random.uniform(0, [1850, 1000], (objects, 2)),
        random.normal(0, 30, (objects, 2)),
    )
    for frame in count():
        corners = starts + speeds * frame / FPS + random.normal(0, 1, starts.shape)
        found = []
        for number, (left, top) in enumerate(corners.tolist()):
            label = LABELS[number % 3]
            recognition = Recognition(State.KNOWN, label, 0.1, (Candidate(label, 0.9),))
            found.append(SceneObject(number + 1, Box(left, top, 40, 80), recognition))
        stamp = SECOND + frame * SECOND // FPS
        yield Scene(stamp, "camera", Regions.DETECTIONS, tuple(found), LABELS)


def _add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--release", type=Path, help="a checkout of f2d250c to compare with")


SUITE = Suite(measure, (COST,), add_options=_add_options)
