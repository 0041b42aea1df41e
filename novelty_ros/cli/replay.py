"""`novelty replay`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from novelty_ros.cli.options import RulesOption
from novelty_ros.cli.replay_options import with_replay_config
from novelty_ros.cli.terminal import say
from novelty_ros.replay.config import ReplayConfig
from novelty_ros.replay.run import run_replay


def _file(text: str) -> Any:
    return typer.Option(metavar="FILE", help=text)


@with_replay_config
def replay(
    config: ReplayConfig,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")],
    rules: RulesOption = None,
    expect: Annotated[Path | None, _file("A scenario: lessons, and what must hold when.")] = None,
    draft: Annotated[Path | None, _file("A new file, for a scenario from this run.")] = None,
    video: Annotated[bool, typer.Option(help="Write the annotated video.")] = True,
    record: Annotated[bool, typer.Option("--record", help="Write a bag of our topics.")] = False,
) -> None:
    """Replay a recording, print each check's outcome, and exit with 1 if one has failed."""
    outcomes = run_replay(config, out, rules, expect, draft, video=video, record=record)
    for outcome in outcomes:
        print(outcome)
    if failed := sum(not outcome.passed for outcome in outcomes):
        say(f"{failed} of {len(outcomes)} checks failed")
        raise typer.Exit(1)
