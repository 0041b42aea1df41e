import json
import re
import subprocess
import sys

import pytest
from samples import SMALL_BACKBONE, save

from novelty_ros.cli import COMMANDS


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture
def lessons(tmp_path, cup):
    return save(tmp_path / "lessons/flask/first.JPG", cup[0]).parents[1]


def test_learn_then_classify(novelty, lessons, store, tmp_path, cup, box):
    (lessons / "flask/.DS_Store").write_text("junk")
    (lessons / "flask/._first.JPG").write_text("junk")
    (lessons / "flask/broken.png").write_text("junk")
    status, _, said = novelty("learn", lessons, "--store", store)
    assert status == 0
    assert "broken.png" in said
    assert said.endswith("; 1 skipped as broken; 2 skipped as hidden (lesson 1)\n")
    assert "1 already in the store" in novelty("learn", lessons, "--store", store)[2]

    flask, other = save(tmp_path / "new/фляга.png", cup[120]), save(tmp_path / "box.png", box[0])
    printed = novelty("classify", flask.parent, other, "--store", store, "--json")[1]
    known, unknown = map(json.loads, printed.splitlines())
    assert (known["path"], known["state"], known["label"]) == (str(flask), "known", "flask")
    assert known["box"] == [0, 0, 640, 480]
    assert known["candidates"] == [{"label": "flask", "probability": 1}]
    assert (unknown["state"], unknown["label"], unknown["position"]) == ("unknown", None, None)
    assert 0 < known["novelty"] < 0.5 < unknown["novelty"] < 1
    assert f"{other}: unknown (novelty 0." in novelty("classify", other, "--store", store)[1]

    wary = ["--false-alarm-rate", 0.5, "--scorer", "mahalanobis", "--json"]
    stricter = json.loads(novelty("classify", flask, "--store", store, *wary)[1])
    assert stricter["novelty"] > known["novelty"]
    assert "cannot be 5.0" in novelty("classify", flask, "--store", store, wary[0], 5)[2]


def test_a_missing_store_is_empty_and_says_so(novelty, lessons, store):
    status, printed, said = novelty("classify", lessons, "--store", store, "--json")
    assert (status, json.loads(printed)["state"]) == (0, "untrained")
    assert "does not exist yet" in said
    assert not store.exists()


def test_another_backbone_works_but_not_with_this_store(novelty, lessons, store, tmp_path, box):
    small = ["--store", store, "--backbone", SMALL_BACKBONE]
    novelty("learn", lessons, *small)
    printed = novelty("classify", lessons, save(tmp_path / "box.png", box[0]), *small, "--json")[1]
    assert [json.loads(line)["label"] for line in printed.splitlines()] == ["flask", None]

    before, out = store.read_bytes(), tmp_path / "out"
    for command in (["learn"], ["classify"], ["replay", "--out", out]):
        status, printed, said = novelty(*command, lessons, "--store", store)
        assert (status, printed, said.count("\n")) == (1, "", 1)
        assert f"made with another backbone, {SMALL_BACKBONE}" in said
    assert (store.read_bytes(), out.exists()) == (before, False)


def test_one_bad_label_stops_learn_before_it_changes_anything(novelty, lessons, store, cup):
    save(lessons / "z\x1b[2J/1.png", cup[0])
    status, _, said = novelty("learn", lessons, "--store", store)
    assert (status, store.exists()) == (1, False)
    assert "rename the folder" in said
    assert "\x1b" not in said


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("learn missing", "missing is not a folder"),
        ("learn lessons/flask", "no subfolder with pictures"),
        ("classify missing", "missing does not exist"),
        ("replay missing --out out", "missing does not exist"),
        ("replay junk.mp4 --out out", "not a video"),
        ("replay notes.txt --out out", "not a video"),
        ("replay lessons --out junk.mp4", "give a folder"),
        ("replay junk.bag --out out", "cannot read the bag"),
        ("replay lessons --out out --rules missing", "cannot read the rule file"),
        ("replay lessons --out out --rules junk.mp4", "junk.mp4:1"),
        ("replay lessons --out out --detections junk.mp4", "junk.mp4:1: expected numbers"),
        ("replay lessons --out out --detections /dev/null", "has no boxes"),
        ("replay lessons --out out --regions detections", "--detections goes with"),
        ("replay lessons --out out --regions zones", "must name a zone file"),
        ("replay lessons --out out --zones junk.mp4", "junk.mp4:1"),
        ("replay lessons --out out --camera missing", "cannot read the camera file"),
        ("replay lessons --out out --max-depth -1", "max_depth cannot be -1"),
        ("replay lessons --out out --min-depth 2 --max-depth 1", "more than min_depth"),
        ("replay lessons --out out --fps 0", "--fps is 0"),
    ],
)
def test_bad_input_gets_one_line(novelty, lessons, store, monkeypatch, tmp_path, command, cause):
    monkeypatch.chdir(tmp_path)
    for name in ("junk.mp4", "junk.bag"):
        (tmp_path / name).write_text("junk")
    (tmp_path / "notes.txt").write_text("my notes\n" * 2000)
    status, printed, said = novelty(*command.split(), "--store", store)
    assert (status, printed, said.count("\n")) == (1, "", 1)
    assert cause in said
    assert not store.exists()
    assert not (tmp_path / "out").exists()


def test_an_empty_stamp_does_not_mean_whatever_is_in_view(novelty):
    assert "--stamp is ''" in novelty("teach", "mug", "--stamp", "")[2]


def run_without(modules, *arguments):
    program = f"import sys; sys.modules.update(dict.fromkeys({modules})); "
    program += "from novelty_ros.cli import main; main()"
    return subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True
    )


def test_the_default_backbone_needs_none_of_the_slow_imports(tmp_path, cup):
    save(tmp_path / "photos/flask/0.png", cup[0])
    slow = ["timm", "torchvision", "transformers", "torch._dynamo"]
    done = run_without(slow, "learn", tmp_path / "photos", "--store", tmp_path / "store.db")
    assert done.returncode == 0, done.stderr


def test_help_loads_nothing_slow():
    assert "replay" in run_without(["torch", "numpy", "pydantic"], "--help").stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_its_own_help(novelty, command):
    status, printed, _ = novelty(command, "--help")
    assert (status, printed.count("│") > 4) == (0, True)


def test_no_command_loads_torch_before_it_runs():
    modules = ", ".join(f"novelty_ros.cli.{command}" for command in COMMANDS)
    program = f"import sys; sys.modules['torch'] = None; import {modules}"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_teach_says_that_it_needs_ros():
    ros = ["rclpy", "sensor_msgs", "novelty_ros.msg"]
    assert "`teach` needs ROS 2" in run_without(ros, "teach", "mug").stderr


def test_bench_times_each_stage(novelty, footage):
    status, printed, _ = novelty("bench", footage / "cup.mp4", "--frames", 20)
    calls = dict(re.findall(r"^\| (.*?) \| (\d+) ", printed, re.M))
    assert (status, calls["track the boxes"], "frames a second" in printed) == (0, "20", True)
    assert 0 < int(calls["embed"]) <= int(calls["run the detector"]) < 10
    assert int(calls["prompt the segmenter"]) >= int(calls["encode for the segmenter"]) > 0


@pytest.mark.parametrize("command", ["fetch", "classify lessons --regions objects --store db"])
def test_the_segmenter_option_reaches_the_network(novelty, lessons, monkeypatch, command):
    monkeypatch.chdir(lessons.parent)
    status, _, said = novelty(*command.split(), "--segmenter", lessons)
    assert (status, str(lessons) in said.splitlines()[-1]) == (1, True), said
