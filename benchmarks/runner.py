"""Runs one suite, and records where and how it ran."""

import shlex
import subprocess
from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.datasets.drawn import draw_datasets
from benchmarks.resources import processor
from benchmarks.result import Result
from benchmarks.suite import ROOT, Run, Suite
from novelty_ros.errors import NoveltyError

CACHE = Path("~/.cache/novelty_ros/benchmarks").expanduser()
FOOTAGE = ROOT / ".cache/footage"


def option_parser(name: str, suite: Suite) -> ArgumentParser:
    """Return the parser for the options of `run NAME`."""
    parser = ArgumentParser(f"python -m benchmarks run {name}", allow_abbrev=False)
    parser.add_argument("--data", type=Path, metavar="DIR", help="the folder with the data sets")
    parser.add_argument("--smoke", action="store_true", help="use tiny drawn data; saves nothing")
    parser.add_argument("--no-save", action="store_true", help="only print the result")
    parser.add_argument("--avx2", action="store_true", help="use no AVX-512, and so no bfloat16")
    if suite.has_tuning_split:
        parser.add_argument(
            "--tuning-data", action="store_true", help="use the tuning split; saves nothing"
        )
    if suite.add_options:
        suite.add_options(parser)
    return parser


def should_save(options: Namespace) -> bool:
    """Return whether a run with these options replaces the stored result."""
    return not (options.smoke or options.no_save or getattr(options, "tuning_data", False))


def run_suite(name: str, suite: Suite, options: Namespace) -> Result:
    """Measure a suite, and return its result."""
    commit = _commit()
    with TemporaryDirectory(prefix="novelty-benchmark-") as folder:
        run = _prepare(name, suite, options, Path(folder))
        measured = suite.measure(run)
    result = Result(
        suite=name,
        command=command_line(name, suite, options),
        commit=commit,
        carried_over=False,
        processor=run.processor or processor(),
        precision=run.precision or _precision(),
        used_for_tuning=suite.tuned is not None,
        tuned=suite.tuned,
        tables={table.name: list(map(table.record, rows)) for table, rows in measured.items()},
    )
    result.check_shape(suite)
    return result


def command_line(name: str, suite: Suite, options: Namespace) -> str:
    """Return the command for these options, with a placeholder for each path."""
    parser, words = option_parser(name, suite), ["python", "-m", "benchmarks", "run", name]
    for key, value in vars(options).items():
        is_unused = key == "no_save" or (key == "data" and not suite.datasets)
        if is_unused or value == parser.get_default(key):
            continue
        words.append(f"--{key.replace('_', '-')}")
        if not isinstance(value, bool):
            values = value if isinstance(value, list) else [value]
            words += [key.upper() if isinstance(one, Path) else str(one) for one in values]
    return shlex.join(words)


def _prepare(name: str, suite: Suite, options: Namespace, scratch: Path) -> Run:
    tuning_data = getattr(options, "tuning_data", False)
    if options.smoke:
        data = scratch / "drawn"
        draw_datasets(data, suite.datasets)
        return Run(data, data, scratch, scratch, options, True, tuning_data)
    data = options.data or scratch
    if missing := [dataset for dataset in suite.datasets if not (data / dataset).exists()]:
        raise NoveltyError(
            f"{name} needs --data, a folder with {', '.join(missing)}; see docs/credits.md"
        )
    return Run(data.resolve(), FOOTAGE, scratch, CACHE, options, False, tuning_data)


def _commit() -> str:
    """Return the short hash of HEAD, with `-dirty` if the measured code has been changed."""

    def git(*arguments: str) -> str:
        command = ["git", *arguments]
        return subprocess.check_output(command, cwd=ROOT, text=True, stderr=subprocess.DEVNULL)

    code = "novelty_ros", "demo", "benchmarks", ":!benchmarks/results"
    try:
        is_dirty = bool(git("status", "--porcelain", "--", *code))
        return git("rev-parse", "--short", "HEAD").strip() + "-dirty" * is_dirty
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def _precision() -> str:
    # Importing torch takes seconds, which `list` and `--help` should not wait for.
    from novelty_ros.models.device import choose_device, choose_precision

    return str(choose_precision(choose_device("cpu"))).removeprefix("torch.")
