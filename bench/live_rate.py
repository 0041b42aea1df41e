"""The nodes at their defaults, on a 30 Hz camera over DDS: frames, delays and processor time."""

import argparse
import os
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from bench_top import BenchTop, label_at, teach_alone
from pasting import eth80

from demo.rig import Rig
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.ros import topics
from novelty_ros.store.lessons import Store
from novelty_ros.types.box import Box
from novelty_ros.types.time import SECOND, read_stamp

FPS, NEW_EVERY, VIEW = 30, 53, 25
RULES = "rules: [{name: nothing strange, count: {state: unknown, max: 0}}]"
CASES = {
    "640x480, still, 4 objects": ((640, 480), (2, 2), 0),
    "640x480, panning, 10 objects": ((640, 480), (5, 2), 80),
    "1920x1080, still, 4 objects": ((1920, 1080), (2, 2), 0),
}


def processor_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Watcher:
    def __init__(self, rig):
        self.rig, self.scenes = rig, {}
        rig.node.create_subscription(*topics.SCENE[:2], self._on_scene, 100)

    def _on_scene(self, scene):
        objects = [
            (Box(o.box.left, o.box.top, o.box.width, o.box.height), o.label) for o in scene.objects
        ]
        self.scenes[read_stamp(scene.header.stamp)] = time.time_ns(), objects

    def play(self, top, places, margin, pictures, seconds):
        """One object gives way to another every 1.8 s. The first 3 s are not counted."""
        for place in range(places):
            top.put(place, pictures[place])
        frames, arrivals, began = [], [], time.monotonic()
        for number in range(-3 * FPS, seconds * FPS + 2 * FPS):
            self.rig.spin(began + (number + 3 * FPS) / FPS - time.monotonic())
            if is_new := 0 <= number < seconds * FPS and number % NEW_EVERY == 0:
                picture = pictures[(places + len(arrivals)) % len(pictures)]
                box = top.put(len(arrivals) % places, picture)
            pan = abs(2 * number % (2 * margin) - margin) if margin else 0
            frames.append((read_stamp(self.rig.show(top.frame(pan)).stamp), pan))
            if is_new:
                arrivals.append((len(frames) - 1, box, picture.parent.name))
        self.rig.spin(1)

        counted = [stamp for stamp, _ in frames[3 * FPS :]]
        delays = [(self.scenes[s][0] - s) / SECOND for s in counted if s in self.scenes]
        waits = [self._wait(frames[first : first + 2 * FPS], *what) for first, *what in arrivals]
        p50, p99 = 1000 * np.percentile(delays, [50, 99])
        usual, p95 = np.percentile(waits, [50, 95], method="higher")
        scenes = f"{len(delays) / len(counted):.1%} | {p50:.0f}, {p99:.0f} ms"
        return f"{scenes} | {usual:.2f}, {p95:.2f} s of {len(waits)}"

    def _wait(self, frames, box, label):
        """From its first frame's stamp until a scene with its label arrives."""
        for stamp, pan in frames:
            arrival, objects = self.scenes.get(stamp, (0, ()))
            if label_at(objects, box._replace(left=box.left - pan)) == label:
                return (arrival - frames[0][0]) / SECOND
        return np.inf


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has eth80/ and eth80_masks/")
    parser.add_argument("--seconds", type=int, default=40)
    options, random = parser.parse_args(), np.random.default_rng(0)
    kinds = eth80(options.data, tuning=False).values()
    pictures = [kind[rank][VIEW] for rank in range(2) for kind in kinds][:13]
    with TemporaryDirectory() as scratch, closing(Rig(Path(scratch))) as rig:
        with closing(Store(rig.folder / "store.db")) as store:
            teach_alone(
                InferenceEngine.load(PerceptionSettings(regions="frame")), store, pictures, random
            )
        (rig.folder / "rules.yaml").write_text(RULES)
        rig.start("perception")
        rig.start("learner", store=str(rig.folder / "store.db"))
        rig.start("monitor", rules=str(rig.folder / "rules.yaml"))
        rig.until(lambda: "nobody publishes" in rig.log("perception"), "perception")
        before = sum(map(processor_seconds, rig.processes.values()))
        rig.spin(10)
        idle = (sum(map(processor_seconds, rig.processes.values())) - before) / 10
        print(f"with no camera, the three nodes use {idle:.1%} of one core")

        watcher = Watcher(rig)
        rig.plug_in_camera()
        print("| | frames with a scene | stamp to scene: p50, p99 | to the right label: p50, p95 |")
        for name, (size, grid, margin) in CASES.items():
            top = BenchTop(random, size, grid, margin)
            row = watcher.play(top, grid[0] * grid[1], margin, pictures, options.seconds)
            print(f"| {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
