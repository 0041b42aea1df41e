"""The nodes on bottles.mp4 at 30 Hz: how soon after the hand has left the verdict is right."""

import time
from contextlib import closing
from itertools import groupby
from typing import Any

import numpy as np

from benchmarks.datasets import bottles
from benchmarks.datasets.bench_top import FPS
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table
from demo.rig import Rig
from novelty_ros.io.inputs import open_recording
from novelty_ros.io.messages.scenes import read_verdicts
from novelty_ros.ros import topics
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Point
from novelty_ros.types.time import SECOND, read_stamp
from novelty_ros.types.verdict import RuleState

ALL_BOTTLES = len(bottles.POINTS)
RULES = f"rules: [{{name: all are there, count: {{label: bottle, min: {ALL_BOTTLES}}}}}]"

DELAYS = Table(
    "delays",
    Column("shortages reported", "{reported:d} of {shortages:d}"),
    Column("their frames that are wrongly `ok`", "{wrongly_ok:d} of {short_frames:d}"),
    Column(
        "from the hand leaving to the right verdict: p50, p95", "{p50_s:.2f}", ", {p95_s:.2f} s"
    ),
)


class Station:
    """Sends frames to the nodes, and notes each frame's verdict with the time at which it came."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._verdicts: dict[int, tuple[int, RuleState]] = {}
        rig.node.create_subscription(*topics.VERDICTS[:2], self._on_verdicts, 100)
        rig.plug_in_camera()

    def teach(self, image: Pixels) -> None:
        """Point at each bottle in a still picture, and wait until the rule holds."""

        def show_until(state: RuleState | None) -> None:
            def is_judged() -> bool:
                stamps.append(read_stamp(self._rig.show(image + np.uint8(len(stamps) % 2)).stamp))
                self._rig.spin(1 / FPS)
                judged = [self._verdicts[s][1] for s in stamps if s in self._verdicts]
                return bool(judged) and state in (None, judged[-1])

            self._rig.until(is_judged, "the first verdicts")

        stamps: list[int] = []
        show_until(None)
        for point in bottles.POINTS:
            self._rig.show(image)
            reply = self._rig.teach("bottle", place=Point(*point))
            assert reply.success, reply.message
        show_until(RuleState.OK)

    def play(self, images: list[Pixels]) -> list[int]:
        """Send the images at the camera's rate, and return their stamps."""
        began, stamps = time.monotonic(), list[int]()
        for image in images:
            self._rig.spin(began + len(stamps) / FPS - time.monotonic())
            stamps.append(read_stamp(self._rig.show(image).stamp))
        self._rig.spin(1)
        return stamps

    def delay(self, stamps: list[int], right: RuleState) -> float:
        """Return the seconds from the first of these frames until the verdict stays right."""
        since = np.inf
        for arrival, state in (self._verdicts[s] for s in stamps if s in self._verdicts):
            since = min(since, arrival) if state is right else np.inf
        return (since - stamps[0]) / SECOND

    def count_ok(self, stamps: list[int]) -> int:
        """Return how many of these frames got the verdict `ok`."""
        return sum(self._verdicts[s][1] is RuleState.OK for s in stamps if s in self._verdicts)

    def _on_verdicts(self, message: Any) -> None:
        for verdict in read_verdicts(message):
            self._verdicts[read_stamp(message.header.stamp)] = time.time_ns(), verdict.state


def measure(run: Run) -> Measurements:
    """Teach the bottles in the first frame, and play the clip once."""
    images = [frame.decode() for frame in open_recording(run.data / bottles.CLIP).frames]
    with closing(Rig(run.new_folder())) as rig:
        (rig.folder / "rules.yaml").write_text(RULES)
        rig.start("perception", backbone=run.backbone)
        rig.start("learner", store=str(rig.folder / "store.db"))
        rig.start("monitor", rules=str(rig.folder / "rules.yaml"))
        station = Station(rig)
        station.teach(images[0])
        stamps = station.play(images)
    counts, delays, shortages = bottles.counts(run.data), [], []
    for count, frames in groupby(range(len(images)), counts.get):
        if count is not None:
            right = RuleState.OK if count == ALL_BOTTLES else RuleState.VIOLATED
            delays.append(station.delay([stamps[number] for number in frames], right))
            shortages += delays[-1:] * (count < ALL_BOTTLES)
    after_a_hand = np.percentile(delays[1:] or delays, [50, 95], method="higher")
    short = [stamps[number] for number, count in counts.items() if count < ALL_BOTTLES]
    reported = int(np.isfinite(shortages).sum()), len(shortages)
    return {DELAYS: [(*reported, station.count_ok(short), len(short), *after_a_hand)]}


SUITE = Suite(
    measure,
    (DELAYS,),
    datasets=(bottles.FOLDER,),
    tuned="This clip was used to make the search and the work of each frame faster.",
)
