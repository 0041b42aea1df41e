import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from samples import scene

from demo import stories
from novelty_ros.errors import NoveltyError
from novelty_ros.io.inputs import open_recording

ROOT = Path(__file__).parents[2]


@pytest.fixture
def demo(tmp_path):
    """Run the demo in a folder of its own, where `clips` stand in for the footage."""

    def demo(*arguments, **clips):
        (tmp_path / ".cache/footage").mkdir(parents=True)
        for name, clip in clips.items():
            (tmp_path / f".cache/footage/{name}.mp4").symlink_to(clip)
        (scratch := tmp_path / "tmp").mkdir()
        paths = os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])
        result = subprocess.run(
            [sys.executable, "-m", "demo", *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": paths, "TMPDIR": str(scratch)},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert not list(scratch.glob("novelty*"))
        return result

    return demo


def test_the_story_happens_and_is_filmed(demo, footage, tmp_path):
    result = demo(cup=footage / "cup.mp4", box=footage / "box.mp4")
    assert result.returncode == 0, result.stderr
    assert "the flask is still known" in result.stdout
    assert open_recording(tmp_path / "out/demo.webm").length > 160


def test_the_story_fails_if_the_box_is_not_unknown(footage, monkeypatch):
    stage = Mock(subject=lambda shown: shown.objects[0])
    stage.play.side_effect = lambda *_: (
        [scene("flask" if stage.teach.called else "untrained")],
        [],
    )
    monkeypatch.setattr(stories, "FOOTAGE", footage)
    with pytest.raises(NoveltyError, match="did not happen: novelty/scene: unknown in 0 of 1"):
        stories.flask_and_box(stage)


def test_a_demo_that_fails_says_why_in_its_exit_status(demo):
    result = demo("missing.mp4")
    assert (result.returncode, "The demo failed: " in result.stderr) == (1, True)
    assert "missing.mp4" in result.stderr


def test_the_demo_runs_on_the_users_own_video(demo, tmp_path, cup, box):
    video = cv2.VideoWriter(
        str(tmp_path / "my clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 25, (640, 480)
    )
    for frame in cup[:60] + box[:125]:
        video.write(np.ascontiguousarray(frame[..., ::-1]))
    video.release()
    result = demo("my clip.avi")
    assert result.returncode == 0, result.stderr
    assert result.stdout.index("thing is in view") < result.stdout.index("thing is out of view")
