"""`pip install`, into a venv that has no ROS."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from packaging.requirements import Requirement
from samples import SMALL_BACKBONE
from waiting import until

OPTIONS = "--store", "lessons.db", "--backbone", SMALL_BACKBONE
# In one process, since each takes seconds to load torch.
THE_REST = f"""
from importlib.util import find_spec
from novelty_ros.cli import main
from novelty_ros.recogniser import Recogniser

assert not find_spec("rclpy")
replay = "replay new --out report --regions frame --rules rules.yaml --fps 0.1 --record"
for command in ("classify new --json", replay):
    try:
        main([*command.split(), *{OPTIONS}])
    except SystemExit as end:
        assert end.code == 0, command
with Recogniser("lessons.db", backbone="{SMALL_BACKBONE}") as robot:
    robot.teach("box", "new/2.png")
    print(robot.classify("new/2.png").label)
"""


def needed_by(name, extras=()):
    for wanted in map(Requirement, distribution(name).requires or ()):
        if any(not wanted.marker or wanted.marker.evaluate({"extra": e}) for e in ("", *extras)):
            yield wanted.name, tuple(wanted.extras)


def lend_dependencies(site):
    """Link in what setup.py asks for and no more, since to install torch again takes minutes."""
    waiting, lent = set(needed_by("novelty_ros")), set()
    while waiting:
        lent.add(wanted := waiting.pop())
        waiting |= set(needed_by(*wanted)) - lent
        found = distribution(wanted[0])
        for top in {file.parts[0] for file in found.files or ()} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(found.locate_file(top))


def label_in_the_panel(novelty, bare):
    command = [novelty, "serve", "photos/flask", "--regions", "frame", "--port", "0", *OPTIONS]

    def label():
        with suppress(HTTPError), urlopen(f"{address}api/scene") as reply:
            return next((found["label"] for found in json.load(reply)["objects"]), None)

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **bare) as server:
        try:
            with urlopen(address := server.stdout.readline().strip()) as page:
                assert b"main.js" in page.read()
            return until(label, "a label in the panel")
        finally:
            server.terminate()


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_main_job_runs_with_no_ros(way, run, checkout, elsewhere, tmp_path):
    ours = ("PYTHONPATH", "AMENT_PREFIX_PATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV")
    bare = {"env": {k: v for k, v in os.environ.items() if k not in ours}, "cwd": elsewhere}
    run(sys.executable, "-m", "venv", "--without-pip", venv := tmp_path / "venv")
    lend_dependencies(next(venv.glob("lib/*/site-packages")))
    source = f"git+{checkout.as_uri()}"
    if way == "wheel":  # By way of the source archive, so that it is tried too.
        run(sys.executable, "-m", "build", checkout, "--outdir", tmp_path / "dist", **bare)
        (source,) = (tmp_path / "dist").glob("*.whl")
    run(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", source, **bare)

    page = [
        {file.name for file in root.glob("**/novelty_ros/panel/page/*")}
        for root in (venv, checkout)
    ]
    assert page[0] == page[1] != set()
    run(venv / "bin/novelty", "learn", "photos", *OPTIONS, **bare)
    assert label_in_the_panel(venv / "bin/novelty", bare) == "flask"
    *seen, taught = run(venv / "bin/python", "-c", THE_REST, **bare).stdout.splitlines()
    assert ([json.loads(line)["label"] for line in seen], taught) == (["flask", None], "box")
    lines = Path(elsewhere, "report/scenes.jsonl").read_text().splitlines()
    assert [json.loads(line)["verdicts"][0]["state"] for line in lines] == ["ok", "violated"]
