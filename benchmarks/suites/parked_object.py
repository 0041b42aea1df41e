"""The speed that a parked object seems to have, from a robot that drives and turns.

An integration test draws and plays this scene, so the suite runs it and reads its figures.
"""

import re
import subprocess
import sys

from benchmarks.suite import ROOT, Run, Suite
from benchmarks.tables import Column, Measurements, Table
from novelty_ros.errors import NoveltyError

TEST = "test/integration/test_locating.py"
FIGURES = re.compile(r"(\d+) of (\d+) frames have a speed, the highest ([\d.]+) m/s")

SPEEDS = Table(
    "speeds",
    Column("frames with a speed", "{with_speed:d} of {frames:d}"),
    Column("the highest speed", "{max_m_per_s:.3f} m/s"),
)


def measure(_: Run) -> Measurements:
    """Run the test, whose scene is the same in a smoke run."""
    command = [sys.executable, "-m", "pytest", TEST, "-k", "parked", "-rP"]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    if not (found := FIGURES.search(output)):
        raise NoveltyError(f"the test gave no figures:\n{output}")
    return {SPEEDS: [(int(found[1]), int(found[2]), float(found[3]))]}


SUITE = Suite(measure, (SPEEDS,))
