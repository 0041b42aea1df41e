"""Crossings of three lines in vtest.avi with a real detector's boxes, against the labels."""

from itertools import pairwise

import numpy as np

from benchmarks.arrays import Array
from benchmarks.datasets import clips, pets09
from benchmarks.replaying import replay
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table

Ends = list[list[int]]

LINES = {
    "upright, through the middle": [[384, 0], [384, 576]],
    "level, through the middle": [[0, 288], [768, 288]],
    "slanted, across the road on the right": [[520, 130], [660, 420]],
}
"""These were fixed before any crossing was counted."""
TUNING_LINES = {
    **{f"x = {x}": [[x, 0], [x, 576]] for x in (150, 230, 310, 460, 700)},
    **{f"y = {y}": [[0, y], [768, y]] for y in (200, 240, 340, 400)},
    "slanted": [[200, 450], [480, 120]],
}

COUNTS = Table(
    "counts",
    Column("line", "{line}"),
    Column("crossings in the labels", "{labelled:d}"),
    Column("counted with `det.txt`", "{counted:d}"),
    Column("error", "{error:+.1%}"),
)


def measure(run: Run) -> Measurements:
    """Replay the clip with a rule for each line, and compare the last verdicts' values."""
    lines = TUNING_LINES if run.tuning_data else LINES
    rules = [
        {"name": name, "crossing": {"line": line, "detected": "person", "max": 10}}
        for name, line in lines.items()
    ]
    detections = str(run.data / pets09.DETECTIONS)
    frames = replay(
        run, clips.path_of(run, clips.PEOPLE), rules, detections=detections, fps=pets09.FPS
    )
    labels, rows = pets09.labels(run.data), []
    for (name, line), verdict in zip(lines.items(), frames[-1].verdicts, strict=True):
        assert verdict.value is not None, verdict.why
        labelled = labelled_crossings(labels[labels[:, 0] <= len(frames)], line)
        rows.append((name, labelled, int(verdict.value), verdict.value / max(labelled, 1) - 1))
    return {COUNTS: rows}


def labelled_crossings(labels: Array, line: Ends) -> int:
    """Count each step of a labelled centre that meets the line, with no margin for jitter."""
    (start, end), crossings = np.array(line), 0
    for person in np.unique(labels[:, 1]):
        own = labels[labels[:, 1] == person]
        own = own[own[:, 0].argsort()]
        for one, other in pairwise(own[:, 2:4] + own[:, 4:6] / 2):
            crossings += _are_apart(one, other, start, end) and _are_apart(start, end, one, other)
    return crossings


def _are_apart(one: Array, other: Array, start: Array, end: Array) -> bool:
    """Return whether two points lie on different sides of the line through two others."""
    normal = (end - start)[::-1] * [1, -1]
    return bool(((one - start) @ normal > 0) != ((other - start) @ normal > 0))


SUITE = Suite(
    measure,
    (COUNTS,),
    datasets=("pets09",),
    tuned="The tracker was tuned on this clip, and the margin against jitter on ten other lines.",
    has_tuning_split=True,
)
