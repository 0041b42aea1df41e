import os
import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from samples import scene

from demo.stage import Inspection
from demo.sweets import HOME, SWEETS, ZOOM, mistakes
from novelty_ros.io.inputs import open_recording
from novelty_ros.types.box import Box
from novelty_ros.types.verdict import RuleState, Verdict
from novelty_ros.viz.palette import VERMILION

ROOT = Path(__file__).parents[2]


@pytest.fixture
def demo(tmp_path, footage):
    """Run the demo in a folder of its own."""

    def demo(*arguments):
        (tmp_path / ".cache").mkdir()
        (tmp_path / ".cache/footage").symlink_to(footage)
        (scratch := tmp_path / "tmp").mkdir()
        paths = os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])
        result = subprocess.run(
            [sys.executable, "-m", "demo", *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": paths, "TMPDIR": str(scratch)},
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert not list(scratch.glob("novelty*"))
        return result

    return demo


def test_the_story_happens_and_is_filmed(demo, tmp_path):
    result = demo()
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    assert re.findall(r"novelty/check: (\w+)", result.stdout) == ["no_data", "ok", "violated"]
    assert re.search(r"violated: count of green is 1 \(green #\d+\), expected 2", result.stdout)
    assert "novelty serve .cache/footage/cup.mp4" in result.stdout
    frames = open_recording(tmp_path / "out/demo.webm").frames
    corners = np.array([recorded.decode()[-3, -3] for recorded in frames])
    has_banner = np.abs(corners - np.array(VERMILION)).max(axis=1) < 40
    assert (has_banner[0], has_banner[-1]) == (False, True)


@pytest.mark.parametrize(
    ("names", "state", "count", "mistake"),
    [
        ({}, RuleState.OK, 2, None),
        ({1: ["unknown"]}, RuleState.OK, 2, "green sweet at 388, 170 is unknown"),
        ({2: ["green"]}, RuleState.OK, 2, "blue sweet at 377, 82 is green"),
        ({2: []}, RuleState.OK, 2, "blue sweet at 377, 82 is not found"),
        ({2: ["unknown"] * 2}, RuleState.OK, 2, "blue sweet at 377, 82 is unknown and unknown"),
        ({}, RuleState.NO_DATA, None, "the rule is no_data"),
        ({}, RuleState.OK, 3, "the rule is ok"),
    ],
)
def test_the_story_notices_each_kind_of_mistake(names, state, count, mistake):
    objects = []
    for number, (colour, x, y) in enumerate(SWEETS):
        for name in names.get(number, ["green" if colour == "green" else "unknown"]):
            box = Box((x - HOME.left) * ZOOM - 50, (y - HOME.top) * ZOOM - 50, 100, 100)
            objects.append({"name": name, "box": box})
    verdict = Verdict("rule", "camera", state, "why", value=count)
    inspection = Inspection(scene(*objects), verdict)
    found = list(mistakes(inspection, HOME, RuleState.OK))
    assert [mistake in sentence for sentence in found] == [True] * bool(mistake)


def test_a_demo_that_fails_says_why_in_its_exit_status(demo):
    result = demo("missing.mp4")
    assert (result.returncode, "The demo failed: " in result.stderr) == (1, True)
    assert "missing.mp4" in result.stderr


def test_the_demo_runs_on_the_users_own_video(demo, tmp_path, cup, box):
    video = cv2.VideoWriter(
        str(tmp_path / "my clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 25, (640, 480)
    )
    for frame in cup[:25] + box[:25]:
        video.write(np.ascontiguousarray(frame[..., ::-1]))
    video.release()
    result = demo("my clip.avi")
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    told = re.findall(r"The first thing is (.+) view", result.stdout)
    assert (told[0], told[-1]) == ("in", "out of")
    assert "novelty serve 'my clip.avi'" in result.stdout
