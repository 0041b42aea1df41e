"""Proposals about what is in view together: counts, combinations and sums."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from statistics import fmean, median

from novelty_ros.rules.mining.invariants import Invariant, invariants
from novelty_ros.rules.mining.objects import detected_classes
from novelty_ros.rules.mining.proposal import TOLERANCE, Proposal
from novelty_ros.rules.mining.series import Row, Series
from novelty_ros.rules.readings import NO_LABEL, fingerprint
from novelty_ros.rules.survey import SceneContext
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import State

SURE = 0.9
"""The chance of a frame's likeliest reading, from which it has a say in the sums."""
MOST_REMEMBERED = 300


def of_contents(contexts: Sequence[SceneContext]) -> Iterator[Proposal]:
    stamps = [context.scene.stamp for context in contexts]
    if spellings := {key: label for s in contexts for key, label in s.spellings.items()}:
        yield from _of_labels(contexts, dict(sorted(spellings.items())))
    if classes := detected_classes(contexts):
        tallies = [Counter(label_key(b.found.detected or "") for b in s.objects) for s in contexts]
        rows = [tuple(tally[label_key(name)] for name in classes) for tally in tallies]
        series = Series(stamps, rows)
        yield from _counts("detected", classes, series.normal(), series)
    if any(context.scene.taught for context in contexts):
        states = [[b.found.recognition.state for b in context.objects] for context in contexts]
        rows = [(ours.count(State.UNKNOWN),) for ours in states]
        (most,) = max(Series(stamps, rows).normal())
        yield Proposal("unknown objects", "count", {"state": "unknown", "max": most})


def _of_labels(contexts: Sequence[SceneContext], spellings: dict[str, str]) -> Iterator[Proposal]:
    labels = list(spellings.values())
    rows = [tuple(context.tally[key] for key in spellings) for context in contexts]
    stamps = [context.scene.stamp for context in contexts]
    series = Series(stamps, rows)
    sums = _sums(contexts, rows, series)
    normal = _obeying(sums, series) if sums else series.normal()

    yield from _counts("label", labels, normal, series)
    for weights, total in sums:
        values = {label: weight for label, weight in zip(labels, weights, strict=True) if weight}
        name = "a fixed number" if set(values.values()) == {1} else "a fixed sum"
        when = {"count": {"min": 1}} if total and not all(map(any, normal)) else None
        yield Proposal(name, "sum", {"values": values, "equals": total}, when=when)
    # Both kinds count an unknown object against a scene.
    unknown = Series(stamps, [(int(context.tally[NO_LABEL] > 0),) for context in contexts])
    if (1,) not in unknown.lasting and unknown.frames[(1,)] <= 2 * TOLERANCE * len(contexts):
        yield from _combinations(labels, normal, series)


def _sums(contexts: Sequence[SceneContext], rows: list[Row], series: Series) -> list[Invariant]:
    """An empty belt between two trays has no say."""
    shown = [(row, s) for row, s in zip(rows, contexts, strict=True) if any(row)]
    chances = [s.readings.chance_of_any(frozenset([fingerprint(s.tally)])) for _, s in shown]
    enough, lasting = min(SURE, median(chances)), set(filter(any, series.lasting))
    sure = [chance >= enough for chance in chances]
    frames = Counter(row for row, _ in compress(shown, sure)) + Counter(lasting)
    return invariants(frames, lasting, TOLERANCE + 1 - fmean(compress(chances, sure)))


def _obeying(sums: list[Invariant], series: Series) -> list[Row]:
    """What breaks a sum was misread, and what keeps it was not, in the labels that it weighs."""
    free = [
        c
        for c, weights in enumerate(zip(*(s.weights for s in sums), strict=True))
        if not any(weights)
    ]
    usual, of_free = series.normal(), set(series.of(free).normal()) if free else {()}
    return [
        row
        for row, _ in series.frames.most_common()
        if tuple(row[column] for column in free) in of_free
        and (all(s.holds(row) for s in sums) if any(row) else row in usual)
    ]


def _counts(
    picked_by: str, names: list[str], normal: list[Row], series: Series
) -> Iterator[Proposal]:
    for column, name in enumerate(names):
        counts = {row[column] for row in normal} | {n for (n,) in series.of([column]).lasting}
        least, most = min(counts), max(counts)
        bounds = {"equals": most} if least == most else {"min": least, "max": most}
        keys = {key: value for key, value in bounds.items() if value or key != "min"}
        yield Proposal(f"count of {name}", "count", {picked_by: name} | keys)


def _combinations(labels: list[str], normal: list[Row], series: Series) -> Iterator[Proposal]:
    seen = [{label: n for label, n in zip(labels, row, strict=True) if n} for row in normal]
    # Good and Turing: the share of frames that were one of a kind is the chance of another.
    still_new = sum(series.frames[row] == 1 for row in normal) / series.frames.total()
    if len(seen) == 1:
        yield Proposal("the usual contents", "contains", seen[0])
    elif len(seen) <= MOST_REMEMBERED and still_new <= TOLERANCE:
        remark = "The commonest combination is first."
        yield Proposal("a combination seen before", "memory", {"seen": seen}, remark)
