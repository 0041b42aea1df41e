"""Runs the `novelty` command as a user does, and measures its cost from start to exit."""

import json
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from benchmarks.replaying import NOVELTY
from benchmarks.suite import ROOT, Run
from novelty_ros.errors import NoveltyError
from novelty_ros.replay.report import SCENES


class Cost(NamedTuple):
    """What a process has taken. Processor time is summed over its threads."""

    seconds: float
    processor_s: float
    peak_mib: float
    """Linux starts this at the size of the parent process."""


def cost_of(command: Sequence[object], checkout: Path = ROOT) -> Cost:
    """Run a program to its end. Python imports the package from the folder `checkout`."""
    with TemporaryFile("w+") as output:
        began, words = time.perf_counter(), list(map(str, command))
        process = subprocess.Popen(words, cwd=checkout, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, status
        if status:
            output.seek(0)
            raise NoveltyError(f"{' '.join(words)} failed:\n{output.read()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def whole_replay(run: Run, clip: Path, *options: object) -> tuple[Cost, list[dict[str, Any]]]:
    """Run `novelty replay --no-video`. Return its cost, and the lines of its scenes.jsonl."""
    out = run.new_folder()
    given = ["--out", out, "--backbone", run.backbone, "--no-video", *options]
    cost = cost_of([*NOVELTY, "replay", clip, *given])
    return cost, list(map(json.loads, (out / SCENES).read_text().splitlines()))
