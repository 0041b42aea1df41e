"""Draft a scenario from a good run, with enough tolerance for a similar run to pass it."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from novelty_ros.config.documents import inline_yaml
from novelty_ros.config.tuning.replay import ScenarioDraftTuning
from novelty_ros.replay.scenario.coverage import Coverage
from novelty_ros.replay.scenario.schema import (
    Expectation,
    Lesson,
    Scenario,
    ScenarioContext,
    Window,
)
from novelty_ros.replay.trace import Trace
from novelty_ros.types.arrays import Doubles, Flags
from novelty_ros.types.labels import RESERVED_LABELS
from novelty_ros.types.verdict import RuleState

HEADING = "# Drafted from one run. Watch its video, and delete what does not matter.\n"

Entry = dict[str, Any]
"""An entry of the scenario file, or a part of one, by its YAML keys."""


def draft_scenario(
    trace: Trace,
    given: Scenario,
    rules: Sequence[str],
    tuning: ScenarioDraftTuning = ScenarioDraftTuning(),
) -> tuple[str, int]:
    """Return the text of a scenario file, and its number of expectations.

    It repeats the lessons and the resets of the `given` scenario, with which the run was made.
    """
    times = trace.times
    steady, violations = [], []
    for name, counts in trace.counts().items():
        steady += list(_object_entries(name, counts, times, given.teach, tuning))
    for rule in rules:
        ok = trace.rule_in_state(rule, RuleState.OK) > 0
        violated = trace.rule_in_state(rule, RuleState.VIOLATED) > 0
        steady += [w | {"rule": rule, "is": "ok"} for w in _steady_windows(ok, times, tuning)]
        violations += _violation_entries(rule, ok, violated, times, tuning)
    longest = sorted(steady, key=lambda entry: entry["from"] - entry["to"])[: tuning.max_intervals]
    expectations = sorted(map(_share_last, longest), key=lambda entry: entry["from"]) + violations
    expectations = [entry | _judged(entry, trace, rules, tuning) for entry in expectations]

    lists = given.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"expect"})
    lists["expect"] = expectations
    return HEADING + "".join(map(_section, lists, lists.values())), len(expectations)


def _object_entries(
    name: str,
    counts: Doubles,
    times: Doubles,
    lessons: Sequence[Lesson],
    tuning: ScenarioDraftTuning,
) -> Iterator[Entry]:
    """Yield expectations for when a label or state is present, and for when a label is absent."""
    if name == "pending":
        return
    subject = {"state" if name in RESERVED_LABELS else "label": name}
    for window in _steady_windows(counts > 0, times, tuning):
        inside = np.sort(counts[_frames_in(window, times)])
        least = int(inside[int(tuning.share_margin / 2 * len(inside))])
        yield window | subject | ({"min": least} if least > 1 else {})
    if name not in RESERVED_LABELS:
        # Before a label is first seen it may not have been taught, so its absence means nothing.
        since = times[np.argmax(counts > 0)] if lessons else 0
        for window in _steady_windows((counts == 0) & (times >= since), times, tuning):
            yield window | subject | {"max": 0}


def _violation_entries(
    rule: str, ok: Flags, violated: Flags, times: Doubles, tuning: ScenarioDraftTuning
) -> list[Entry]:
    """Return one expectation that lists all of a rule's violations.

    If there are too many, or the rule is never ok outside them, each steady violation gets its own
    expectation instead.
    """
    windows = [
        {"from": _round_down(first), "to": _round_up(last)}
        for first, last in _intervals(violated, times, tuning)
    ]
    slack, covered, shares = Expectation.model_fields["slack"].default, np.zeros_like(ok), [1.0]
    for window in windows:
        covered |= _frames_in(window, times, slack)
        if (inner := _frames_in(window, times, -slack)).any() and not violated[inner].all():
            shares.append(_expected_share(violated[inner].mean(), tuning))
    if not ((ok & ~covered).any() or covered.all()) or len(windows) > tuning.max_intervals:
        steady = _steady_windows(violated, times, tuning)
        return [window | {"rule": rule, "is": "violated"} for window in steady]
    share = {"share": _percent(min(shares))} if min(shares) < 1 else {}
    return [{"rule": rule, "violated": windows or "never"} | share]


def _judged(entry: Entry, trace: Trace, rules: Sequence[str], tuning: ScenarioDraftTuning) -> Entry:
    """Return the key `judged` if the default leaves this run no margin."""
    expected = Expectation.model_validate(entry, context=ScenarioContext(rules=rules))
    share, _ = Coverage(trace, expected).least_judged()
    if share >= expected.judged + tuning.share_margin / 2:
        return {}
    return {"judged": _percent(_expected_share(share, tuning))}


def _steady_windows(mask: Flags, times: Doubles, tuning: ScenarioDraftTuning) -> Iterator[Entry]:
    """Yield `from`, `to` and `share` for each long interval in which the mask is mostly true."""
    for first, last in _intervals(mask, times, tuning):
        start, end = _round_up(first + tuning.margin_s), _round_down(last - tuning.margin_s)
        window = {"from": start, "to": end}
        if end - start < tuning.min_duration_s or not (inside := _frames_in(window, times)).any():
            continue
        if (share := _expected_share(mask[inside].mean(), tuning)) >= tuning.min_share:
            yield window | {"share": _percent(share)}


def _intervals(
    mask: Flags, times: Doubles, tuning: ScenarioDraftTuning
) -> list[tuple[float, float]]:
    """Return the first and last time of each run of true frames. Short gaps do not end a run."""
    frames = np.flatnonzero(mask)
    is_gap = (np.diff(frames) > 1) & (np.diff(times[frames]) > tuning.max_gap_s)
    runs = np.split(frames, np.flatnonzero(is_gap) + 1)
    return [(times[run[0]], times[run[-1]]) for run in runs if len(run)]


def _frames_in(window: Entry, times: Doubles, slack: float = 0) -> Any:
    ends = {key: window[key] for key in ("from", "to")}
    return Window.model_validate(ends).contains(times, slack)


def _expected_share(observed: float, tuning: ScenarioDraftTuning) -> float:
    """Subtract the margin from a share, and round down to a multiple of 5%, but not to 0."""
    return max(math.floor(20 * (observed - tuning.share_margin) + 1e-6) / 20, 0.001)


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


def _round_up(seconds: float) -> float:
    return math.ceil(10 * seconds - 1e-6) / 10


def _round_down(seconds: float) -> float:
    return math.floor(10 * seconds + 1e-6) / 10


def _share_last(entry: Entry) -> Entry:
    return dict(sorted(entry.items(), key=lambda item: item[0] == "share"))


def _section(name: str, entries: Sequence[Entry]) -> str:
    lines = "".join(f"  - {inline_yaml(entry)}\n" for entry in entries)
    return f"{name}:\n{lines}" if entries else ""
