"""A whole replay: play a recording, give a scenario's lessons, check it, and write the report."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from novelty_ros.errors import NoveltyError
from novelty_ros.pipeline.stream import StreamProcessor
from novelty_ros.progress import Reporter
from novelty_ros.replay.config import ReplayConfig
from novelty_ros.replay.report import SCENES, ReportWriter, check_output_folder
from novelty_ros.replay.scenario.checks import create_check
from novelty_ros.replay.scenario.draft import draft_scenario
from novelty_ros.replay.scenario.outcome import Outcome, clear_outcomes, save_outcomes
from novelty_ros.replay.scenario.resetter import ScriptedResetter
from novelty_ros.replay.scenario.schema import Scenario, load_scenario
from novelty_ros.replay.scenario.teacher import ScriptedTeacher
from novelty_ros.replay.session import ReplaySession
from novelty_ros.replay.trace import Trace
from novelty_ros.types.verdict import RuleState


def run_replay(
    config: ReplayConfig,
    out: Path,
    rule_file: Path | None = None,
    expect: Path | None = None,
    draft: Path | None = None,
    *,
    video: bool = True,
    record: bool = False,
) -> list[Outcome]:
    """Write the report to `out`, and return the outcomes of the scenario `expect`, if any.

    `draft` is a new file for a scenario that describes this run. With `record`, the report also
    has a bag of the topics that the nodes would have published.
    """
    check_output_folder(out, config.source)
    if expect:
        clear_outcomes(out)
    if draft and draft.exists():
        raise NoveltyError(f"{draft} exists, and may have been edited; name a new file")
    rules = config.load_rules(rule_file)
    names = [rule.name for rule in rules]
    scenario = load_scenario(expect, names) if expect else Scenario()
    if expect and not (scenario.expect or draft):
        raise NoveltyError(f"{expect} expects nothing; add `expect`, or have --draft write it")
    checks = [create_check(expected) for expected in scenario.expect]

    with (
        ReplaySession(config, rules, will_teach=bool(scenario.teach)) as session,
        closing(ReportWriter(out, video=video, bag=record)) as report,
    ):
        session.stream.shows_damage = video  # The video is a viewer, as the live overlay is.
        teacher = ScriptedTeacher(
            scenario.teach, session.stream.teaching, session.stream.runner.engine
        )
        resetter = ScriptedResetter(scenario.reset, session.stream.monitoring.monitor)
        for time, result in session.frames(teacher.is_due):
            report.add(time, result)
            for check in checks:
                check.update(time, result)
            if result:
                teacher.teach_due(time, result)
                resetter.reset_due(time, result.arrival)
        marks = [(lesson.at, f"teach {lesson.label}") for lesson in scenario.teach]
        report.finish(names, session.stream.teaching.waiting_groups(), marks)

    _summarise(session.stream, report.trace, names, out, config.reporter)
    if draft:
        _write_draft(draft, report.trace, scenario, names, config.reporter)
    end = report.trace.times[-1]
    outcomes = teacher.outcomes(end) + resetter.outcomes(end)
    outcomes += [check.outcome(report.trace) for check in checks]
    return save_outcomes(out, expect.stem, outcomes) if expect else []


def _summarise(
    stream: StreamProcessor, trace: Trace, rules: Sequence[str], out: Path, reporter: Reporter
) -> None:
    frames = len(trace.times) - stream.skipped.count
    reporter.say(f"wrote {frames} frames to {out / SCENES}{stream.skipped}")
    reporter.say(f"unknown things that stayed in view: {len(stream.teaching.waiting_groups())}")
    if stream.teaching.learner.settings.self_training:
        reporter.say(f"views self-taught, for this replay only: {len(stream.self_taught)}")
    for rule in rules:
        counts = [
            f"{trace.rule_in_state(rule, state).sum():.0f} {state.value}" for state in RuleState
        ]
        reporter.say(f"{rule}: {', '.join(counts)}")


def _write_draft(
    path: Path, trace: Trace, scenario: Scenario, rules: Sequence[str], reporter: Reporter
) -> None:
    text, expectations = draft_scenario(trace, scenario, rules)
    if not expectations:
        raise NoveltyError("nothing stayed the same for a second, so there is no scenario to draft")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    reporter.say(f"drafted {expectations} expectations in {path}")
