"""A store that a release wrote must open whole in every later one. stores/ has each format."""

import hashlib
import json
import shutil
import sqlite3
import zlib
from contextlib import closing
from dataclasses import astuple, replace
from pathlib import Path

import pytest
from samples import SPACE, view

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.learner import Learner
from novelty_ros.store import exclusions, transfer, unknown_groups
from novelty_ros.store.lessons import Store
from novelty_ros.store.schema import FORMAT_VERSION

FIRST_RELEASED = 3
STORES = Path(__file__).parents[1] / "stores"
RELEASED_PHRASE = "stretched with a 10% margin, 40% hues"
RELEASED_SPACE = replace(SPACE, crop_rule="v1-b752779e")
LABELS = {"mug": 2, "colour=red": 1, "background": 1}


def format_and_crop_rule(path):
    """Return what the file itself holds, with no translation."""
    with closing(sqlite3.connect(path)) as db:
        return db.execute(
            "SELECT user_version, crop_rule FROM pragma_user_version, space"
        ).fetchone()


@pytest.fixture
def format_3(tmp_path):
    """The sample store, with the phrase that the first release wrote for real embeddings."""
    path = shutil.copy(STORES / "3.db", tmp_path / "old.db")
    row = astuple(replace(SPACE, crop_rule=RELEASED_PHRASE))
    with closing(sqlite3.connect(path)) as db, db:
        checksum = zlib.crc32(json.dumps(row).encode())
        db.execute("UPDATE space SET crop_rule = ?, checksum = ?", (RELEASED_PHRASE, checksum))
    return path


@pytest.fixture
def format_4(tmp_path):
    with closing(Store(tmp_path / "new.db")) as store:
        store.add("nut", [view(7)], RELEASED_SPACE, 0)
    return store.path


@pytest.mark.parametrize("version", range(FIRST_RELEASED, FORMAT_VERSION + 1))
def test_a_store_of_each_format_opens_whole(tmp_path, version):
    path = shutil.copy(STORES / f"{version}.db", tmp_path / "store.db")
    assert format_and_crop_rule(path)[0] == version
    with closing(Store(path)) as store:
        assert store.labels() == {"mug": 2, "colour=red": 1, "background": 1}
        assert (store.forgotten(), len(store.self_taught_examples())) == (["bolt"], 1)
        assert (len(exclusions.list_set_aside(store)), len(unknown_groups.load(store)[0])) == (1, 1)
        assert Learner(store).model.recognise(view(0, 0.2, 9).embedding).label == "mug"
        store.undo(next(e.id for e in store.latest(9) if e.act == "forget"), time=0)
        assert store.labels()["bolt"] == 1


def test_the_default_embedding_is_the_one_that_stores_were_made_with(backbone):
    """To change any of these, have the learner and the commands re-embed such stores first."""
    assert astuple(backbone.space)[:3] == (
        "cb91f5a740744d75cd51e727105cd3faa2d76b48e1050a750f509f93e624d771",
        224,
        RELEASED_SPACE.crop_rule,
    )


def test_the_format_3_sample_is_the_released_file():
    digest = hashlib.sha256((STORES / "3.db").read_bytes()).hexdigest()
    assert digest.startswith("618faa9bec4052d1")


def test_a_new_store_has_format_4(format_4):
    assert format_and_crop_rule(format_4) == (4, RELEASED_SPACE.crop_rule)


@pytest.mark.parametrize("read_only", [True, False])
def test_reading_format_3_gives_the_identifier_and_changes_no_byte(format_3, read_only):
    before = format_3.read_bytes()
    with closing(Store(format_3, read_only=read_only)) as store:
        store.check_space(RELEASED_SPACE)
        assert Learner(store).model.space == unknown_groups.load(store)[1] == RELEASED_SPACE
        with pytest.raises(NoveltyError, match="another backbone"):
            store.check_space(replace(SPACE, crop_rule="v2-b752779e"))
    assert format_3.read_bytes() == before


def test_teaching_into_format_3_keeps_its_format_and_its_content(format_3):
    with closing(Store(format_3)) as store:
        store.add("nut", [view(7)], RELEASED_SPACE, 0)
    with closing(Store(format_3)) as store:
        assert (store.labels(), len(unknown_groups.load(store)[0])) == (LABELS | {"nut": 1}, 1)
    assert format_and_crop_rule(format_3) == (3, RELEASED_PHRASE)


@pytest.mark.parametrize("into", [3, 4])
def test_formats_3_and_4_merge_in_both_directions(novelty, format_3, format_4, into):
    target, source = (format_3, format_4) if into == 3 else (format_4, format_3)
    before = source.read_bytes()
    assert novelty("store", "merge", source, "--store", target)[0] == 0
    with closing(Store(target)) as store:
        assert store.labels() == LABELS | {"nut": 1}
    assert (format_and_crop_rule(target)[0], source.read_bytes()) == (into, before)


def test_reembedding_moves_format_3_to_format_4_only_if_it_completes(format_3):
    other, before = replace(RELEASED_SPACE, weights_hash="cd"), format_3.read_bytes()

    def reembed_and_interrupt(store):
        with store.transaction(writes=True):
            transfer.reembed(store, other, lambda _: view(0).embedding, 0)
            raise KeyboardInterrupt

    with closing(Store(format_3)) as store:
        with pytest.raises(KeyboardInterrupt):
            reembed_and_interrupt(store)
        assert format_3.read_bytes() == before
        assert transfer.reembed(store, other, lambda _: view(0).embedding, 0) == 7
    with closing(Store(format_3)) as store:
        assert (store.space(), store.labels()) == (other, LABELS)
    assert format_and_crop_rule(format_3) == (4, other.crop_rule)
