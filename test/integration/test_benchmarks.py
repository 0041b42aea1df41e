"""The benchmark runner, its stored results and the generated page, on drawn data."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Event

import numpy as np
import pytest

from benchmarks.baselines.sam_grid import Match
from benchmarks.cli import main
from benchmarks.datasets import scenes
from benchmarks.jobs import Job, run_jobs
from benchmarks.page import PAGE
from benchmarks.result import RESULTS, Result
from benchmarks.runner import command_line, option_parser, run_suite, should_save
from benchmarks.suite import ROOT, Suite
from benchmarks.suites import load_suite
from benchmarks.suites.sam_grid import best_f1
from benchmarks.tables import Column, Table
from novelty_ros.errors import NoveltyError
from novelty_ros.io.annotations import LabelledBox, LabelledPicture
from novelty_ros.types.box import Box

STORED = sorted(path.stem for path in RESULTS.glob("*.json"))
QUICK = {
    "committees",
    "few_views",
    "fine_tuning",
    "pedestrians",
    "scorers",
    "self_training",
    "speed_limit",
    "sumnist",
    "wrong_labels",
}
"""These need no peer and no node, and take seconds. `NOVELTY_SMOKE=all` runs the others too."""
PEERS = (
    "anomalib avalanche matplotlib motmetrics onnxruntime openvino pytorch_ood supervision trackers"
)
TABLE = Table(
    "scores",
    Column("", "{method}"),
    Column("accuracy", "{mean:.1%}", " ± {deviation:.2f}"),
    Column("frames", "{frames:,d}"),
)


@pytest.fixture
def results(tmp_path):
    return shutil.copytree(RESULTS, tmp_path / "results")


@pytest.fixture
def page(tmp_path):
    return shutil.copyfile(PAGE, tmp_path / "benchmarks.md")


def labels_of(result, suite):
    """Return the text values of every row, with the name of its table."""
    return [
        (table.name, *(record[name] for name, is_number in table.fields.items() if not is_number))
        for table in suite.tables
        for record in result.tables[table.name]
    ]


def test_the_page_is_up_to_date():
    assert main(["docs", "--check"]) == 0, "run `python -m benchmarks docs`"


def test_every_suite_is_listed_and_can_be_imported_without_the_peers(capsys):
    assert main(["list"]) == 0
    listed = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert set(STORED) <= set(listed)
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({PEERS.split()}))\n"
        "from benchmarks.suites import load_suite, summaries\n"
        "list(map(load_suite, summaries()))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


@pytest.mark.parametrize("name", STORED)
def test_a_stored_result_has_the_shape_and_the_tuning_statement_of_its_suite(name):
    suite, result = load_suite(name), Result.load(RESULTS / f"{name}.json")
    result.check_shape(suite)
    assert result.suite == name
    assert (result.used_for_tuning, result.tuned) == (suite.tuned is not None, suite.tuned)
    assert all([result.commit, result.processor, result.precision, *result.tables.values()])
    options = option_parser(name, suite).parse_args(result.command.split()[5:])
    assert command_line(name, suite, options) == result.command
    assert not options.smoke


@pytest.mark.parametrize(
    "name", STORED if os.environ.get("NOVELTY_SMOKE") == "all" else sorted(QUICK)
)
def test_a_smoke_run_gives_rows_that_the_stored_result_has(name):
    suite = load_suite(name)
    result = run_suite(name, suite, option_parser(name, suite).parse_args(["--smoke"]))
    stored = Result.load(RESULTS / f"{name}.json")
    assert set(labels_of(result, suite)) <= set(labels_of(stored, suite))
    for records in result.tables.values():
        assert any(isinstance(v, int | float) for record in records for v in record.values())


@pytest.mark.parametrize("option", ["--smoke", "--no-save", "--tuning-data"])
def test_only_a_full_run_on_the_reported_data_is_saved(option):
    parser = option_parser("few_views", load_suite("few_views"))
    assert should_save(parser.parse_args([]))
    assert not should_save(parser.parse_args([option]))


def test_a_smoke_run_prints_its_tables_and_saves_nothing(results, capsys):
    assert main(["run", "rule_cost", "--smoke"], results) == 0
    assert "| time for the rules" in capsys.readouterr().out
    assert (results / "rule_cost.json").read_bytes() == (RESULTS / "rule_cost.json").read_bytes()


def test_a_real_run_replaces_the_result_and_outdates_the_page(results, page, capsys):
    file = results / "rule_cost.json"
    replace(Result.load(file), commit="earlier", carried_over=True).save(results)
    assert main(["run", "rule_cost"], results) == 0
    result = Result.load(file)
    assert result.commit != "earlier"
    assert not result.carried_over
    assert result.command == "python -m benchmarks run rule_cost"
    assert result.precision in ("bfloat16", "float32")

    before = page.read_text()
    assert main(["docs", "--check"], results, page) == 1
    assert "out of date" in capsys.readouterr().err
    assert page.read_text() == before
    assert main(["docs"], results, page) == main(["docs", "--check"], results, page) == 0
    assert f"rule_cost` · commit {result.commit} · {result.processor}" in page.read_text()


def test_a_suite_has_its_own_options_and_names_its_own_hardware(tmp_path):
    def add_options(parser):
        parser.add_argument("--device", default="cuda")
        parser.add_argument("--nodes", type=int, nargs="*", default=[1])

    def measure(run):
        run.processor, run.precision = f"a GPU as {run.options.device}", "float16"
        return {TABLE: [("ours", np.float32(0.5), np.nan, np.int64(1200))]}

    suite = Suite(measure, (TABLE,), datasets=("photos",), add_options=add_options)
    (tmp_path / "photos").mkdir()
    arguments = ["--data", str(tmp_path), "--device", "cuda:1", "--nodes", "2", "4"]
    result = run_suite("mine", suite, option_parser("mine", suite).parse_args(arguments))
    assert result.command == "python -m benchmarks run mine --data DATA --device cuda:1 --nodes 2 4"
    assert (result.processor, result.precision) == ("a GPU as cuda:1", "float16")
    assert json.loads(result.save(tmp_path).read_text())["tables"] == {
        "scores": [{"method": "ours", "mean": 0.5, "deviation": None, "frames": 1200}]
    }
    assert result.markdown(suite).startswith(
        "| | accuracy | frames |\n|---|---|---|\n| ours | 50.0% | 1,200 |\n"
    )


def test_a_row_or_a_result_of_another_shape_is_refused():
    with pytest.raises(ValueError, match="scores has the fields"):
        TABLE.record(("ours", 0.5))
    result = Result.load(RESULTS / "kills.json")
    for tables in ({}, {"kills": [{"kills": 200}]}):
        with pytest.raises(NoveltyError, match="must have the fields"):
            replace(result, tables=tables).check_shape(load_suite("kills"))


def test_missing_data_and_a_result_with_no_place_on_the_page_are_named(results, page, capsys):
    assert main(["run", "pedestrians"], results) == 1
    assert "needs --data, a folder with pets09" in capsys.readouterr().err
    page.write_text(page.read_text().replace("<!-- results: kills -->", ""))
    assert main(["docs"], results, page) == 1
    assert "check kills" in capsys.readouterr().err


def picture_of(*labels):
    boxes = (LabelledBox(label, Box(20 * n, 0, 10, 10)) for n, label in enumerate(labels))
    return LabelledPicture(Path("picture.png"), tuple(boxes))


def examples_in(pictures):
    return ["".join(b.label for b in picture.boxes if not b.crowd) for picture in pictures]


def test_boxes_that_a_protocol_does_not_teach_become_crowds_and_so_are_not_background():
    pictures = [picture_of(*"bba"), picture_of(*"ab"), picture_of(*"cad")]
    halved, once = scenes.without_every_second_label(pictures), scenes.one_picture_a_label(pictures)
    assert examples_in(halved) == ["a", "a", "ca"]
    assert examples_in(once) == ["bba", "cd"]
    assert [len(picture.boxes) for picture in halved + once] == [3, 2, 3, 3, 3]


def test_the_baseline_is_scored_at_its_best_threshold():
    picture = picture_of(*"abc")
    a, b, c = (labelled.box for labelled in picture.boxes)
    matches = [Match(a, "a", 0.9), Match(c, "a", 0.8), Match(b, "b", 0.7), Match(c, "b", 0.6)]
    split = scenes.Split([picture], [picture])
    assert best_f1(split, [matches]) == pytest.approx(2 / 3)
    assert best_f1(split, [[]]) == 0


def test_two_runs_share_their_jobs_and_a_stopped_job_is_repeated(tmp_path):
    started, done, calls = Event(), Event(), []

    def slow():
        calls.append("slow")
        started.set()
        assert done.wait(10), "the other run waited, and did not take the next job"
        return [1]

    def quick():
        calls.append("quick")
        done.set()
        return [2]

    with pytest.raises(ZeroDivisionError):
        run_jobs(tmp_path, [Job("slow", lambda: [1 / 0])])
    jobs = [Job("slow", slow), Job("quick", quick)]
    with ThreadPoolExecutor() as pool:
        first = pool.submit(run_jobs, tmp_path, jobs)
        assert started.wait(10)
        assert run_jobs(tmp_path, jobs) == first.result() == [[1], [2]]
    assert calls == ["slow", "quick"]
