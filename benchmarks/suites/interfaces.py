"""The time that each command, the Python API and the nodes take, on small and large inputs."""

import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import yaml

from benchmarks.commands import cost_of
from benchmarks.datasets import clips, eth80, scenes
from benchmarks.datasets.images import save_image
from benchmarks.embedding import load_backbone
from benchmarks.replaying import NOVELTY
from benchmarks.resources import processor_seconds
from benchmarks.suite import ROOT, Run, Suite
from benchmarks.suites.large_store import fill
from benchmarks.tables import Column, Measurements, Row, Table
from demo.rig import Rig
from novelty_ros.io.decoding import decode_file
from novelty_ros.ros import topics

Command = tuple[str, list[object]]
"""A row's name, and the arguments of `novelty`."""

PYTHON_API = """
import sys
from novelty_ros import Recogniser
with Recogniser(sys.argv[1], backbone=sys.argv[2]) as robot:
    robot.teach("thing", sys.argv[3], force=True)
    robot.classify(sys.argv[3])
    robot.find(sys.argv[3])
"""

COSTS = Table(
    "costs",
    Column("", "{work}"),
    Column("seconds", "{seconds:.1f}"),
    Column("processor time", "{processor_s:.1f} s"),
)
ONE_PICTURE = Table(
    "one_picture",
    Column("processor time of `novelty classify` for one picture", "{processor_s:.2f} s"),
    Column("last release", "{release_s:.2f} s"),
    Column("share", "{share:.2f}"),
)


class Inputs:
    """The files that the commands read. A smoke run has fewer, whatever the rows' names say."""

    def __init__(self, run: Run) -> None:
        folder, split = run.new_folder(), scenes.load(run.data, "snacks")
        self.photo = split.test[0].path
        self.large_photo = folder / "large.jpg"
        save_image(self.large_photo, np.asarray(cv2.resize(decode_file(self.photo), (6000, 4000))))

        self.few, self.many = folder / "few", folder / "many"
        views = [eth80.side_view(one) for one in eth80.objects_of(eth80.load(run.data))]
        for pictures, count in [(self.few, 2), (self.many, run.size(50, 3))]:
            for view in views[:count]:
                save_image(pictures / eth80.name_of(view) / "0.png", decode_file(view))

        self.teach, self.test = folder / "teach.json", folder / "test.json"
        scenes.write_coco(self.teach, split.teach[:2])
        scenes.write_coco(self.test, split.test[:3])

        self.rules = folder / "rules.yaml"
        rules = [{"name": f"{n}", "count": {"state": "unknown", "max": n}} for n in range(100)]
        self.rules.write_text(yaml.safe_dump({"rules": rules}))

        self.large_store = folder / "large.db"
        fill(self.large_store, run.size(500, 3), 10, load_backbone(run.backbone))

        self.crowd, self.clip = folder / "crowd.txt", folder / "clip.avi"
        frames = run.size(100, 3)
        video = cv2.VideoWriter(str(self.clip), cv2.VideoWriter.fourcc(*"MJPG"), 10, (1920, 1080))
        for image in islice(clips.images_of(run, clips.PEOPLE), frames):
            video.write(cv2.resize(image[..., ::-1], (1920, 1080)))
        video.release()
        boxes = [(n + 1, -1, 90 * x, 20, 80, 80) for n in range(frames) for x in range(20)]
        np.savetxt(self.crowd, boxes, "%d", ",")


def measure(run: Run) -> Measurements:
    """Run each command once, in a process of its own."""
    inputs, store = Inputs(run), run.new_folder() / "store.db"
    commands = [*_with_networks(run, inputs, store), *_without_networks(run, inputs, store)]
    rows: list[Row] = [(name, *cost_of([*NOVELTY, *words])[:2]) for name, words in commands]
    api = [sys.executable, "-c", PYTHON_API, run.scratch / "api.db", run.backbone, inputs.photo]
    rows.append(("Python: `teach`, `classify` and `find`, one photo", *cost_of(api)[:2]))
    rows += [_serve(run, inputs, store), *_nodes(run, inputs, store)]

    ours = _one_picture(run, inputs, ROOT)
    release = _one_picture(run, inputs, run.options.release) if run.options.release else np.nan
    return {COSTS: rows, ONE_PICTURE: [(ours, release, ours / release)]}


def _with_networks(run: Run, inputs: Inputs, store: Path) -> Iterator[Command]:
    crops, objects = ["--store", run.scratch / "crops.db"], ["--store", store]
    search = ["--regions", "objects", *objects]
    replay = [
        "replay",
        inputs.clip,
        "--detections",
        inputs.crowd,
        "--out",
        run.new_folder(),
        *crops,
    ]
    commands: dict[str, list[object]] = {
        "`learn`, 50 whole pictures": ["learn", inputs.many, *crops],
        "`learn`, 2 photos with boxes": ["learn", inputs.teach, *objects],
        "`classify`, 24 megapixels": ["classify", inputs.large_photo, *crops],
        "`classify`, 5,000 examples": ["classify", inputs.photo, "--store", inputs.large_store],
        "`classify --regions objects`, one photo": ["classify", inputs.photo, *search],
        "`classify --regions objects`, 24 megapixels": ["classify", inputs.large_photo, *search],
        "`evaluate`, 3 photos": ["evaluate", inputs.test, "--out", run.new_folder(), *objects],
        "`replay`, 100 frames of 1080p with 20 boxes": replay,
        "`replay`, the same with `--no-video`": [*replay, "--no-video"],
    }
    for name, words in commands.items():
        yield name, [*words, "--backbone", run.backbone]


def _without_networks(run: Run, inputs: Inputs, store: Path) -> Iterator[Command]:
    yield "`--help`", ["--help"]
    yield "`rules check`, 100 rules", ["rules", "check", inputs.rules, "--store", store]
    yield "`store list`, 2 photos", ["store", "list", "--store", store]
    folder, large = run.new_folder(), ["--store", inputs.large_store]
    commands: list[list[object]] = [
        ["list", *large],
        ["audit", *large],
        ["backup", folder / "backup.db", *large],
        ["merge", inputs.large_store, "--store", folder / "merged.db"],
        ["rename", "part 1", "bolt", *large],
        ["undo", *large],
    ]
    for words in commands:
        yield f"`store {words[0]}`, 5,000 examples", ["store", *words]


def _serve(run: Run, inputs: Inputs, store: Path) -> Row:
    options = [inputs.clip, "--store", store, "--port", 0, "--backbone", run.backbone]
    command, began = [*NOVELTY, "serve", *map(str, options)], time.perf_counter()
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as server:
        assert server.stdout
        assert server.stdout.readline(), "`novelty serve` printed no address"
        cost = time.perf_counter() - began, processor_seconds(server.pid)
        server.kill()
    return "`serve`, until its page is up", *cost


def _nodes(run: Run, inputs: Inputs, store: Path) -> Iterator[Row]:
    """Start one node after the other, and wait for the first message of each."""
    with closing(Rig(run.new_folder())) as rig:
        for name, topic, parameters in [
            ("learner", topics.MODEL, {"store": str(store)}),
            ("perception", topics.SCENE, {"backbone": run.backbone}),
            ("monitor", topics.VERDICTS, {"rules": str(inputs.rules)}),
        ]:
            messages, began = rig.listen(topic), time.perf_counter()
            rig.start(name, **parameters)
            if name == "perception":
                rig.plug_in_camera()
                rig.show(decode_file(inputs.photo))
            rig.until(messages.__len__, f"the first message of the {name}")
            cost = time.perf_counter() - began, processor_seconds(rig.processes[name].pid)
            yield f"The {name} node, until its first `{topic.name}`", *cost


def _one_picture(run: Run, inputs: Inputs, checkout: Path) -> float:
    """Return the least processor time of three runs, with a store that the same code has made."""
    options = ["--store", run.new_folder() / "store.db", "--backbone", run.backbone]
    cost_of([*NOVELTY, "learn", inputs.few, *options], checkout)
    classify = [*NOVELTY, "classify", inputs.photo, *options]
    return min(cost_of(classify, checkout).processor_s for _ in range(run.size(3, 1)))


def _add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--release", type=Path, help="a checkout of the last release, to compare")


SUITE = Suite(
    measure,
    (COSTS, ONE_PICTURE),
    datasets=(*eth80.FOLDERS, scenes.FOLDER),
    add_options=_add_options,
)
