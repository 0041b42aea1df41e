"""The time and the memory of `novelty replay` on a bag, and on one ten times as long."""

import os
import subprocess
import time
from pathlib import Path

from benchmarks.datasets import clips, story
from benchmarks.replaying import NOVELTY, learn_folder
from benchmarks.resources import in_new_process
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.errors import NoveltyError
from novelty_ros.types.scene import Regions

COSTS = Table(
    "costs",
    Column("bag", "{bag_s:d} s"),
    Column("seconds", "{total_s:.1f}"),
    Column("without loading", "{playing_s:.1f}"),
    Column("peak memory", "{peak_mib:,.0f} MiB"),
)


def measure(run: Run) -> Measurements:
    """Replay both bags with the whole report."""
    # A child's peak memory starts at its parent's, so this process must not load the networks.
    store = in_new_process(learn_folder, run, clips.flask_photos(run), Regions.OBJECTS)
    rows = [
        (story.SECONDS * repeats, *_replay_costs(run, story.write_bag(run, repeats), store))
        for repeats in (1, run.size(10, 2))
    ]
    return {COSTS: rows}


def _replay_costs(run: Run, bag: Path, store: Path) -> Row:
    report, began = run.new_folder() / "report", time.monotonic()
    options = ["--store", str(store), "--out", str(report), "--backbone", run.backbone]
    process = subprocess.Popen([*NOVELTY, "replay", str(bag), *options])
    # The report's folder is made when the networks have been loaded.
    while not report.exists():
        if process.poll() is not None:
            raise NoveltyError("`novelty replay` ended before its first frame")
        time.sleep(0.01)
    loaded = time.monotonic()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise NoveltyError("`novelty replay` failed")
    return time.monotonic() - began, time.monotonic() - loaded, usage.ru_maxrss / 1024


SUITE = Suite(measure, (COSTS,), tuned=clips.CLIP_TUNING)
