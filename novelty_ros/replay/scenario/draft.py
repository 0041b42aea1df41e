"""Write down what a good run showed, as a scenario with some room to spare."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from novelty_ros.replay.scenario.schema import Expectation, Lesson, Window
from novelty_ros.replay.trace import Trace
from novelty_ros.types.arrays import Doubles
from novelty_ros.types.labels import RESERVED
from novelty_ros.types.verdict import RuleState

BRIDGED = 0.35
"""Seconds. A stretch goes on through a lapse that is no longer."""
MARGIN, SHORTEST = 0.2, 0.5
"""Seconds: what is left off each end of a stretch, and what must then remain."""
SPARE, LEAST_SHARE = 0.1, 0.5
MOST_STRETCHES = 200
HEADING = "# Drafted from one run. Watch its video, and delete what does not matter.\n"

Entry = dict[str, Any]
Flags = NDArray[np.bool_]
"""One a frame."""


def draft_scenario(
    trace: Trace, lessons: Sequence[Lesson], rules: Sequence[str]
) -> tuple[str, int]:
    """The file, and how many expectations it has."""
    times = trace.times
    steady = [e for name, n in trace.counts().items() for e in _of_objects(name, n, times, lessons)]
    violations = []
    for rule in rules:
        ok, violated = (trace.is_in(rule, s) > 0 for s in (RuleState.OK, RuleState.VIOLATED))
        steady += [when | {"rule": rule, "is": "ok"} for when in _steady(ok, times)]
        violations += _of_violations(rule, ok, violated, times)
    steady = sorted(steady, key=lambda entry: entry["from"] - entry["to"])[:MOST_STRETCHES]
    expectations = sorted(map(_share_last, steady), key=lambda entry: entry["from"]) + violations

    taught = [lesson.model_dump(mode="json", exclude_defaults=True) for lesson in lessons]
    return HEADING + _section("teach", taught) + _section("expect", expectations), len(expectations)


def _of_objects(
    name: str, counts: Doubles, times: Doubles, lessons: Sequence[Lesson]
) -> Iterator[Entry]:
    if name == "pending":
        return
    subject = {"state" if name in RESERVED else "label": name}
    for when in _steady(counts > 0, times):
        inside = np.sort(counts[_inside(when, times)])
        least = int(inside[int(SPARE / 2 * len(inside))])
        yield when | subject | ({"min": least} if least > 1 else {})
    if name not in RESERVED:
        # Until it is first seen it may not have been taught, and then its absence says nothing.
        since = times[np.argmax(counts > 0)] if lessons else 0
        for when in _steady((counts == 0) & (times >= since), times):
            yield when | subject | {"max": 0}


def _of_violations(rule: str, ok: Flags, violated: Flags, times: Doubles) -> list[Entry]:
    stretches = [{"from": _down(a), "to": _up(b)} for a, b in _stretches(violated, times)]
    slack, excused, shares = Expectation.model_fields["slack"].default, np.zeros_like(ok), [1.0]
    for when in stretches:
        excused |= _inside(when, times, slack)
        if (inner := _inside(when, times, -slack)).any() and not violated[inner].all():
            shares.append(_with_room(violated[inner].mean()))
    if not ((ok & ~excused).any() or excused.all()) or len(stretches) > MOST_STRETCHES:
        return [when | {"rule": rule, "is": "violated"} for when in _steady(violated, times)]
    share = {"share": _percent(min(shares))} if min(shares) < 1 else {}
    return [{"rule": rule, "violated": stretches or "never"} | share]


def _steady(holds: Flags, times: Doubles) -> Iterator[Entry]:
    for first, last in _stretches(holds, times):
        when = {"from": _up(first + MARGIN), "to": _down(last - MARGIN)}
        if when["to"] - when["from"] < SHORTEST or not (inside := _inside(when, times)).any():
            continue
        if (share := _with_room(holds[inside].mean())) >= LEAST_SHARE:
            yield when | {"share": _percent(share)}


def _stretches(holds: Flags, times: Doubles) -> list[tuple[float, float]]:
    frames = np.flatnonzero(holds)
    breaks = np.flatnonzero((np.diff(frames) > 1) & (np.diff(times[frames]) > BRIDGED)) + 1
    return [(times[run[0]], times[run[-1]]) for run in np.split(frames, breaks) if len(run)]


def _inside(when: Entry, times: Doubles, slack: float = 0) -> Any:
    return Window.model_validate({key: when[key] for key in ("from", "to")}).holds(times, slack)


def _with_room(share: float) -> float:
    return max(math.floor(20 * (share - SPARE) + 1e-6) / 20, 0.001)


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


def _up(seconds: float) -> float:
    return math.ceil(10 * seconds - 1e-6) / 10


def _down(seconds: float) -> float:
    return math.floor(10 * seconds + 1e-6) / 10


def _share_last(entry: Entry) -> Entry:
    return dict(sorted(entry.items(), key=lambda item: item[0] == "share"))


def _section(name: str, entries: Sequence[Entry]) -> str:
    lines = [
        yaml.safe_dump(e, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6)
        for e in entries
    ]
    return f"{name}:\n{''.join(f'  - {line}' for line in lines)}" if entries else ""
