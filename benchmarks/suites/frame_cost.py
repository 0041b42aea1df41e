"""What each frame of a 30 Hz camera costs the perception node's own thread."""

import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np

from benchmarks.datasets import eth80
from benchmarks.datasets.bench_top import FPS, BenchTop
from benchmarks.resources import main_thread_seconds
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from demo.rig import Rig
from novelty_ros.ros import topics
from novelty_ros.types.time import read_stamp

CASES = {
    "640x480, still": ((640, 480), 0),
    "640x480, panning": ((640, 480), 80),
    "1920x1080, still": ((1920, 1080), 0),
    "1920x1080, panning": ((1920, 1080), 80),
}
"""For each case, the bench top's size and margin."""

COSTS = Table(
    "costs",
    Column("4 objects", "{case}"),
    Column("frames with a scene", "{answered:.1%}"),
    Column("the node's own thread, for each scene", "{thread_ms:.1f} ms"),
)


class Camera:
    """Sends a bench top at 30 Hz with no pause, since a pause would end every track."""

    def __init__(self, rig: Rig, top: BenchTop) -> None:
        self._rig, self._top, self._sent = rig, top, 0

    def send(self, frames: int) -> set[int]:
        """Send so many frames, and return their stamps."""
        stamps, began = set(), time.monotonic()
        for number in range(1, frames + 1):
            self._sent += 1
            image = self._top.frame(self._top.pan_at(self._sent))
            stamps.add(read_stamp(self._rig.show(image).stamp))
            self._rig.spin(began + number / FPS - time.monotonic())
        return stamps


def measure(run: Run) -> Measurements:
    """Start perception alone, and send it each bench top."""
    pictures = [eth80.side_view(kind[0]) for kind in eth80.load(run.data).values()]
    random, rows = np.random.default_rng(0), []
    with closing(Rig(run.new_folder())) as rig:
        # The rig turns on rclpy's checks of each field, which are off on a robot.
        unchecked = ["env", "ROS_PYTHON_CHECK_FIELDS=0"]
        rig.start("perception", before=unchecked, backbone=run.backbone)
        scenes = rig.listen(topics.SCENE)
        rig.plug_in_camera()
        for name, (size, margin) in CASES.items():
            top = BenchTop(random, size, (2, 2), margin)
            for place in range(top.places):
                top.put(place, pictures[place])
            rows.append((name, *_play(rig, Camera(rig, top), scenes, run.size(6, 1) * FPS)))
    return {COSTS: rows}


def _play(rig: Rig, camera: Camera, scenes: Sequence[Any], frames: int) -> Row:
    def count_answered(stamps: set[int]) -> int:
        return len(stamps.intersection(read_stamp(scene.header.stamp) for scene in scenes))

    rig.until(lambda: count_answered(camera.send(FPS)) > FPS / 2, "the first search")
    pid = rig.processes["perception"].pid
    before, stamps = main_thread_seconds(pid), camera.send(frames)
    seconds = main_thread_seconds(pid) - before
    camera.send(FPS // 2)
    return count_answered(stamps) / frames, 1000 * seconds / count_answered(stamps)


SUITE = Suite(measure, (COSTS,), datasets=eth80.FOLDERS)
