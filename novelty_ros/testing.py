"""A replay as one call in a test."""

from os import PathLike
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from novelty_ros.cli.playback import ReplayConfig
from novelty_ros.cli.replay import run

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
    """`novelty replay --expect`. Raises AssertionError with each miss, or NoveltyError.

    `options` are that command's, as in `store="lessons.db", false_alarm_rate=0.01`. The report goes
    to `out`, or else to a new temporary folder.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    for key, value in options.items():
        if value and key in ("store", "params", "camera"):
            options[key] = Path(value)
        elif isinstance(value, PathLike):
            options[key] = str(value)
        elif key == "on_ground" and isinstance(value, str):
            options[key] = [value]
    config = ReplayConfig(Path(recording), **options)
    folder = Path(out or mkdtemp(prefix="novelty-report-"))
    rule_file = Path(rules) if rules else None
    outcomes = run(config, folder, rule_file, Path(expect), video=video, record=record)
    if misses := [str(outcome) for outcome in outcomes if not outcome.passed]:
        raise AssertionError("\n".join([*misses, f"The whole report is in {folder}"]))
