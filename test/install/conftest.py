import shutil
import subprocess
from pathlib import Path

import pytest
from samples import save

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def run():
    def run(*command, **options):
        words = list(map(str, command))
        result = subprocess.run(words, capture_output=True, text=True, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    return run


@pytest.fixture
def checkout(run, tmp_path):
    """The tracked files as they are now, committed in a repository of their own."""
    copy = tmp_path / "src/novelty_ros"
    for name in run("git", "ls-files", cwd=ROOT).stdout.splitlines():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
    git = "git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@novelty-ros.example"
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *step)
    return copy


@pytest.fixture
def elsewhere(tmp_path, cup, box):
    """A user's folder, with no source in it."""
    for name, picture in [("photos/flask/1", cup[0]), ("new/1", cup[60]), ("new/2", box[0])]:
        save(tmp_path / f"home/{name}.png", picture)
    (tmp_path / "home/rules.yaml").write_text("rules: [{name: a, count: {state: unknown, max: 0}}]")
    return tmp_path / "home"
