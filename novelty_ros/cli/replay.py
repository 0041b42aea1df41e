"""`novelty replay`"""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from novelty_ros.cli.playback import ReplayConfig, with_replay_config
from novelty_ros.cli.terminal import say
from novelty_ros.errors import NoveltyError
from novelty_ros.replay.report import (
    SCENES,
    ReportWriter,
    check_folder,
    clear_outcomes,
    save_outcomes,
)
from novelty_ros.replay.scenario.checks import check_of
from novelty_ros.replay.scenario.draft import draft_scenario
from novelty_ros.replay.scenario.outcome import Outcome
from novelty_ros.replay.scenario.schema import Scenario, load_scenario
from novelty_ros.replay.scenario.teacher import ScriptedTeacher
from novelty_ros.replay.session import ReplaySession
from novelty_ros.replay.trace import Trace
from novelty_ros.types.verdict import RuleState


def _file(words: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="FILE", help=words)  # type: ignore[no-any-return]


@with_replay_config
def replay(
    config: ReplayConfig,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")],
    rules: Annotated[Path | None, _file("The rule file.")] = None,
    expect: Annotated[Path | None, _file("A scenario: lessons, and what must hold when.")] = None,
    draft: Annotated[Path | None, _file("A new file, for a scenario from this run.")] = None,
    video: Annotated[bool, typer.Option(help="Write the annotated video.")] = True,
    record: Annotated[bool, typer.Option("--record", help="Write a bag of our topics.")] = False,
) -> None:
    outcomes = run(config, out, rules, expect, draft, video=video, record=record)
    for outcome in outcomes:
        print(outcome)
    if failed := sum(not outcome.passed for outcome in outcomes):
        say(f"{failed} of {len(outcomes)} checks failed")
        raise typer.Exit(1)


def run(
    config: ReplayConfig,
    out: Path,
    rules: Path | None = None,
    expect: Path | None = None,
    draft: Path | None = None,
    *,
    video: bool = True,
    record: bool = False,
) -> list[Outcome]:
    check_folder(out, config.source)
    if expect:
        clear_outcomes(out)
    if draft and draft.exists():
        raise NoveltyError(f"{draft} exists, and may have been edited; name a new file")
    rule_list = config.rules(rules)
    names = [rule.name for rule in rule_list]
    scenario = load_scenario(expect, names) if expect else Scenario()
    if expect and not (scenario.expect or draft):
        raise NoveltyError(f"{expect} expects nothing; add `expect`, or have --draft write it")
    checks = [check_of(expected) for expected in scenario.expect]

    with ExitStack() as stack:
        session = ReplaySession(config, stack, rule_list, teach=bool(scenario.teach))
        tutor = ScriptedTeacher(scenario.teach, session.learner, session.player)
        report = stack.enter_context(closing(ReportWriter(out, video=video, bag=record)))
        for time, played in session.frames(tutor.is_due):
            report.add(time, played)
            for check in checks:
                check.see(time, played)
            if played:
                tutor.see(time, played)
        groups = session.player.unknowns.waiting()
        report.finish(names, groups, [(one.at, f"teach {one.label}") for one in scenario.teach])

    frames = len(report.trace.times) - session.skipped.count
    say(f"wrote {frames} frames to {out / SCENES}{session.skipped}")
    say(f"unknown things that stayed in view: {len(groups)}")
    for rule in names:
        counts = [
            f"{report.trace.is_in(rule, state).sum():.0f} {state.value}" for state in RuleState
        ]
        say(f"{rule}: {', '.join(counts)}")
    if draft:
        _write_draft(draft, report.trace, scenario, names)
    outcomes = tutor.outcomes(time) + [check.outcome(time) for check in checks]
    return save_outcomes(out, expect.stem, outcomes) if expect else []


def _write_draft(path: Path, trace: Trace, scenario: Scenario, rules: list[str]) -> None:
    text, expectations = draft_scenario(trace, scenario.teach, rules)
    if not expectations:
        raise NoveltyError("nothing held for a second on end, so there is no scenario to draft")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    say(f"drafted {expectations} expectations in {path}")
