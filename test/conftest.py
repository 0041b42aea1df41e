import json
import os
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest
import torch
from mosquitto import Mosquitto

from demo.sample import write_sample
from novelty_ros.cli import main
from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.io.inputs import open_recording
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.engine import InferenceEngine

FOOTAGE = Path(__file__).parents[1] / ".cache/footage"
LONGEST = {"test_training", "test_replay", "test_replay_guide"}
"""They begin early, so that neither worker is left to finish alone."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker first runs the nodes that must keep pace. The rest gives way, a file at a time."""

    def is_live(item):
        starts_nodes = {"rig", "demo", "browser"} & set(item.fixturenames)
        return bool(starts_nodes) and not item.get_closest_marker("unhurried")

    items.sort(key=lambda item: (not is_live(item), item.path.stem not in LONGEST))
    for item in items:
        item.add_marker(pytest.mark.xdist_group("live" if is_live(item) else item.path.stem))


@pytest.fixture(autouse=True)
def giving_way(request):
    is_plain = request.node.get_closest_marker("xdist_group").args != ("live",)
    if is_plain and "PYTEST_XDIST_WORKER" in os.environ:
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        os.environ["OMP_NUM_THREADS"] = "1"
        torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def session_ros_home(tmp_path_factory):
    """Keep the shared fixtures away from the nodes' store of whoever runs the tests."""
    os.environ["ROS_HOME"] = str(tmp_path_factory.mktemp("ros_home"))


@pytest.fixture(autouse=True)
def ros_home(tmp_path_factory, monkeypatch):
    """Give each test its own nodes' store, which does not exist yet."""
    monkeypatch.setenv("ROS_HOME", str(home := tmp_path_factory.mktemp("ros_home")))
    return home


@pytest.fixture(scope="session")
def debian():
    """For the tests that need programs which only root can install. CI must have them."""

    def require(path, package):
        found = next(Path("/usr/lib").glob(path), None)
        if not found:
            (pytest.fail if "CI" in os.environ else pytest.skip)(f"it needs Debian's {package}")
        return found

    return require


@pytest.fixture
def broker(debian, tmp_path_factory):
    """A Mosquitto on a free port of this machine, which is not yet started."""
    program = debian("../sbin/mosquitto", "mosquitto")
    with closing(Mosquitto(program, tmp_path_factory.mktemp("broker"))) as broker:
        yield broker


@pytest.fixture(scope="session")
def footage():
    assert (FOOTAGE / "smarties.png").exists(), "the clips are missing: run `make footage`"
    return FOOTAGE


@pytest.fixture(scope="session")
def cup(footage):
    """The frames of a hand turning a flask."""
    return [recorded.decode() for recorded in open_recording(footage / "cup.mp4").frames]


@pytest.fixture(scope="session")
def box(footage):
    """The frames of a hand moving a box."""
    return [recorded.decode() for recorded in open_recording(footage / "box.mp4").frames]


@pytest.fixture(scope="session")
def backbones():
    return cache(Backbone)


@pytest.fixture(scope="session")
def backbone(backbones):
    return backbones(DEFAULT_BACKBONE)


@pytest.fixture
def novelty(capfd):
    """Run the command, and give its exit status, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as finished:
            main([str(argument) for argument in arguments])
        return finished.value.code, *capfd.readouterr()

    return run


@pytest.fixture(scope="session")
def engines():
    return cache(InferenceEngine.load)


@pytest.fixture
def shared_engine(engines, monkeypatch):
    """Let the commands share their networks, which would otherwise load for each command."""
    monkeypatch.setattr(InferenceEngine, "load", engines)


@pytest.fixture
def replay(novelty, tmp_path):
    def replay(source, *options):
        out = tmp_path / "out"
        status, _, said = novelty(
            "replay", source, "--store", tmp_path / "db", "--out", out, "--no-video", *options
        )
        assert status == 0, said
        return [json.loads(line) for line in (out / "scenes.jsonl").read_text().splitlines()], said

    return replay


@pytest.fixture(scope="session")
def story(footage, tmp_path_factory):
    """A folder with the story as a bag, a store that knows the flask, and parameters."""
    folder = tmp_path_factory.mktemp("story")
    write_sample(folder)
    with pytest.raises(SystemExit, match="0"):
        main(["learn", str(folder / "photos"), "--store", str(folder / "lessons.db")])
    (folder / "params.yaml").write_text("novelty_perception: {ros__parameters: {regions: frame}}")
    return folder


@pytest.fixture
def rig(request, tmp_path):
    from demo.rig import Rig

    with closing(Rig(tmp_path, **getattr(request, "param", {}))) as rig:
        yield rig
        names = list(rig.processes)
        assert [rig.stop(name) for name in names] == [0] * len(names)
        assert not any("Traceback" in rig.log(name) for name in names)
