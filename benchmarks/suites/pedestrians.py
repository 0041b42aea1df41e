"""Count rules, positions and speeds on vtest.avi, with its labelled boxes."""

from collections.abc import Sequence

import numpy as np

from benchmarks.datasets import clips, pets09
from benchmarks.datasets.pets09 import SPEED_WINDOW, GroundTruth
from benchmarks.replaying import Replayed, replay
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table

LIMITS = 3, 5, 7

COUNTS = Table(
    "counts",
    Column("rule", "at most {limit:d} people"),
    Column("frames over the limit", "{over_limit:d}"),
    Column("`violated`", "{violated:d}"),
    Column("frames that disagree", "{disagreeing:d}"),
)
ERRORS = Table(
    "errors",
    Column("median error of a position", "{position_m:.2f} m"),
    Column("of a speed", "{speed_m_per_s:.3f} m/s"),
    Column("90th percentile of a speed's error", "{speed_p90_m_per_s:.2f} m/s"),
    Column("boxes with a speed", "{with_speed:.1%}"),
)


def measure(run: Run) -> Measurements:
    """Replay the clip with its calibration, and compare with the labels."""
    truth = GroundTruth(run.data)
    frames = replay(
        run,
        clips.path_of(run, clips.PEOPLE),
        [{"name": f"at most {n}", "count": {"detected": "person", "max": n}} for n in LIMITS],
        detections=str(run.data / pets09.LABELS),
        fps=pets09.FPS,
        camera=pets09.write_camera_file(run.data, run.scratch),
        on_ground=["person"],
    )
    people = np.array([len(truth.boxes(number + 1)) for number in range(len(frames))])
    counts = []
    for index, limit in enumerate(LIMITS):
        over, violated = people > limit, np.array([frame.is_violated(index) for frame in frames])
        counts.append((limit, over.sum(), violated.sum(), np.sum(over != violated)))
    return {COUNTS: counts, ERRORS: [_errors(frames, truth)]}


def _errors(frames: Sequence[Replayed], truth: GroundTruth) -> Row:
    position_errors, speed_errors = [], []
    for number, frame in enumerate(frames, start=1):
        for person, box in truth.boxes(number).items():
            (location,) = (found.location for found in frame.scene.objects if found.box == box)
            if location.position:
                offset = location.position.value[:2] - truth.positions[number, person]
                position_errors.append(np.linalg.norm(offset))
            speed = truth.speed(person, number - SPEED_WINDOW, number + SPEED_WINDOW)
            if not np.isnan(speed):
                measured = np.linalg.norm(location.velocity.value) if location.velocity else np.nan
                speed_errors.append(abs(float(measured) - speed))
    percentiles = np.nanpercentile(speed_errors, [50, 90])
    return np.median(position_errors), *percentiles, np.mean(np.isfinite(speed_errors))


SUITE = Suite(
    measure,
    (COUNTS, ERRORS),
    datasets=("pets09",),
    tuned="This clip was used to tune what is skipped, the tracker, and the allowance for a "
    "speed's error.",
)
