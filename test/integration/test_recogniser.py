import json
import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from samples import SMALL_BACKBONE, save

from novelty_ros.errors import NoveltyError
from novelty_ros.recogniser import Recogniser
from novelty_ros.store.lessons import Store

EXAMPLE = re.search(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/python.md").read_text(), re.S
)[1]


@pytest.fixture
def recogniser(tmp_path):
    with Recogniser(tmp_path / "lessons.db", backbone=SMALL_BACKBONE) as recogniser:
        yield recogniser


def test_the_manuals_example(tmp_path, monkeypatch, capsys, cup, box):
    monkeypatch.chdir(tmp_path)
    for name, picture in [("flask", cup[0]), ("flask_again", cup[60]), ("desk", box[0])]:
        save(tmp_path / f"{name}.jpg", picture)
    exec(EXAMPLE, {})
    first, *found = capsys.readouterr().out.splitlines()
    assert (first.split()[0], len(found) > 1, len(EXAMPLE.splitlines())) == ("flask", True, 10)
    with closing(Store(tmp_path / "lessons.db")) as store:
        assert store.labels() == {"flask": 1, "box": 1}


def test_it_shares_its_store_with_the_command(recogniser, novelty, tmp_path, cup, box):
    store = "--store", tmp_path / "lessons.db"
    assert recogniser.classify(cup[0]).state == "untrained"
    assert recogniser.teach("flask", cup[0]) == recogniser.teach("Flask", cup[0]) == 1
    assert recogniser.classify(box[0][:, ::-1]).state == "unknown"
    file = save(tmp_path / "new.png", cup[9])
    theirs = novelty("classify", file, *store, "--backbone", SMALL_BACKBONE, "--json")[1]
    assert json.loads(theirs)["novelty"] == recogniser.classify(file).novelty
    novelty("store", "rename", "flask", "bottle", *store)
    assert recogniser.classify(str(file)).label == "bottle"


def test_bad_input_names_its_cause_and_changes_nothing(recogniser, tmp_path, cup):
    recogniser.teach("flask", cup[0])
    before = (tmp_path / "lessons.db").read_bytes()
    for label, example, cause in [
        ("mug", cup[0] / 255, "float64"),
        ("mug", cup[0][..., 0], r"\(480, 640\)"),
        ("mug", None, "give a file's name"),
        ("mug", tmp_path / "missing.jpg", "No such file"),
        ("mug", np.zeros_like(cup[0]), "blank"),
        ("mug", cup[0], "looks like 'flask'"),
        ("unknown", cup[1], "names a state"),
    ]:
        with pytest.raises(NoveltyError, match=cause):
            recogniser.teach(label, example)
    for parameters, cause in [({}, "another backbone"), ({"regions": "frame"}, "only backbone")]:
        with pytest.raises(NoveltyError, match=cause):
            Recogniser(tmp_path / "lessons.db", **parameters)
    assert (tmp_path / "lessons.db").read_bytes() == before
