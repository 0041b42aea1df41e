"""docs/tutorials/bag-as-a-test.md, on the sample clips."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from rclpy.serialization import deserialize_message
from rosbags.highlevel import AnyReader

from novelty_ros.io.decoding import decode_file, decode_message
from novelty_ros.io.inputs import open_recording
from novelty_ros.ros import topics
from novelty_ros.testing import assert_replay

GUIDE = (Path(__file__).parents[2] / "docs/tutorials/bag-as-a-test.md").read_text()
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", GUIDE, re.S)
_, DRAFT, EXPECT, PYTEST = (
    shlex.split(text, comments=True)[1:] for kind, text in BLOCKS if kind == "sh"
)


@pytest.fixture(autouse=True)
def project(story, tmp_path, monkeypatch):
    shutil.copytree(story, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for _, text in BLOCKS:
        if named := re.match(r"# (\S+)\n", text):
            Path(named[1]).write_text(text)


def test_a_good_run_passes_its_draft_and_leaves_a_report(novelty):
    assert novelty(*DRAFT, "--record")[0] == 0
    assert open_recording(Path("report/replay.webm")).length == 99
    assert decode_file(Path("report/timeline.png")).std() > 10
    lines = Path("report/scenes.jsonl").read_text().splitlines()

    kinds = {f"/{t.name}": t.type for t in vars(topics).values() if isinstance(t, topics.Topic)}
    with AnyReader([Path("report/novelty_bag")]) as bag:
        heard = {connection.topic: [] for connection in bag.connections}
        for connection, _, data in bag.messages():
            heard[connection.topic].append(deserialize_message(data, kinds[connection.topic]))
    labels = [json.loads(line)["objects"][0]["label"] or "" for line in lines]
    assert [scene.objects[0].label for scene in heard["/novelty/scene"]] == labels
    assert [event.state for event in heard["/novelty/events"]] == ["violated", "ok"]
    assert decode_message(heard["/novelty/overlay/compressed"][0]).shape == (480, 640, 3)
    assert [len(heard[f"/novelty/{name}"]) for name in ("unknowns", "markers")] == [1, 50]

    status, printed, _ = novelty(*EXPECT[:-1], "draft.yaml", "--no-video")
    assert (status, printed.count("ok: ") >= 5) == (0, True)
    left = {file.name for file in Path("report").iterdir()}
    assert left == {"junit.xml", "scenes.jsonl", "timeline.png", "unknowns.jpg"}


def test_the_scenario_passes_alike_in_a_busy_process_and_spares_the_store(novelty, tmp_path):
    before = Path("lessons.db").read_bytes()
    (scratch := tmp_path / "tmp").mkdir()
    elsewhere = os.environ | {"PYTHONHASHSEED": "1", "TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, "-m", "pytest", *PYTEST], env=elsewhere) as other:
        status, printed, _ = novelty(*EXPECT)
    assert (status, printed.count("ok: "), other.returncode) == (0, 6, 0), printed
    (theirs,) = scratch.glob("novelty*")
    assert (theirs / "scenes.jsonl").read_bytes() == Path("report/scenes.jsonl").read_bytes()
    suite = ElementTree.parse("report/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("6", "0")
    assert Path("lessons.db").read_bytes() == before


def test_a_wrong_store_fails_as_the_guide_shows(novelty):
    rename, undo = (command.split() for command in re.findall(r"`novelty (store [ru].*?)`", GUIDE))
    assert novelty(*rename)[0] == 0
    status, printed, _ = novelty(*EXPECT, "--no-video")
    assert (status, dict(BLOCKS)["text"] in printed) == (1, True), printed
    assert decode_file(Path("report/miss-2.jpg")).shape == (480, 640, 3)
    assert len(ElementTree.parse("report/junit.xml").findall(".//failure")) == 2

    Path("report/miss-2024-line3.jpg").touch()
    assert novelty(*EXPECT, "--topic", "/missing")[0] == 1
    assert [file.name for file in Path("report").glob("[jm]*")] == ["miss-2024-line3.jpg"]
    assert novelty(*undo)[0] == 0
    assert novelty("store", "list", "--store", "lessons.db")[1].startswith("flask: 3 examples")


def test_a_wrong_rule_fails_with_its_verdict():
    Path("rules.yaml").write_text(Path("rules.yaml").read_text().replace("max: 0", "max: 1"))
    Path("params.yaml").write_text(
        "/**: {ros__parameters: {regions: frame, store: lessons.db, rules: rules.yaml}}"
    )
    why = r"should be violated: held in 0 of \d frames; at 4.60 s it saw ok \(count of unknown"
    with pytest.raises(AssertionError, match=why):
        assert_replay("my_bag", "scenario.yaml", params="params.yaml", out="report", video=False)
