"""Run a replay as one call in a test."""

import sys
from os import PathLike
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from novelty_ros.errors import printable
from novelty_ros.progress import Reporter
from novelty_ros.replay.config import ReplayConfig
from novelty_ros.replay.run import run_replay

File = str | PathLike[str]


def assert_replay(
    recording: File,
    expect: File,
    *,
    out: File | None = None,
    rules: File | None = None,
    record: bool = False,
    video: bool = True,
    **options: Any,
) -> None:
    """Do what `novelty replay --expect` does. Raises AssertionError with each failed check.

    `options` are that command's, as in `store="lessons.db", false_alarm_rate=0.01`. The report goes
    to `out`, or else to a new temporary folder. Bad input raises NoveltyError.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    for key, value in options.items():
        if value and key in ("store", "params", "camera"):
            options[key] = Path(value)
        elif isinstance(value, PathLike):
            options[key] = str(value)
        elif key == "on_ground" and isinstance(value, str):
            options[key] = [value]
    reporter = Reporter(lambda text: print(printable(text), file=sys.stderr))
    config = ReplayConfig(Path(recording), **options, reporter=reporter)
    folder = Path(out or mkdtemp(prefix="novelty-report-"))
    rule_file = Path(rules) if rules else None
    outcomes = run_replay(config, folder, rule_file, Path(expect), video=video, record=record)
    if failures := [str(outcome) for outcome in outcomes if not outcome.passed]:
        raise AssertionError("\n".join([*failures, f"The whole report is in {folder}"]))
