"""What a release has stored must open, whole, in every later one. stores/ has each format."""

import shutil
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import pytest
from samples import view

from novelty_ros.learning.learner import Learner
from novelty_ros.store import exclusions, unknown_groups
from novelty_ros.store.database import FORMAT_VERSION
from novelty_ros.store.lessons import Store

FIRST_RELEASED = 3


@pytest.mark.parametrize("version", range(FIRST_RELEASED, FORMAT_VERSION + 1))
def test_a_store_of_each_format_opens_whole(tmp_path, version):
    path = shutil.copy(
        Path(__file__).parents[1] / "stores" / f"{version}.db", tmp_path / "store.db"
    )
    with closing(Store(path)) as store:
        assert store.labels() == {"mug": 2, "colour=red": 1, "background": 1}
        assert (store.forgotten(), len(store.guesses())) == (["bolt"], 1)
        assert (len(exclusions.lying_aside(store)), len(unknown_groups.load(store)[0])) == (1, 1)
        assert Learner(store).model.recognise(view(0, 0.2, 9).embedding).label == "mug"
        store.undo(next(e.id for e in store.latest(9) if e.act == "forget"), time=0)
        assert store.labels()["bolt"] == 1


def test_the_default_embedding_is_the_one_that_stores_were_made_with(backbone):
    """To change any of these, have the learner and the commands re-embed such stores first."""
    assert astuple(backbone.space)[:3] == (
        "cb91f5a740744d75cd51e727105cd3faa2d76b48e1050a750f509f93e624d771",
        224,
        "stretched with a 10% margin, 40% hues",
    )
