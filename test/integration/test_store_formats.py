"""A store that a release wrote must open whole in every later one. stores/ has each format."""

import hashlib
import json
import math
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from dataclasses import astuple, replace
from pathlib import Path

import pytest
from samples import SPACE, assert_same_model, view

from novelty_ros.errors import NoveltyError
from novelty_ros.learning.learner import Learner
from novelty_ros.store import exclusions, transfer, underived, unknown_groups
from novelty_ros.store.cutouts import METHOD
from novelty_ros.store.lessons import Store
from novelty_ros.store.schema import FORMAT_VERSION

FIRST_RELEASED = 3
STORES = Path(__file__).parents[1] / "stores"
IMPORT_PATH = os.pathsep.join([str(STORES.parents[1]), str(STORES.parent / "support")])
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
    if has_scenes := version >= 4:  # Its made-up cutouts stand for those of today's method.
        with closing(Store(path)) as store, store.transaction(writes=True) as db:
            for table in ("cutouts", "scenes"):
                db.execute(f"UPDATE {table} SET method = ?", (METHOD,))
    with closing(Store(path)) as store:
        assert store.labels() == LABELS | {"background": 1 + has_scenes}
        model = Learner(store).model
        if has_scenes:
            assert (model.cutouts.labels, len(model.patches.background)) == (("mug",), 2)
            assert model.sizes.metres.labels["mug"].mean == pytest.approx(math.log(0.08))
        assert (store.forgotten(), len(store.self_taught_examples())) == (["bolt"], 1)
        assert (len(exclusions.list_set_aside(store)), len(unknown_groups.load(store)[0])) == (1, 1)
        assert model.recognise(view(0, 0.2, 9).embedding).label == "mug"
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


@pytest.mark.parametrize("read_only", [True, False], ids=["read-only", "write-protected"])
def test_reading_format_3_gives_the_identifier_and_changes_no_byte(
    format_3, read_only, monkeypatch
):
    monkeypatch.setattr("os.access", lambda *_: read_only)  # The tests may run as root.
    before = format_3.read_bytes()
    with closing(Store(format_3, read_only=read_only)) as store:
        store.check_space(RELEASED_SPACE)
        assert Learner(store).model.space == unknown_groups.load(store)[1] == RELEASED_SPACE
        assert unknown_groups.load(store)[2] == 1
        with pytest.raises(NoveltyError, match="another backbone"):
            store.check_space(replace(SPACE, crop_rule="v2-b752779e"))
    assert format_3.read_bytes() == before


def test_teaching_into_format_3_migrates_it_and_keeps_its_content(format_3):
    with closing(Store(format_3)) as store:
        store.add("nut", [view(7)], RELEASED_SPACE, 0)
    with closing(Store(format_3)) as store:
        assert (store.labels(), len(unknown_groups.load(store)[0])) == (LABELS | {"nut": 1}, 1)
    assert format_and_crop_rule(format_3) == (4, RELEASED_PHRASE)


@pytest.mark.parametrize("into", [3, 4])
def test_formats_3_and_4_merge_in_both_directions(novelty, format_3, format_4, into):
    target, source = (format_3, format_4) if into == 3 else (format_4, format_3)
    before = source.read_bytes()
    assert novelty("store", "merge", source, "--store", target)[0] == 0
    with closing(Store(target)) as store:
        assert store.labels() == LABELS | {"nut": 1}
    assert (format_and_crop_rule(target)[0], source.read_bytes()) == (4, before)


def test_reembedding_replaces_the_phrase_of_format_3_only_if_it_completes(format_3):
    other = replace(RELEASED_SPACE, weights_hash="cd")

    def reembed_and_interrupt(store):
        with store.transaction(writes=True):
            transfer.reembed(store, other, lambda _: view(0).embedding, 0)
            raise KeyboardInterrupt

    with closing(Store(format_3)) as store:
        before = format_3.read_bytes()
        with pytest.raises(KeyboardInterrupt):
            reembed_and_interrupt(store)
        assert format_3.read_bytes() == before
        assert transfer.reembed(store, other, lambda _: view(0).embedding, 0) == 7
    with closing(Store(format_3)) as store:
        assert (store.space(), store.labels()) == (other, LABELS)
    assert format_and_crop_rule(format_3) == (4, other.crop_rule)


def format_3_rows(path):
    """Return every row of the tables that format 3 has, without the records of deriving."""
    tables = ["space", "pictures", "crops", "history", "lessons", "taught", "unknowns", "waiting"]
    with closing(sqlite3.connect(path)) as db:
        rows = [row for table in tables for row in db.execute(f"SELECT * FROM {table}")]
    return [row for row in rows if "derive" not in row]


def test_the_commands_that_only_read_leave_format_3_as_it_is(novelty, format_3, tmp_path):
    before = format_3.read_bytes()
    for command in ["list"], ["list", "--json"], ["export", tmp_path / "out"]:
        assert novelty("store", *command, "--store", format_3)[0] == 0
    assert format_3.read_bytes() == before


def test_a_damaged_store_is_not_migrated(format_3):
    format_3.write_bytes(damaged := format_3.read_bytes().replace(view(0).jpeg, b"?" * 7, 1))
    with pytest.raises(NoveltyError, match="a picture is damaged"):
        Store(format_3)
    assert format_3.read_bytes() == damaged


def test_format_3_with_the_embeddings_of_two_backbones_is_refused(format_3):
    with closing(sqlite3.connect(format_3)) as db, db:
        row = bytes(8), zlib.crc32(bytes(8))
        db.execute("UPDATE pictures SET embedding = ?, checksum = ? WHERE id = 1", row)
    with pytest.raises(NoveltyError, match="two backbones"):
        Store(format_3)


MIGRATION = """
import os, pathlib, signal, sqlite3, sys
from scene_lessons import cutout, patches
from novelty_ros.store import underived
from novelty_ros.store.lessons import Store

def die_at_the_chosen_write(statement, writes=[]):
    if statement.split()[0] in ("CREATE", "INSERT", "COMMIT;") and "TEMP" not in statement:
        writes.append(statement)
        if len(writes) == int(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)

def traced(*arguments, connect=sqlite3.connect, **options):
    db = connect(*arguments, **options)
    db.execute("PRAGMA cache_size = 1")  # Unfinished changes then reach the file.
    db.set_trace_callback(die_at_the_chosen_write)
    return db

sqlite3.connect = traced
store = Store(pathlib.Path(sys.argv[1]))
for item in underived.find(store):
    underived.complete(store, item, underived.read(store, item), [cutout(item.id)], patches(0), 0)
"""


def test_a_migration_that_is_killed_loses_nothing_and_can_be_run_again(format_3, tmp_path):
    def migrate(path, fatal_write):
        command = [sys.executable, "-c", MIGRATION, path, str(fatal_write)]
        return subprocess.run(command, env=os.environ | {"PYTHONPATH": IMPORT_PATH}).returncode

    rows, model = format_3_rows(format_3), Learner(Store(format_3, read_only=True)).model
    states = []
    for fatal_write in range(3, 99, 3):
        path = shutil.copy(format_3, tmp_path / f"{fatal_write}.db")
        if (status := migrate(path, fatal_write)) == 0:
            break
        was_half_written = (
            Path(f"{path}-journal").exists() and path.read_bytes() != format_3.read_bytes()
        )
        with closing(Store(path, read_only=True)) as store:
            assert (status, format_3_rows(path)) == (-signal.SIGKILL, rows)
            without_cutouts = replace(Learner(store).model, cutouts=None, patches=model.patches)
            assert_same_model(replace(without_cutouts, sizes=model.sizes), model)
        states.append((format_and_crop_rule(killed := path)[0], was_half_written))
    assert {(3, True), (4, True)} <= set(states)
    assert migrate(killed, 0) == 0
    with closing(Store(killed)) as store:
        assert (underived.find(store), format_3_rows(killed)) == ([], rows)
        store.undo(next(e.id for e in store.latest(9) if e.act == "forget"), time=0)
        assert store.labels() == LABELS | {"bolt": 1}
